"""One run of the `minimal_pairs` notebook: a language model's preferences, beside those of two baselines."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from blmlib.acceptability import formulas
from blmlib.acceptability.pair_config import METHOD, PairsConfig
from blmlib.acceptability.suites import Claim
from blmlib.acceptability.trigrams import Trigrams, of_corpus
from blmlib.data.splits import shuffled
from blmlib.experiments.recording import RecordedRun, RunOutput, rounded
from blmlib.experiments.scores import score
from blmlib.models.positions import UNSHIFTED, Shift
from blmlib.models.precision import compare_scores, measured_error
from blmlib.models.scoring import totals_and_counts
from blmlib.models.surprisal import Divided, surprisal_by_part
from blmlib.models.token_check import have_same_tokens
from blmlib.models.training import Fit

BASELINES = {"shorter": "length", "trigram": "trigrams"}  # each one's column, and its name in a table
FOLDS = 5
_DRAWS, _NOISE = 1000, 1e-6  # with which a baseline's ties are broken


class PairsRun(RecordedRun):
    """Scores the items. Creating the run checks the data, the model and the window."""

    notebook, method = "minimal_pairs", METHOD

    def __init__(self, config: PairsConfig) -> None:
        super().__init__(config)
        self.config, self.name, self.items = config, config.whole.name, config.items

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each item, without its text. A model's tie is a miss, and a baseline's earns what a guess does."""
        columns = self._of_suites() if self.config.has_suites else self._of_pairs()
        table = self.items[["item", "group", "phenomenon", "paradigm"]].assign(test=self.name, **columns)
        return table.astype(dict.fromkeys(table.select_dtypes(float), "float32"))

    @cached_property
    def regions(self) -> pd.DataFrame:
        """For suites: the `surprisal` and the `tokens` of each region that an item's prediction names."""
        rows = [
            (item, region.condition, str(region.number), *found[region.condition][claim.parts_of(region)].sum(0))
            for item, claim, found in zip(self.items["item"], self.items["claim"], self._by_condition, strict=True)
            for region in dict.fromkeys(formulas.regions_of(claim.term))
        ]
        table = pd.DataFrame(rows, columns=["item", "condition", "region", "surprisal", "tokens"])
        return table.astype({"surprisal": "float32", "tokens": int})

    def _of_pairs(self) -> dict[str, Any]:
        config, pairs = self.config, self.items[["good", "bad"]].to_numpy().tolist()
        differ = ~have_same_tokens(config.model, pairs)
        totals, counts = self._totals(config.sentences, UNSHIFTED, config.precision, config.device).reshape(2, 2, -1)
        good, bad = np.transpose(
            [
                [baseline.surprisal_by_part(Divided(text, [len(text)]))[0] for text in pair]
                for pair, baseline in zip(pairs, self._trigrams, strict=True)
            ]
        )
        columns = {
            **dict(zip(("good_score", "bad_score"), totals, strict=True)),
            **dict(zip(("good_tokens", "bad_tokens"), counts.astype(int), strict=True)),
            "solved": np.greater(*totals) & differ,
            "solved_by_mean": np.greater(*totals / counts) & differ,
            "shorter": (np.sign(counts[1] - counts[0]) + 1) / 2,
            "trigram": (np.sign((bad - good).round(9)) + 1) / 2,
        }
        if config.shift:
            shifted, _ = self._totals(config.sentences, config.step, config.precision, config.device).reshape(2, 2, -1)
            columns["shifted"] = np.greater(*shifted) & differ
        return columns

    def _of_suites(self) -> dict[str, Any]:
        rows = []
        for claim, found, baseline in zip(self.items["claim"], self._by_condition, self._trigrams, strict=True):
            nats, tokens = ({name: parts[:, column] for name, parts in found.items()} for column in range(2))
            trigrams = {name: baseline.surprisal_by_part(each) for name, each in claim.sentences().items()}
            rows.append((bool(holds(claim, nats)), holds(claim, tokens, _NOISE), holds(claim, trigrams, _NOISE)))
        return dict(zip(("solved", *BASELINES), map(list, zip(*rows, strict=True)), strict=True))

    @cached_property
    def _by_condition(self) -> list[dict[str, np.ndarray]]:
        """For each claim and each of its conditions, (regions, 2): nats and tokens."""
        config, claims = self.config, [claim.sentences() for claim in self.items["claim"]]
        sentences = [sentence for conditions in claims for sentence in conditions.values()]
        options = config.device, config.precision, config.opening, config.within_word
        found = iter(surprisal_by_part(sentences, config.model, *options))
        return [{name: next(found) for name in conditions} for conditions in claims]

    @cached_property
    def _trigrams(self) -> list[Trigrams]:
        """Each item's baseline. With no corpus, it has learnt from four fifths of the whole set, but not that item."""
        config = self.config
        if config.corpus_file:
            return [of_corpus(config.corpus_file, config.description["corpus"]["checksum"])] * len(self.items)
        rows = config.whole.rows
        fold_of = {group: place % FOLDS for place, group in enumerate(shuffled(rows["group"].unique(), "folds"))}
        # A suite does not say which of its sentences are grammatical, so all of them are learnt.
        texts = rows["claim"].map(_texts_of) if config.has_suites else rows["good"].map(lambda text: [text])
        folds = rows["group"].map(fold_of)
        models = [Trigrams(text for own in texts[folds != fold] for text in own) for fold in range(FOLDS)]
        return [models[fold_of[group]] for group in self.items["group"]]

    def _totals(self, sentences: Sequence[str], step: Shift, precision: str, device: str) -> np.ndarray:
        config = self.config
        return totals_and_counts(sentences, config.model, step, device, precision, config.opening, config.within_word)

    def _rounding_error(self) -> dict[str, Any]:
        config = self.config

        def totals(sample: list[str], precision: str, device: str) -> np.ndarray:
            return self._totals(sample, UNSHIFTED, precision, device)[0]

        return measured_error(config.sentences, totals, compare_scores, config.model, config.precision, config.device)

    def _output(self) -> RunOutput:
        config, rows = self.config, self.predictions
        found, others = score(rows), rows.filter([*BASELINES, "solved_by_mean", "shifted"]).astype(float).mean()
        accuracy = {"accuracy": found["score"], "accuracy_low": found["low"], "accuracy_high": found["high"]}
        return RunOutput(
            data=config.description,
            metrics={self.name: rounded({"problems": len(rows), **accuracy, **others.to_dict()})},
            predictions=rows,
            fit=self._with_all_seconds(Fit()),
            embedding=config.model.describe(),
            details={"scoring": config.scoring, "whole_set": config.whole.checksum},
            tables={"regions": self.regions} if config.has_suites else {},
        )


def holds(claim: Claim, by_part: Mapping[str, np.ndarray], noise: float = 0.0) -> float:
    """1 if the claim holds of these values for each condition's regions. With `noise`, the chance that it does."""
    random, term = np.random.default_rng(0), claim.term
    values = {
        region: by_part[region.condition][claim.parts_of(region)].sum() + noise * random.normal(size=_DRAWS)
        for region in formulas.regions_of(term)
    }
    return float(np.mean(formulas.value_of(term, values.__getitem__)))


def _texts_of(claim: Claim) -> list[str]:
    return [each.text for each in claim.sentences().values()]
