"""The parameters of the `train` notebook, and how its records form cells."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from blmlib._moved import keep_old_names
from blmlib.blm.files.layouts import GROUP_SEPARATOR
from blmlib.blm.inputs import DATA_FIELDS, ENCODER_FIELDS, TrainInputs
from blmlib.blm.problems import fingerprint
from blmlib.blm.solvers.recipes import TIE
from blmlib.blm.solvers.registry import BUILT_IN, is_built_in_system
from blmlib.blm.solvers.settings import SolverSettings
from blmlib.blm.solvers.systems import ArrayLayout
from blmlib.data.storage import digest
from blmlib.errors import InputError
from blmlib.experiments.cell_rules import CellRules
from blmlib.models.own_vectors import OwnVectors

METHOD = 1  # raised whenever a fix changes results, so that older records are not taken for new ones
MATCHERS = ("matcher", "matcher-no-context")
WITHOUT_LATENT = tuple(BUILT_IN)

# The identity holds the data's and the encoder's content in place of their names, and nothing of the machine.
_NOT_IN_IDENTITY = {"train", "test", "lexicon", *ENCODER_FIELDS, "vectors", "standardise", "device", "runs"}


class TrainCellRules(CellRules):
    """Problems that share their words go together, and a problem's sentences can be found again."""

    def resolved(self, summary: Mapping[str, Any]) -> dict[str, Any]:
        return {"layer": summary["embedding"]["layer"]}

    def clusters(self, rows: pd.DataFrame, config: Mapping[str, Any]) -> pd.Series:
        return clusters(rows, config["split"])

    def sentences(
        self, summary: Mapping[str, Any], test: str, rows: pd.DataFrame, sources: Mapping[str, Any]
    ) -> pd.DataFrame:
        recorded = {name: value for name, value in summary["config"].items() if name in DATA_FIELDS}
        hint = "Give the run's own data, as in with_sentences(train=..., test=...)."
        try:
            tests = TrainInputs.check(recorded | dict(sources)).data.tests
        except InputError as error:
            raise InputError(f"{hint} The data could not be read again: {error}") from None
        by_checksum = {fingerprint(problems): problems for problems in tests.values()}
        if (problems := by_checksum.get(summary["data"][f"test {test}"]["checksum"])) is None:
            raise InputError(f"These are not the problems of {test} that the run was tested on. {hint}")
        texts = [
            (problem.context, problem.answers, problem.answer, None if pick == TIE else problem.answers[pick])
            for problem, pick in zip(problems, rows["chosen"], strict=True)
        ]
        return rows.join(pd.DataFrame(texts, rows.index, ["context", "answers", "answer", "chosen_answer"]))


class TrainConfig(SolverSettings, TrainInputs):
    """One run of one system. A default must never change: fields at their defaults are left out of the identity."""

    # `disturb` only adds tests, and the checksum of one's own vectors is their revision.
    cell_rules: ClassVar = TrainCellRules(incidental=("disturb", "vectors"))

    @property
    def is_matcher(self) -> bool:
        """Whether the system is blmlib's own solver or its twin."""
        return self.system in MATCHERS

    @property
    def code_checksum(self) -> str | None:
        """A hash of a user's own system, whose name says nothing of edits to it."""
        if is_built_in_system(self.system):
            return None
        return self.definition.code_checksum(len(self.data.train[0].context), self.rows(), self.vector_source.width)

    def layout(self) -> ArrayLayout:
        """The array shape and kernel for this encoder's width."""
        return self.layout_for(self.vector_source.width)

    def identity(self) -> str:
        """A hash of the settings, the problems of each part, the vectors, the method, and a user's system's code."""
        self.rows()
        self.layout()
        self.check_vectors()
        settings = self.model_dump(exclude_defaults=True, exclude=_NOT_IN_IDENTITY)
        if code := self.code_checksum:
            settings["code"] = code
        checksums = [part["checksum"] for part in self.data.describe().values()]
        standardised = ["standardised"] if self.standardises else []
        return digest(["blm", METHOD, settings, standardised, checksums, self.vector_source.key])[:16]

    def for_record(self) -> dict[str, Any]:
        """The fields, with no path of this machine. A user's own vectors have no encoder, layer or pooling."""
        source = self.vector_source
        fields = super().for_record() | {
            "train": self.data.name,
            "test": self.test and ",".join(self.data.tests),
            "lexicon": self.lexicon and Path(self.lexicon).name,
            "standardise": self.standardises,
        }
        if isinstance(source, OwnVectors):
            fields |= dict.fromkeys(ENCODER_FIELDS) | {"vectors": source.name}
        return fields | {"encoder": source.describe()["model"]}


def clusters(rows: pd.DataFrame, split: str) -> pd.Series:
    """A problem's lexical group, or else the problem itself.

    A type III problem mixes groups. Under the lexical split they are few, and it goes with the group of its answer.
    """
    single = (rows["group"] != "") & ~rows["group"].str.contains(GROUP_SEPARATOR, regex=False)
    if single.all():
        return rows["group"]
    return rows["factor_seed"].fillna(rows["item"]) if split == "lexical" and "factor_seed" in rows else rows["item"]


keep_old_names(__name__)
