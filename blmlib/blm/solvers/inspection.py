"""A look inside a trained solver: its latent masked, swapped, traversed and scored, or its attention."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from blmlib.blm.problems import Problem, grammatical
from blmlib.blm.solvers import disentanglement
from blmlib.blm.solvers.batches import EmbeddedProblems
from blmlib.blm.solvers.matcher import Matcher
from blmlib.blm.solvers.recipes import choose, label_of, similarity
from blmlib.blm.solvers.solving import BATCH
from blmlib.blm.solvers.systems import EncoderDecoder, Solver
from blmlib.models.devices import repeatable
from blmlib.models.embedding import tokenise
from blmlib.models.encoders import Encoder, load_tokenizer
from blmlib.models.tokens import Tokens

MOST_UNITS = 32  # of a larger latent, only the two whole parts are masked, and nothing else is analysed
STEPS = (-3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0)  # in standard deviations of the prior
TRAVERSED_PROBLEMS = 20


class Inspection:
    """A trained encoder-decoder on some problems. `latents` (problems, size) are the codes that it answered with."""

    def __init__(
        self, solver: Solver, problems: Sequence[Problem], embedded: EmbeddedProblems, latents: Tensor
    ) -> None:
        assert isinstance(solver.system, EncoderDecoder)
        self.solver, self.system, self.latent = solver, solver.system, solver.system.latent
        self.problems, self.embedded, self.latents = problems, embedded, latents
        self.by_unit = len(self.latent.unit_names) <= MOST_UNITS

    @torch.no_grad()
    def cosines(self, codes: Tensor) -> Tensor:
        """(n, size) codes for the first n problems -> (n, candidates) cosines of what they decode to."""
        rows = []
        for items in torch.arange(len(codes)).split(BATCH):
            batch = self.embedded[items]
            vectors = self._decoded(codes[items])
            scores = similarity(vectors.cpu().double(), self.solver.view(batch.candidates).cpu().double(), cosine=True)
            rows.append(scores.masked_fill(~batch.offered.cpu(), -torch.inf))
        return torch.cat(rows)

    def _decoded(self, codes: Tensor) -> Tensor:
        with repeatable(device := self.embedded.table.device):
            return self.system.decode(codes.to(device))

    def labels(self, codes: Tensor) -> list[str]:
        """The label of the candidate that each of (n, size) codes chooses."""
        picks = choose(self.cosines(codes)).tolist()
        return [label_of(problem, pick) for problem, pick in zip(self.problems, picks, strict=False)]

    def interventions(self) -> dict[str, list[str]]:
        """The labels chosen with each part set to 0 (`masked_c`), and taken from another problem (`swapped_c`).

        The decoder has never seen a discrete part of zeros, so masking can break it even where that part is the
        same for every problem. A swap changes the answer only if the part says something about the problem.
        """
        chosen = {}
        others = {"masked": torch.zeros_like(self.latents), "swapped": self.latents[donors(len(self.latents))]}
        for way, other in others.items():
            for part, columns in self.latent.parts.items():
                if part in ("c", "z") or (self.by_unit and way == "masked"):
                    codes = self.latents.clone()
                    codes[:, columns] = other[:, columns]
                    chosen[f"{way}_{part}"] = self.labels(codes)
        return chosen

    @torch.no_grad()
    def traversals(self, with_text: bool) -> pd.DataFrame:
        """A row for each of the first problems, unit and value, with the other units left as the context set them.

        `label` is that of the problem's own candidate that is then chosen. The nearest sentence is sought among the
        candidates of all the problems, and is named by problem and index. Its text is given for the first problem.
        """
        source_of = {text: (problem, index) for problem in self.problems for index, text in enumerate(problem.answers)}
        rows_in_table = dict(
            zip(
                (text for problem in self.problems for text in problem.answers),
                self.embedded.candidates[self.embedded.offered].tolist(),
                strict=True,
            )
        )
        texts = list(source_of)
        pool = self.solver.view(
            self.embedded.look_up(self.embedded.context.new_tensor([rows_in_table[text] for text in texts]))
        )
        directions = torch.nn.functional.normalize(pool.cpu().double(), dim=1)
        rows = []
        for unit, value, codes in self._traversal_steps(self.latents[:TRAVERSED_PROBLEMS]):
            nearest = (self._decoded(codes).cpu().double() @ directions.T).argmax(1).tolist()
            for problem, label, found in zip(self.problems, self.labels(codes), nearest, strict=False):
                source, index = source_of[texts[found]]
                factors = grammatical(source.answer_factors[index]) if source.answer_factors else {}
                rows.append(
                    {
                        **{"item": problem.id, "unit": unit, "value": value, "label": label},
                        **{"nearest_item": source.id, "nearest_index": index, "nearest_label": source.labels[index]},
                        "nearest": texts[found] if with_text and problem is self.problems[0] else None,
                        **{f"factor_{name}": level for name, level in factors.items()},
                    }
                )
        return pd.DataFrame(rows)

    def variance(self) -> dict[str, float]:
        """How much each unit varies between the problems: a continuous one's mean, or a discrete one's probabilities.

        A discrete variable's argmax would not do, since it may flip on odds that hardly move.
        """
        means = {name: self._latent_parameters[:, at] for name, at in self.latent.unit_columns.items()}
        return {
            name: (mean.softmax(1) if name[0] == "c" else mean).var(0, correction=0).sum().item()
            for name, mean in means.items()
        }

    def contents(self) -> dict[str, Any]:
        """Each unit's variance and information, and the disentanglement scores beside those of shuffled items."""
        names, units = self.latent.unit_names, self.unit_values
        found: dict[str, Any] = {"variance": self.variance()}
        if len(units) < disentanglement.FEWEST_ITEMS or not self.by_unit:
            return found
        factors = disentanglement.answer_factors(self.problems)
        labels_by_factor: dict[str, Any] = {str(name): factors[name].to_numpy() for name in factors}
        groups = [problem.groups for problem in self.problems]
        if all(len(group) == 1 for group in groups) and 1 < len(set(groups)) <= len(groups) / 2:
            labels_by_factor["lexical group"] = [group[0] for group in groups]
        found["information"] = {
            name: dict(zip(names, disentanglement.shared_information(units, values), strict=True))
            for name, values in labels_by_factor.items()
        }
        return found | disentanglement.beside_shuffled(units, factors.to_numpy())

    @cached_property
    @torch.no_grad()
    def _latent_parameters(self) -> Tensor:
        batches = torch.arange(len(self.embedded)).split(BATCH)
        arrays = (self.solver.seen(self.embedded[items].context).unflatten(-1, self.system.shape) for items in batches)
        with repeatable(self.embedded.table.device):
            return torch.cat([self.system.encode(each) for each in arrays]).cpu()

    @cached_property
    def unit_values(self) -> np.ndarray:
        """(problems, units), with no noise: each discrete variable's category, then each continuous unit's mean."""
        codes = self.latent.draw(self._latent_parameters, self.system.temperature, noise=False).values
        columns = self.latent.unit_columns
        return np.stack(
            [codes[:, at].argmax(1) if name[0] == "c" else codes[:, at.start] for name, at in columns.items()], axis=1
        )

    def _traversal_steps(self, codes: Tensor) -> list[tuple[str, float, Tensor]]:
        """For each unit and each value to try: the unit, the value, and the (n, size) codes with that change."""
        return [
            (unit, float(value), self.latent.with_unit(codes, unit, value))
            for unit in (self.latent.unit_names if self.by_unit else [])
            for value in (range(min(self.latent.categories, MOST_UNITS)) if unit[0] == "c" else STEPS)
        ]


def donors(count: int) -> Tensor:
    """(count,): for each problem, a random other one. Neighbours would not do: generated problems come in rounds."""
    order = torch.randperm(count, generator=torch.Generator().manual_seed(0))
    return order.roll(1)[order.argsort()]


@torch.no_grad()
def attention_table(matcher: Matcher, tokens: Tokens, sentences: list[str], encoder: Encoder) -> pd.DataFrame:
    """A row for each token of `sentences`, whose vectors are `tokens`, with each head's weight on it."""
    ids, tokenizer = tokenise(sentences, encoder), load_tokenizer(encoder)
    pieces = [
        (number, piece) for number, text in enumerate(sentences) for piece in tokenizer.convert_ids_to_tokens(ids[text])
    ]
    weights = pd.DataFrame(matcher.attend(tokens)[0].cpu().numpy()).rename(columns=lambda head: f"head {head + 1}")
    return pd.DataFrame(pieces, columns=["sentence", "token"]).join(weights)
