"""The causal test: give a variable another sentence's value, and see which verb the encoder then prefers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import torch
from torch import Tensor, nn

from blmlib.blm.sets.verb_gaps import SUBJECT, Gap, GapPair
from blmlib.blm.solvers.rule_reader import RuleReader
from blmlib.blm.solvers.variables import Meaning
from blmlib.models.patching import PatchedModel
from blmlib.models.randomness import normal_like
from blmlib.models.tokens import Tokens
from blmlib.progress import progress_bar

READ, MEANS = "read", "means"  # the two kinds of direction
NOTHING, RANDOM, EVERYTHING, DONOR = "nothing", "random", "everything", "donor"


def swapped(states: Tensor, attention: Tensor, gap: Tensor, direction: Tensor | None = None) -> Tensor:
    """Move the tokens (tokens, width) that have `attention` (tokens,) until their weighted mean has closed the `gap`.

    With a `direction` (width,), the gap is closed along it alone.
    """
    if direction is not None:
        unit = nn.functional.normalize(direction, dim=0)
        gap = (gap @ unit) * unit
    return states + torch.outer(attention / attention.square().sum(), gap)


@dataclass(frozen=True)
class CausalTest:
    """`solver` reads `layer` of `model`. `sentences` are the token ids of some training sentences."""

    solver: RuleReader
    meanings: Sequence[Meaning]
    model: PatchedModel
    layer: int
    sentences: Sequence[Sequence[int]]

    @cached_property
    def nouns(self) -> dict[str, int]:
        """The variable for each noun's number. Of two with one name, that is the first."""
        found: dict[str, int] = {}
        for variable, (factor, values) in enumerate(self.meanings):
            if factor and factor != "verb_number" and {"sg", "pl"} <= set(values):
                found.setdefault(factor, variable)
        return found

    @cached_property
    def directions(self) -> dict[tuple[str, str], Tensor]:
        """By kind and factor, the (layers, width) directions from singular to plural.

        `READ` is the variable's own weights, the same at each layer. `MEANS` is found anew at each layer: the
        difference between the sentences that the variable calls plural and singular, in the tokens that it attends to.
        """
        attended, codes = map(torch.stack, zip(*(self._read(ids)[2:] for ids in self.sentences), strict=True))
        found = {}
        for factor, variable in self.nouns.items():
            singular, plural = map(self.meanings[variable].values.index, ("sg", "pl"))
            means = [attended[codes[:, variable] == value, :, variable].mean(0) for value in (singular, plural)]
            weights = self.solver.directions()[variable]
            found[READ, factor] = (weights[plural] - weights[singular]).expand_as(means[0])
            if (difference := means[1] - means[0]).isfinite().all():  # else no sentence had one of the values
                found[MEANS, factor] = difference
        return found

    def table(self, pairs: Sequence[GapPair]) -> pd.DataFrame:
        """A row for each pair, layer and swap. `margin` is the logit of the donor's verb less that of its own."""
        rows = []
        with progress_bar("Swapping directions", len(pairs), " pairs") as bar:
            for item, (group, own, donor) in enumerate(pairs):
                rows += [(item, group, *row) for row in self._margins(own, donor)]
                bar.update()
        return pd.DataFrame(rows, columns=["item", "group", "layer", "kind", "swapped", "margin"])

    def _margins(self, own: Gap, donor: Gap) -> Iterator[tuple[int, str, str, float]]:
        (states, attention, ours, _), (donors, _, theirs, _) = self._read(own.ids), self._read(donor.ids)

        def margins(sentence: Gap, layer: int, changed: Sequence[Tensor]) -> list[float]:
            words = own.disagrees, own.agrees
            logits = self.model.logits(sentence.ids, layer, torch.stack([*changed]), sentence.place, words)
            return [round(margin, 2) for margin in (logits[:, 0] - logits[:, 1]).tolist()]

        last = len(states) - 2
        yield 0, "", NOTHING, margins(own, last, [states[last]])[0]
        yield 0, "", DONOR, margins(donor, last, [donors[last]])[0]
        for layer in range(last + 1) if SUBJECT in self.nouns else ():
            changed = self._swaps(layer, states[layer], attention, theirs[layer] - ours[layer])
            for (kind, what), margin in zip(changed, margins(own, layer, [*changed.values()]), strict=True):
                yield layer, kind, what, margin

    def _swaps(self, layer: int, states: Tensor, attention: Tensor, gaps: Tensor) -> dict[tuple[str, str], Tensor]:
        """A swap along a random direction would hardly move a token, so that goes as far as the swap of everything."""
        changed = {
            (kind, factor): swapped(states, attention[self.nouns[factor]], gaps[self.nouns[factor]], each[layer])
            for (kind, factor), each in self.directions.items()
        }
        weights, gap = attention[self.nouns[SUBJECT]], gaps[self.nouns[SUBJECT]]
        push = gap.norm() * nn.functional.normalize(normal_like(gap), dim=0)
        return changed | {("", RANDOM): swapped(states, weights, push), ("", EVERYTHING): swapped(states, weights, gap)}

    @torch.no_grad()
    def _read(self, ids: Sequence[int]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The states (layers, tokens, width), the attention (variables, tokens), its means, and each variable's value.

        The means are (layers, variables, width). All layers are weighted by the attention at the solver's own.
        """
        states, kept = self.model.states(ids), self.solver.kept
        tokens = Tokens(states[self.layer], states.new_full((1, 1), len(ids), dtype=torch.long))
        attention, pooled = self.solver.attend(tokens)[0][:, kept].T, self.solver.pool(tokens)
        values = self.solver.probabilities(pooled, pooled)[0][0, 0, kept].argmax(-1)
        return states, attention, attention @ states, values
