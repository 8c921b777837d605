"""One plot style, safe for colour-blind readers, with the same colour for a system everywhere."""

import matplotlib as mpl
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

# The palette of Okabe and Ito.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#999999",
)
PALETTE = [BLUE, ORANGE, GREEN, RED, PURPLE, SKY]


def use_style() -> None:
    """Set matplotlib's defaults for the book."""
    sns.set_theme(context="notebook", style="ticks", palette=PALETTE, font_scale=0.9)
    mpl.rcParams.update(
        {
            "figure.figsize": (7, 3),
            "figure.dpi": 130,
            "figure.constrained_layout.use": True,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
        }
    )


def colour_of(system: str) -> str:
    """Joint latents are blue, continuous ones orange, discrete ones green, and controls grey."""
    if system[:1].isdigit():
        return BLUE if "+" in system else GREEN if "x" in system else ORANGE
    return {"ffnn": PURPLE, "no-context": "#555555"}.get(system, GREY)


def as_text(text: object) -> str:
    """A user's text for a label: matplotlib would read what is between dollar signs as mathematics."""
    return str(text).replace("$", r"\$")


def score_bars(axes: Axes, scores: pd.DataFrame, label: str = "F1 (share of problems solved)") -> None:
    """A bar for each row of `scores`, which is indexed by system and has `score` and perhaps `low` and `high`."""
    scores = scores.reindex(columns=["score", "low", "high"])
    places = range(len(scores))
    axes.barh(places, scores["score"], color=[colour_of(str(name)) for name in scores.index], height=0.65)
    axes.hlines(places, scores["low"], scores["high"], color="black", linewidth=1.2)
    for place, score, edge in zip(places, scores["score"], scores.max(axis=1), strict=True):
        digits = 3 if 0.995 <= score < 1 else 2  # 1.00 would claim a perfect score
        axes.text(edge + 0.012, place, f"{score:.{digits}f}", va="center", bbox={"color": "white", "pad": 0.5})
    axes.set_yticks(places, [as_text(name) for name in scores.index])
    axes.set(xlim=(0, 1.1), ylim=(len(scores) - 0.4, -0.6), xlabel=label, xticks=[0, 0.25, 0.5, 0.75, 1])
