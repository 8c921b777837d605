"""What a run of `rule-reader` or `two-level` records beyond its answers. Factors are first looked at here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import nn

from blmlib.blm.config import TrainConfig
from blmlib.blm.problems import Problem
from blmlib.blm.sets.factors import candidate_factors
from blmlib.blm.solvers import disentanglement
from blmlib.blm.solvers.batches import EmbeddedProblems
from blmlib.blm.solvers.rule_reader import RuleReader
from blmlib.blm.solvers.solving import BATCH
from blmlib.blm.solvers.swaps import CausalTest
from blmlib.blm.solvers.systems import Solver
from blmlib.blm.solvers.two_level import TwoLevel
from blmlib.blm.solvers.variables import Meaning, Variables
from blmlib.models.devices import repeatable
from blmlib.models.embedding import tokenise
from blmlib.models.patching import PatchedModel
from blmlib.models.training import seeded

Embed = Callable[[list[Problem]], EmbeddedProblems]
DIRECTION_PROBLEMS = 200  # the first row of each


@dataclass(frozen=True)
class Findings:
    """`columns` of the predictions and `codes` of the summary, both by test set, and further `tables`."""

    meanings: list[Meaning] = field(default_factory=list)
    columns: dict[str, dict[str, np.ndarray]] = field(default_factory=dict)
    codes: dict[str, dict[str, Any]] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    def details(self) -> dict[str, Any]:
        """The entries of the summary."""
        found = {"meanings": [each._asdict() for each in self.meanings], "codes": self.codes}
        return {name: value for name, value in found.items() if value}


def findings_of(config: TrainConfig, solver: nn.Module, embed: Embed) -> Findings:
    """Variables are named on the development problems, and held to those names on each test set."""
    data = config.data
    if isinstance(solver, Solver) and isinstance(solver.system, TwoLevel):
        with seeded(config.seed, "test"), repeatable(next(solver.parameters()).device):
            return Findings(codes={name: _latents(solver, test, embed(test)) for name, test in data.tests.items()})
    if not isinstance(solver, RuleReader):
        return Findings()
    meanings = list(Variables(solver, data.dev, embed(data.dev)).meanings)
    tests = {name: Variables(solver, test, embed(test), meanings) for name, test in data.tests.items()}
    tables = {"readings": pd.concat([each.readings().assign(test=name) for name, each in tests.items()])}
    if config.swaps:
        tables["swaps"] = _swaps(config, solver, meanings).assign(test=next(iter(tests)))
    columns = {name: each.columns() for name, each in tests.items()}
    return Findings(meanings, columns, {name: each.contents() for name, each in tests.items()}, tables)


@torch.no_grad()
def _latents(solver: Solver, problems: list[Problem], embedded: EmbeddedProblems) -> dict[str, Any]:
    answers, sentences, system = [], [], solver.eval().system
    assert isinstance(system, TwoLevel)
    for batch in (embedded[items] for items in torch.arange(len(embedded)).split(BATCH)):
        prediction, candidates = solver(batch.context, batch.candidates)
        answers.append(prediction.code.values.cpu())
        sentences.append(system.sentences(candidates[batch.offered]).code.values.cpu())
    of_answers, of_sentences = (torch.cat(each).numpy() for each in (answers, sentences))
    return disentanglement.of_both_levels(problems, of_answers, of_sentences, candidate_factors(problems))


def _swaps(config: TrainConfig, solver: RuleReader, meanings: list[Meaning]) -> pd.DataFrame:
    spec, pairs = config.embedding, config.gap_pairs
    words = {word for pair in pairs for word in (pair.own.agrees, pair.own.disagrees)}
    ids = tokenise([problem.context[0] for problem in config.data.train[:DIRECTION_PROBLEMS]], spec.encoder)
    model = PatchedModel(spec.encoder, words, solver.kept.device)
    with seeded(config.seed, "swaps"):
        return CausalTest(solver, meanings, model, spec.layer, [*ids.values()]).table(pairs)
