"""From records to cells, in one way for every study, and names that keep unlike cells apart."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any

from blmlib.experiments.cells import PROVENANCE, Cell, origin_of, repeat_of
from blmlib.experiments.runs import Record, find_records, records_of, repeat_warnings

_TITLES = ("system", "proof", "variant", "encoder")  # the first that a config has starts the name of its cells


def load_results(folder: str | os.PathLike[str], experiment: str | None = None) -> list[Cell]:
    """The cells of any study: one for each test set and each set of runs that differ only by seed or fold.

    :param folder: Where the run records are, at any depth.
    :param experiment: The name of one notebook, such as `train`, to leave out the runs of the others.

    >>> import blmlib
    >>> from blmlib.runner.notebooks import book_results
    >>> cells = {cell.name: cell for cell in blmlib.load_results(book_results() / "agrf")}
    >>> joint, continuous = cells["1x2+5"], cells["7"]
    >>> low, high = joint.minus(continuous).interval()
    >>> low < 0 < high
    True
    """
    records = records_of(folder, experiment) if experiment else find_records(folder)
    repeat_warnings(records)
    # Of two records of one run, that with further tables counts, such as the one with `disturb`.
    cells = group_records(sorted(records, key=lambda record: -len(list(record.folder.glob("*.parquet")))))
    titles = [
        next((str(cell.traits[field][None]) for field in _TITLES if field in cell.traits), cell.experiment)
        for cell in cells
    ]
    names = name_apart(titles, cells, within=[(cell.experiment, cell.test) for cell in cells])
    for cell, name in zip(cells, names, strict=True):
        cell.name = name
    return sorted(cells, key=lambda cell: (cell.experiment, cell.test, cell.name))


def group_records(records: Iterable[Record], by_test: bool = True, apart: Collection[str] = ()) -> list[Cell]:
    """The cells of some records, without names. Each config's `cell_rules` say which runs belong together.

    Without `by_test`, a cell holds all the test sets of its runs. The fields in `apart` split cells though the rules
    would not. A run may be recorded twice, as with two lists of test sets, and then the first record counts.
    """
    runs = [Cell([record], test) for record in records for test in (record.summary["metrics"] if by_test else [None])]
    settings = [
        repr(
            [
                run.experiment,
                sorted((name, value) for name, value in run.traits.items() if name not in PROVENANCE),
                [run.config[name] for name in apart],
            ]
        )
        for run in runs
    ]
    groups: dict[str, dict[Any, Cell]] = defaultdict(dict)
    for key, run in zip(name_apart(settings, runs, PROVENANCE), runs, strict=True):
        [record] = run.records
        groups[key].setdefault((origin_of(record).get("seed"), repeat_of(record)), run)
    ordered = ([repeats[key] for key in sorted(repeats)] for repeats in groups.values())
    return [Cell([run.records[0] for run in repeats], repeats[0].test) for repeats in ordered]


def name_apart(
    names: Sequence[str],
    cells: Sequence[Cell],
    traits: Iterable[str] | None = None,
    within: Sequence[Hashable] | None = None,
    show_defaults: bool = False,
) -> list[str]:
    """Lengthen the names of cells that share one by each of `traits` in which they differ, or else by any trait.

    Only cells with the same value in `within` are compared.
    """
    names = list(names)
    for trait in traits_of(cells) if traits is None else traits:
        keys = list(zip(names, within or names, strict=True))
        names = with_trait(names, cells, trait, keys, show_defaults)
    return names


def with_trait(
    names: Sequence[str], cells: Sequence[Cell], trait: str, keys: Sequence[Hashable], show_default: bool = True
) -> list[str]:
    """Add one trait to the names of those cells that have the same key and differ in it."""
    values = [cell.traits.get(trait, {None: None}) for cell in cells]
    seen: dict[Hashable, set[str]] = defaultdict(set)
    for key, by_repeat in zip(keys, values, strict=True):
        for repeat, value in by_repeat.items():
            seen[key, repeat].add(repr(value))
    longer = []
    for name, cell, key, by_repeat in zip(names, cells, keys, values, strict=True):
        differs = any(len(seen[key, repeat]) > 1 for repeat in by_repeat)
        detail = cell.detail(trait, show_default) if differs else ""
        longer.append(f"{name}, {detail}" if detail else name)
    return longer


def traits_of(cells: Sequence[Cell], but: Collection[str] = ()) -> list[str]:
    """The traits that any of the cells has: the settings, and then the provenance."""
    settings = dict.fromkeys(name for cell in cells for name in cell.traits if name not in PROVENANCE)
    return [name for name in (*settings, *PROVENANCE) if name not in but]


def add_details(names: Sequence[str], keys: Sequence[Hashable], details: Sequence[str]) -> list[str]:
    """Add the detail to each name whose key occurs with more than one detail."""
    variants = Counter(key for key, _ in set(zip(keys, details, strict=True)))
    return [
        f"{name}, {detail}" if variants[key] > 1 and detail else name
        for name, key, detail in zip(names, keys, details, strict=True)
    ]
