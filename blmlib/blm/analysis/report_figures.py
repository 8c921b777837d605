"""The figures of a report on matrices that show its controls, its layers and its several training sets."""

import pandas as pd

from blmlib.blm.analysis.captions import system_label
from blmlib.blm.analysis.report_runs import ReportRuns
from blmlib.display import plots


def plot_controls(report: ReportRuns) -> None:
    """A panel for each task and system, with a bar for the system and one for each of its controls."""
    shown = [(task, cell) for task, cells in report.solvers.items() for cell in cells]
    titles = [f"{task}: {system_label(cell.name)}" for task, cell in shown]
    for axes, (_, cell) in zip(plots.panels(titles, 2.3), shown, strict=True):
        scores = {cell.system: cell.share()} | {kind: each.share() for kind, each in report.controls[cell].items()}
        plots.score_bars(axes, pd.DataFrame(scores).T, "F1")
        axes.set_yticklabels(["the system", *report.controls[cell]])
        axes.set(xlim=(0, 1.25), xticks=[0, 0.5, 1])


def plot_curves(curves: pd.DataFrame) -> None:
    """A panel for each task and system of `ReportRuns.curves`."""
    groups = _by_encoder_and_system(curves)
    for axes, rows in zip(plots.panels(list(groups), 2.8), groups.values(), strict=True):
        colour = plots.colour_of(rows["system"].iloc[0])
        for weights, own in rows.groupby("weights"):
            shade = colour if weights == "trained" else plots.GREY
            axes.plot(own["layer"], own["F1"], ".-", color=shade, label=weights)
            axes.fill_between(own["layer"], own["F1_low"], own["F1_high"], color=shade, alpha=0.2, linewidth=0)
        chosen = rows[rows["chosen"]]
        axes.plot(chosen["layer"], chosen["F1"], "ko", fillstyle="none", markersize=10, label="chosen")
        axes.locator_params(axis="x", integer=True)
        axes.set(xlabel="layer", ylabel="F1", ylim=(0, 1.08))
        axes.legend(fontsize="small", ncols=3, loc="upper center", bbox_to_anchor=(0.5, -0.25))


def plot_matrices(matrix: pd.DataFrame) -> None:
    """A panel for each encoder and system of `ReportRuns.matrix`."""
    groups, height = _by_encoder_and_system(matrix), 1.3 + 0.35 * matrix["trained on"].nunique()
    for axes, rows in zip(plots.panels(list(groups), height), groups.values(), strict=True):
        plots.heatmap(axes, rows.pivot_table("F1", "trained on", "tested on", sort=False))


def _by_encoder_and_system(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    titles = table["encoder"] + ": " + table["system"].map(system_label)
    return {str(title): rows for title, rows in table.groupby(titles, sort=False)}
