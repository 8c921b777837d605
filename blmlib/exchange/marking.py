"""Score another system's answers as blmlib scores its own: with intervals, controls, and errors by label."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from blmlib.display.plots import with_interval
from blmlib.exchange.answers import NO_ANSWER
from blmlib.exchange.items import INTACT, PERMUTATION, Item
from blmlib.experiments import stats
from blmlib.models.prompting import CONTROLS
from blmlib.nli.acceptance import NAMES
from blmlib.nli.results import shown_measures

COLUMNS = ["section", "name", "score", "low", "high", "items", "lead", "lead_low", "lead_high"]
_GROUPS = {"matrices": "lexical groups", "kinship": "patterns", "inference": "premises"}
_HEADINGS = {
    "controls": "Controls, each with the model's lead over it",
    "letters": "Does it go by the letter? The first share should be near 1",
    "permutations": "With the words shuffled",
    "errors": "Errors by the label of the chosen candidate, as shares of all items",
    "by label": "Accuracy by gold label",
}


def marks(items: Sequence[Item], chosen: Mapping[str, int]) -> pd.DataFrame:
    """A row for each figure, in `COLUMNS`. Too few groups give no interval."""
    intact, task = [item for item in items if item.version == INTACT], items[0].task
    groups = pd.Series({item.id: item.group for item in intact})
    answered = pd.DataFrame(
        {"item": item.item, "version": item.version, "solved": float(chosen[item.id] == item.answer)}
        for item in items
        if item.id in chosen
    )
    shares = answered.pivot_table("solved", "item", "version").reindex(groups.index)

    def figure(section: str, name: str, outcomes: pd.Series, is_a_control: bool = False) -> dict[str, Any]:
        own = groups[outcomes.index]
        runs, count = np.zeros(len(own)), own.nunique() if task == "kinship" else len(own)
        found = stats.unless_too_few(stats.share_over_runs(outcomes.astype(float), runs, own, count), own)
        row = {"section": section, "name": name, **found, "items": len(own)}
        if is_a_control:
            lead = stats.bounded_difference(stats.paired_difference(shares[INTACT] - outcomes, runs, own, count), own)
            row |= {"lead": lead["score"], "lead_low": lead["low"], "lead_high": lead["high"]}
        return row

    rows = [figure("score", "accuracy", shares[INTACT])]
    controls = pd.DataFrame([item.baselines for item in intact], groups.index).join(shares.filter(list(CONTROLS)))
    rows += [figure("controls", str(name), column, True) for name, column in controls.rename(columns=CONTROLS).items()]
    if "rotated" in shares:
        options = {
            (item.item, item.version): item.options[chosen[item.id]]
            for item in items
            if chosen.get(item.id, NO_ANSWER) != NO_ANSWER
        }
        kept = {name: options.get((name, INTACT), 0) == options.get((name, "rotated")) for name in groups.index}
        letters = pd.Series(chosen)[groups.index]
        rows.append(figure("letters", "same choice when rotated", pd.Series(kept)))
        rows.append(figure("letters", "its commonest letter", letters.isin(letters[letters != NO_ANSWER].mode()[:1])))
    if PERMUTATION in shares:
        rows += _acceptance(shares, groups, items)
    if task == "matrices":
        picks = {
            item.id: "no answer" if chosen[item.id] == NO_ANSWER else item.labels[chosen[item.id]] for item in intact
        }
        labels = pd.Series(picks).where(shares[INTACT] == 0)
        rows += [figure("errors", str(label), labels == label) for label in labels.value_counts().index]
    else:
        gold = pd.Series({item.id: item.labels[item.answer] for item in intact})
        rows += [figure("by label", str(label), shares[INTACT][gold == label]) for label in gold.value_counts().index]
    return pd.DataFrame(rows, columns=COLUMNS)


def as_lines(table: pd.DataFrame, items: Sequence[Item]) -> Iterator[str]:
    """The table of `marks` for a terminal."""
    accuracy, groups, unit = table.iloc[0], len({item.group for item in items}), _GROUPS.get(items[0].task, "groups")
    interval = f" ({accuracy['low']:.4f} to {accuracy['high']:.4f})" if pd.notna(accuracy["low"]) else ""
    yield f"Accuracy: {accuracy['score']:.4f}{interval} on {accuracy['items']:,} items"
    yield f"Brackets hold 95% intervals over the {groups:,} {unit}. Fewer than {stats.MIN_GROUPS} give none."
    width = max(24, *(len(name) + 2 for name in table["name"]))
    for section, rows in table[1:].groupby("section", sort=False):
        yield f"\n{_HEADINGS[str(section)]}:"
        for _, row in rows.iterrows():
            further = f"{row['items']:,} items" if section in ("by label", "permutations") else ""
            if section == "controls":
                bounds = f" ({row['lead_low']:+.2f} to {row['lead_high']:+.2f})" if pd.notna(row["lead_low"]) else ""
                further = f"{row['lead']:+.2f}{bounds}"
            yield f"  {row['name']:{width}}{with_interval(row):20}{further}".rstrip()
    if CONTROLS["no_context"] not in set(table["name"]):
        yield "\nThese answers do not show whether the model used the context. Export with --controls to find out."


def _acceptance(shares: pd.DataFrame, groups: pd.Series, items: Sequence[Item]) -> list[dict[str, Any]]:
    q = sum(item.version == PERMUTATION for item in items) // len(groups)
    accepted = (shares[PERMUTATION] * q).round().astype(int)
    rows = pd.DataFrame({"item": groups.index, "premise": groups, "solved": shares[INTACT] == 1, "accepted": accepted})
    found = shown_measures(rows, q, len(items[0].options)).drop("accuracy").dropna(subset="score")
    rows = found.rename(index=NAMES).reset_index(names="name").astype({"items": int}).assign(section="permutations")
    return [{str(column): value for column, value in row.items()} for _, row in rows.iterrows()]
