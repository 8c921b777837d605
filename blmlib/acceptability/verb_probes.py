"""One run of the `verb_probe` notebook: which form a masked language model puts in a gap. Nothing is trained."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from blmlib.acceptability.stimuli import read_stimuli
from blmlib.data.grammar import EXAMPLES
from blmlib.data.splits import shuffled
from blmlib.data.storage import digest
from blmlib.errors import InputError
from blmlib.experiments.cell_rules import CellRules
from blmlib.experiments.evaluation import METHOD, Evaluation, EvaluationRun
from blmlib.experiments.file_options import READING_FIELDS, ReadsFiles
from blmlib.experiments.recording import RunOutput
from blmlib.experiments.scores import as_metrics
from blmlib.models import encoders
from blmlib.models.encoders import Encoder
from blmlib.models.precision import compare_scores, measured_error, precision_mark
from blmlib.models.scoring import masked_span_scores
from blmlib.models.token_check import TokenCheck, check_choices, have_same_tokens
from blmlib.models.vector_cache import remembered

NO_CONTEXT = {"before": "... ", "after": " ..."}
PAIRS_AT_ONCE = 2000
_TEXT_COLUMNS = ["before", "good", "bad", "after"]


class VerbProbeConfig(Evaluation, ReadsFiles):
    """One masked language model on one set of agreement stimuli."""

    notebook: ClassVar = "verb_probe"
    files: ClassVar = ("test", *READING_FIELDS)
    shared: ClassVar = {"data": (*files, "test_limit", "even", "data_seed")}
    cell_rules: ClassVar = CellRules(incidental=READING_FIELDS)

    encoder: str = "FacebookAI/roberta-base"
    """It must be a masked language model."""
    test: str = EXAMPLES
    """A file of stimuli, or a folder of them."""
    test_limit: PositiveInt | None = None
    """At most this many pairs, drawn by `data_seed` before any is skipped."""
    even: bool = False
    """Whether to draw equally many pairs of each condition."""

    @cached_property
    def data(self) -> tuple[str, int, pd.DataFrame]:
        """The name for a record, how many pairs the set has, and the sample."""
        name, rows = read_stimuli(self.test, self.reading)
        rows.attrs["whole_set"] = digest(rows.to_numpy().tolist())[:32]
        mixed = rows.iloc[shuffled(range(len(rows)), "sample", self.data_seed)]
        if self.even:
            mixed = mixed.iloc[mixed.groupby("condition").cumcount().argsort(kind="stable")]
        return name, len(rows), mixed[: self.test_limit].sort_index()

    def described(self) -> dict[str, dict[str, Any]]:
        """The set's name and size, and the sample's checksum and size, for the record."""
        name, _, rows = self.data
        checksum = digest(rows.to_numpy().tolist())[:32]
        return {"test": {"name": name, "checksum": checksum, **rows.attrs["tally"], "problems": len(rows)}}

    def token_checks(self) -> dict[str, TokenCheck]:
        """The sampled pairs whose two forms give the same tokens."""
        name, _, rows = self.data
        return {name: check_choices(self.model, _sentence_pairs(rows))}


class VerbProbeRun(EvaluationRun):
    """Fills each gap. `pairs` keeps only the sampled pairs whose forms are one token each, and so fit one mask."""

    def __init__(self, config: VerbProbeConfig) -> None:
        super().__init__(config)
        self.config, sample = config, config.data[2]
        tokenizer = encoders.load_tokenizer(config.model)

        def is_one_token(text: str, start: int, stop: int) -> bool:
            found = tokenizer(text, return_offsets_mapping=True, verbose=False)
            spans = zip(found["input_ids"], found["offset_mapping"], strict=True)
            inside = [
                (token, text[left:right].strip()) for token, (left, right) in spans if left < stop and right > start
            ]
            return len(inside) == 1 and inside[0][0] != tokenizer.unk_token_id and inside[0][1] == text[start:stop]

        can_be_asked = np.reshape([is_one_token(*span) for span in _spans(sample)], (2, -1)).all(0)
        self.pairs: pd.DataFrame = sample.iloc[np.flatnonzero(can_be_asked)]
        if self.pairs.empty:
            raise InputError(f"{config.model.name} has a token for both forms of none of the {len(sample):,} pairs.")

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each pair, without its text. A tie is not solved. The control is the choice with no context."""
        config = self.config
        good, bad, *without_context = gap_scores(self.pairs, config.model, config.precision, config.device).T
        scores = {"good_score": good, "bad_score": bad}
        rows = self.pairs[["item", "group", "condition"]].reset_index(drop=True)
        differ = ~have_same_tokens(config.model, _sentence_pairs(self.pairs))
        return rows.assign(**scores, solved=(good > bad) & differ, control=np.greater(*without_context) & differ)

    def _rounding_error(self) -> dict[str, Any]:
        config = self.config

        def scores(rows: list[int], precision: str, device: str) -> np.ndarray:
            return gap_scores(self.pairs.iloc[rows], config.model, precision, device)

        rows = range(len(self.pairs))
        return measured_error(rows, scores, compare_scores, config.model, config.precision, config.device)

    def _output(self) -> RunOutput:
        rows = self.predictions
        more = {"skipped": len(self.config.data[2]) - len(rows), "margin": float(margins(rows).mean())}
        more["contrasts"] = len(set(map(frozenset, self.pairs[["good", "bad"]].to_numpy())))
        output = self._output_of({"": as_metrics(rows) | more}, rows)
        return replace(output, details={"whole_set": self.config.data[2].attrs["whole_set"]})


def gap_scores(pairs: pd.DataFrame, encoder: Encoder, precision: str, device: str) -> np.ndarray:
    """(pairs, 4): the log-probabilities of the good and the bad form, in the sentence and then with no context."""

    def compute(missing: list[str]) -> Iterator[tuple[list[str], np.ndarray]]:
        for start in range(0, len(missing), PAIRS_AT_ONCE):
            batch = missing[start : start + PAIRS_AT_ONCE]
            some = pd.DataFrame(map(json.loads, batch), columns=_TEXT_COLUMNS)
            spans = [*_spans(some), *_spans(some.assign(**NO_CONTEXT))]
            yield batch, masked_span_scores(spans, encoder, device, precision).reshape(4, -1).T

    names = [json.dumps(texts) for texts in pairs[_TEXT_COLUMNS].to_numpy().tolist()]
    key = digest(["forms in a gap", METHOD, encoder.revision, *precision_mark(precision)])[:32]
    return remembered(key, names, compute, "Filling gaps")


def margins(rows: pd.DataFrame) -> pd.Series:
    """Each pair's 100 (P(good) - P(bad)). It shows when accuracy is high although both forms are improbable."""
    return 100 * (rows["good_score"].apply(np.exp) - rows["bad_score"].apply(np.exp))


def _sentence_pairs(pairs: pd.DataFrame) -> list[tuple[str, str]]:
    good, bad = (pairs["before"] + pairs[side] + pairs["after"] for side in ("good", "bad"))
    return list(zip(good, bad, strict=True))


def _spans(pairs: pd.DataFrame) -> list[tuple[str, int, int]]:
    return [
        (before + form + after, len(before), len(before) + len(form))
        for side in ("good", "bad")
        for before, form, after in zip(pairs["before"], pairs[side], pairs["after"], strict=True)
    ]
