"""A look inside a trained rule reader: what each variable stands for, and what follows when it is set."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import normalized_mutual_info_score
from torch import Tensor

from blmlib.blm.problems import Problem
from blmlib.blm.sets.factors import candidate_factors
from blmlib.blm.solvers import disentanglement
from blmlib.blm.solvers.batches import EmbeddedProblems
from blmlib.blm.solvers.recipes import TIE, choose
from blmlib.blm.solvers.rule_reader import RuleReader, hard, with_confidence
from blmlib.blm.solvers.solving import BATCH

NAMED_FROM = 0.5  # normalised mutual information
READ_PROBLEMS = 12


class Meaning(NamedTuple):
    """The `factor` that a variable follows, if any, and what each of its `values` then stands for."""

    factor: str | None
    values: Sequence[str | None]


class Variables:
    """The kept variables of a solver on some problems. Without `meanings`, they are named from these problems."""

    @torch.no_grad()
    def __init__(
        self,
        solver: RuleReader,
        problems: Sequence[Problem],
        embedded: EmbeddedProblems,
        meanings: Sequence[Meaning] | None = None,
    ) -> None:
        self.solver, self.problems, self.offered = solver.eval(), problems, embedded.offered.cpu()
        batches = (embedded[items] for items in torch.arange(len(embedded)).split(BATCH))
        found = [solver(batch.context, batch.candidates)[0].workings for batch in batches]
        self._rows, self._predicted = (torch.cat([each[part] for each in found]) for part in (0, 1))
        self.predicted = self._predicted[:, solver.kept].argmax(-1).cpu()  # (problems, variables)
        self.probabilities = torch.cat([each.candidates[:, :, solver.kept] for each in found]).cpu()
        self.codes = self.probabilities.argmax(-1)  # (problems, candidates, variables)
        self.factors = candidate_factors(problems)
        self.meanings = self._meanings() if meanings is None else meanings

    @cached_property
    def information(self) -> pd.DataFrame:
        """The normalised mutual information of each variable (a row) with each factor, over all candidates."""
        units = self.codes[self.offered].T.numpy()
        scores = {
            name: [normalized_mutual_info_score(factor, unit) for unit in units]
            for name, factor in self.factors.items()
        }
        return pd.DataFrame(scores, range(len(units)))

    def columns(self) -> dict[str, np.ndarray]:
        """For each problem: `hard`, whether it is solved with no tie to break, and `steered`, as `_steered` has it."""
        matches = (self.codes == self.predicted[:, None]).sum(-1).double().masked_fill(~self.offered, -torch.inf)
        columns = {"hard": (choose(matches) == torch.tensor([each.correct for each in self.problems])).numpy()}
        return columns | ({"steered": self._steered()} if any(each.factor for each in self.meanings) else {})

    def contents(self) -> dict[str, Any]:
        """Each variable's `information`, how often it is `true_to_name`, and the disentanglement scores."""
        units = self.codes[self.offered].numpy()
        true_to_name = [
            float(np.mean(np.array(values, object)[unit] == self.factors[factor])) if factor in self.factors else None
            for (factor, values), unit in zip(self.meanings, units.T, strict=True)
        ]
        scores = disentanglement.of_both_levels(self.problems, self.predicted.numpy(), units, self.factors)
        return {"information": self.information.to_dict("list"), "true_to_name": true_to_name, **scores}

    @torch.no_grad()
    def readings(self) -> pd.DataFrame:
        """A row for each of the first problems and each variable, with all that an explanation needs but the text."""
        kept, rows = self.solver.kept.nonzero()[:, 0].tolist(), []
        for number, problem in enumerate(self.problems[:READ_PROBLEMS]):
            seen = hard(self._rows[number])
            rules = self.solver.rules.likeliest(seen, self._predicted[number].argmax(-1).tolist())
            for variable, head in enumerate(kept):
                probabilities = self.probabilities[number, : len(problem.answers), variable]
                rows.append(
                    {"item": problem.id, "places": self.solver.rows, "rows": seen[:, head].argmax(-1).tolist()}
                    | {"rule": list(rules[head].values), "pace": rules[head].pace or 0}
                    | {"candidates": probabilities.flatten().numpy()}
                )
        return pd.DataFrame(rows)

    def _meanings(self) -> list[Meaning]:
        meanings = []
        for (_, shared), unit, size in zip(
            self.information.iterrows(), self.codes[self.offered].T.numpy(), self.solver.sizes, strict=True
        ):
            if not shared.max() >= NAMED_FROM:
                meanings.append(Meaning(None, [None] * size))
                continue
            commonest = pd.crosstab(unit, self.factors[shared.idxmax()]).idxmax(axis=1).astype(str).to_dict()
            meanings.append(Meaning(str(shared.idxmax()), [commonest.get(value) for value in range(size)]))
        return meanings

    def _chosen(self, predicted: Tensor) -> list[int]:
        return choose(closeness(self.probabilities, predicted).masked_fill(~self.offered, -torch.inf)).tolist()

    def _steered(self) -> np.ndarray:
        """Set each variable to each other value in turn: how often does the choice change in its factor alone?

        It must change to what the value stands for. An unnamed variable fails every trial. A trial is left out if the
        problem offers no such candidate.
        """
        before, trials = self._chosen(self.predicted), [list[bool]() for _ in self.problems]
        forms = [
            [{name: each[name] for name in map(str, self.factors)} for each in p.answer_factors] for p in self.problems
        ]
        for variable, (factor, values) in enumerate(self.meanings):
            for value, level in enumerate(values):
                after = self._chosen(self.predicted.index_fill(1, torch.tensor(variable), value))
                for number in (self.predicted[:, variable] != value).nonzero()[:, 0].tolist():
                    offered, old, new = forms[number], before[number], after[number]
                    if factor not in self.factors or level is None or TIE in (old, new):
                        trials[number].append(False)
                    elif (wanted := offered[old] | {factor: level}) in offered:
                        trials[number].append(offered[new] == wanted != offered[old])
        return np.array([np.mean(each) if each else np.nan for each in trials], np.float32)


def closeness(probabilities: Tensor, predicted: Tensor) -> Tensor:
    """(..., candidates, variables, values) and (..., variables) -> (..., candidates): the solver's own cosines."""
    places = predicted[..., None, :, None].expand(*probabilities.shape[:-1], 1)
    return with_confidence(probabilities.double()).gather(-1, places)[..., 0].mean(-1)


def meanings_in(summary: Mapping[str, Any]) -> list[Meaning]:
    """Those that a record holds. A run of any other system has none."""
    return [Meaning(**each) for each in summary.get("meanings", [])]
