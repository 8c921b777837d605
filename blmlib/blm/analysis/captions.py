"""What a report on matrices calls its data and systems, and what its captions say of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from blmlib.blm.analysis.cell import BlmCell
from blmlib.blm.analysis.conditions import AT_PRIOR, STUCK, collapse_table
from blmlib.blm.analysis.coverage import units_of
from blmlib.blm.files.published import DOWNLOADS
from blmlib.blm.problems import CORRECT, UNLABELLED, Problem
from blmlib.blm.sets.datasets import is_built_in
from blmlib.data.storage import names_in
from blmlib.display.prose import between, counted, data_names, listed
from blmlib.display.words import in_words
from blmlib.experiments.cells import config_of

NO_MISS = "For a score of exactly 1, the problems count as independent, so that interval may be too narrow."
NEARLY_ALL = 0.9

# What is wrong with a candidate of the authors' sets or of blmlib's own. A user's file may mean something else.
ERRORS = {
    "AE": "the verb disagrees with the subject",
    "AE-subject": "the subject's number is flipped",
    "Coord": "a conjunction replaces the last preposition",
    "WN1": "the first attractor has the wrong number",
    "WN2": "the second attractor has the wrong number",
    "WNA": "the count of attractors is wrong",
    "WNS": "the subject has the wrong number",
    "AgentAct": "the agent is the subject of a passive",
    "Alt1": "two noun phrases follow the verb",
    "Alt2": "two prepositional phrases follow the verb",
    "NoEmb": "the last phrase modifies the noun",
    "LexPrep": "the frame does not take the preposition",
    "SSM": "the roles are in the wrong places",
    "AASSM": "the roles are in the wrong places, with the agent last",
    "Repeat": "the frame of the context is repeated",
    "WAlt": "the verb has the other frame",
    "WVoice": "the voice is wrong",
    "WTense": "the tense is wrong",
    "Swapped": "the agent and the patient have changed places",
    "Passive": "the verb is passive",
    "Transitive": "the verb has an object",
    "ActiveBy": "an active verb has its other noun after “by”",
    "Class": "the verb is of the other class",
    "Tie": "two candidates scored the same",
}


@dataclass(frozen=True)
class DataNames:
    """The data's names in a paper. Given `train` and `test` as the runs had them, files of one name are told apart.

    `labels` are the user's own names. With several, each of `train` is a training set and a test set too, and `keys`
    has its checksum or, if it is generated, its name.
    """

    train: str | None = None
    test: str | None = None
    labels: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()

    def training(self, cell: BlmCell) -> str:
        """The name of the set that a cell learnt from."""
        if self.keys:
            return self.labels[self.keys.index(cell.summary.get("whole_set") or cell.config["train"])]
        return self.audited if self.train else cell.config["train"]

    def tested(self, cell: BlmCell) -> str:
        """The name of a cell's test set."""
        if not cell.config["test"]:
            return self.training(cell)
        recorded, given = list(cell.summary["metrics"]), [*(self.labels if self.keys else ()), *self.further_tests]
        return given[recorded.index(cell.test)] if len(given) == len(recorded) else cell.test

    @property
    def audited(self) -> str:
        """The name of `train`, which may be several files."""
        return listed(self.labels or self._shown()[: len(names_in(self.train))])

    @property
    def further_tests(self) -> list[str]:
        """The names of `test`."""
        return self._shown()[len(names_in(self.train)) :]

    @property
    def every_set(self) -> list[str]:
        """The name of each training set, and then of each further test set."""
        return [*(self.labels or [self.audited]), *self.further_tests]

    def files(self) -> dict[str, str]:
        """For each name that is shown, the name that was given."""
        given, shown = [*names_in(self.train), *names_in(self.test)], self._shown()
        return dict(
            zip(self.every_set if self.labels and len(self.every_set) == len(given) else shown, given, strict=True)
        )

    def _shown(self) -> list[str]:
        return data_names([*names_in(self.train), *names_in(self.test)])


def is_known(data_set: str) -> bool:
    """Whether a recorded name is that of the authors' data, or of a set from one of blmlib's own templates."""
    return data_set in DOWNLOADS or is_built_in(data_set)


def system_label(name: str) -> str:
    """A system in words, with its code where the words alone would not tell it from another.

    >>> [system_label(name) for name in ("1x2+5, lr=0.1", "ffnn", "matcher")]
    ['joint latent (1x2+5), lr=0.1', 'plain network (ffnn)', 'matcher']
    """
    code, comma, rest = name.partition(",")
    return f"{in_words(code)} ({code}){comma}{rest}" if code == "ffnn" or code[:1].isdigit() else name


def sizes(cell: BlmCell, part: str) -> list[int]:
    """The problems in `train`, `dev` or `test`: a count for each different such part, as folds have."""
    key = f"test {cell.test}" if part == "test" else part
    parts = (record.summary["data"][key] for record in cell.records)
    return list({each["checksum"]: each["problems"] for each in parts}.values())


def describe_tests(cells: Iterable[BlmCell], names: DataNames) -> str:
    """The test sets, their sizes and the splits, as in `40 test problems of mine.csv (random split; ...)`."""
    return listed(
        f"{counted(sum(sizes(cell, 'test')), 'test problem')} of {names.tested(cell)} ({_split_of(cell, names)})"
        for cell in cells
    )


def intervals_cover(cells: Sequence[BlmCell]) -> str:
    """A sentence on what varies within an interval."""
    units, runs = listed(map(units_of, cells)), [len(cell.records) for cell in cells]
    start = f"The 95% intervals cover the choice of test problems ({units})"
    end = f" {NO_MISS}" if has_perfect_score(cells) else ""
    if all(cell.kind == "prompt" for cell in cells):
        examples = " and of a prompt's examples" if max(runs) > 1 else ""
        return f"{start}{examples}, but not of its wording.{end}"
    if max(runs) == 1:
        return f"{start}, but not of the seed, since each system was trained once.{end}"
    alone = ", except for a system that was trained once" if min(runs) == 1 else ""
    mean = f"Each value is a mean over {between(runs, 'training run')}."
    return f"{mean} {start} and the variation between runs{alone}.{end}"


def has_perfect_score(cells: Iterable[BlmCell]) -> bool:
    """Whether a system, its control or a shortcut solved every test problem."""
    return any(
        cell.predictions[["solved", "no_context"]].all().any() or (cell.shortcuts == 1).all().any() for cell in cells
    )


def collapses(cells_by_encoder: Mapping[str, Sequence[BlmCell]]) -> str:
    """A warning that names each system whose discrete part collapsed. It is empty if none did."""
    found = [
        f"in {row[AT_PRIOR] + row[STUCK]} of {counted(row[AT_PRIOR] + row[STUCK] + row['live'], 'run')} of "
        f"{row['system']} on {encoder}"
        for encoder, cells in cells_by_encoder.items()
        for _, row in collapse_table(cells).iterrows()
        if row[AT_PRIOR] + row[STUCK]
    ]
    if not found:
        return ""
    return f"""The discrete part collapsed {listed(found)}. It then says next to nothing about the problem, and masking
    it shows nothing about what a working one would hold."""


def best_shortcuts(cells: Iterable[BlmCell], names: DataNames) -> str:
    """A sentence that names the best shortcut of each test set, and a warning if one solves nearly every problem."""
    known = [cell for cell in cells if cell.best_shortcut]
    if not known:
        return ""
    which = listed(f"“{cell.best_shortcut}” on {names.tested(cell)}" for cell in known)
    easy = [names.tested(cell) for cell in known if cell.shortcuts.mean().max() >= NEARLY_ALL]
    warning = f""" Since a shortcut solves at least {NEARLY_ALL:.0%} of the test problems of {listed(easy)} from the
    candidates alone, a high score there does not show that the context's pattern was learnt."""
    return f"The best shortcut is {which}.{warning if easy else ''}"


def error_key(cells: Iterable[BlmCell], labels: Iterable[str]) -> str:
    """A sentence that says what the labels mean, and a note in square brackets that asks for any unknown meanings."""
    known = ERRORS if all(is_known(cell.test) for cell in cells) else {"Tie": ERRORS["Tie"]}
    labels = [label for label in dict.fromkeys(labels) if label not in (CORRECT, UNLABELLED)]
    meanings = "; ".join(f"{label}: {known[label]}" for label in labels if label in known)
    unknown = listed(label for label in labels if label not in known)
    return " ".join(filter(None, [meanings and f"{meanings}.", unknown and f"[Say here what is meant by {unknown}.]"]))


def example_table(problem: Problem) -> pd.DataFrame:
    """A row for each sentence of a problem, with its `role`."""
    kinds = [{CORRECT: "right", UNLABELLED: "wrong"}.get(label, f"wrong: {label}") for label in problem.labels]
    roles = [f"context {row}" for row in range(1, len(problem.context) + 1)]
    roles += [f"candidate {place} ({kind})" for place, kind in enumerate(kinds, 1)]
    return pd.DataFrame({"role": roles, "sentence": problem.sentences})


def _split_of(cell: BlmCell, names: DataNames) -> str:
    config, learnt = config_of(cell.records[0]), between(sizes(cell, "train"), "training problem")
    if names.tested(cell) == names.training(cell):
        return f"{config['split']} split, {learnt}"
    split = "" if config["split"] == "random" else f"{config['split']} split, "
    return f"{split}{learnt} of {names.training(cell)}"
