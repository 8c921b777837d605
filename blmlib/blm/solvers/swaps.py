"""The causal test: give a sentence another's value along one direction, and see which verb the encoder then prefers."""

from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from blmlib.blm.sets.verb_gaps import SUBJECT, GapPair
from blmlib.blm.solvers.rule_reader import RuleReader
from blmlib.blm.solvers.variables import Meaning
from blmlib.models.patching import PatchedModel
from blmlib.models.randomness import normal_like
from blmlib.models.tokens import Tokens
from blmlib.progress import progress_bar

READ, MEANS = "read", "means"  # the two kinds of direction
NOTHING, RANDOM, EVERYTHING = "nothing", "random", "everything"
Directions = dict[tuple[str, str], Tensor]  # by kind and factor, each as (layers, width)


def swapped(states: Tensor, donors: Tensor, direction: Tensor) -> Tensor:
    """h + u uᵀ (h' - h), where u is `direction` (width,) at length 1. The states are (tokens, width)."""
    unit = nn.functional.normalize(direction, dim=0)
    return states + ((donors - states) @ unit)[:, None] * unit


def counterparts(ids: Sequence[int], donor: Sequence[int]) -> list[int]:
    """For each token, its place in the donor. Tokens that differ are spread between those that match."""
    blocks = SequenceMatcher(None, ids, donor, autojunk=False).get_matching_blocks()
    anchors = [(block.a + step, block.b + step) for block in blocks for step in range(block.size)]
    places, theirs = zip(*anchors, strict=True)
    return np.interp(range(len(ids)), places, theirs).round().astype(int).tolist()


@torch.no_grad()
def directions_of(
    solver: RuleReader, meanings: Sequence[Meaning], model: PatchedModel, tokens: Tokens, ids: Sequence[Sequence[int]]
) -> Directions:
    """Two directions from singular to plural, for each variable that is the number of a noun.

    `READ` is the variable's own weights, the same at each layer. `MEANS` is found anew at each layer: the difference
    between the sentences that the variable calls plural and singular, in the tokens that it attends to. `tokens` and
    `ids` are those of some training sentences.
    """
    pooled = solver.pool(tokens)[None]
    codes = solver.probabilities(pooled, pooled)[0][0, :, solver.kept].argmax(-1)
    attention = solver.attend(tokens)[0][:, solver.kept].split(tokens.lengths.tolist())
    attended = torch.stack([weights.T @ model.states(each) for weights, each in zip(attention, ids, strict=True)])
    found = {}
    for variable, ((factor, values), weights) in enumerate(zip(meanings, solver.directions(), strict=True)):
        if factor and factor != "verb_number" and {"sg", "pl"} <= set(values):
            singular, plural = values.index("sg"), values.index("pl")
            means = [attended[codes[:, variable] == value, :, variable].mean(0) for value in (singular, plural)]
            found[READ, factor] = (weights[plural] - weights[singular]).expand_as(means[0])
            found[MEANS, factor] = means[1] - means[0]
    return found


def swap_table(model: PatchedModel, pairs: Sequence[GapPair], directions: Directions) -> pd.DataFrame:
    """A row for each pair, layer and swap. `margin` is the logit of the donor's verb less that of the sentence's own.

    The random direction is no swap, which would hardly move a token. It moves each token as far as the larger of the
    subject's two swaps does.
    """
    rows = []
    with progress_bar("Swapping directions", len(pairs), " pairs") as bar:
        for item, (group, own, donor) in enumerate(pairs):
            ours, theirs = model.states(own.ids), model.states(donor.ids)[:, counterparts(own.ids, donor.ids)]
            for layer, (states, donors) in enumerate(zip(ours, theirs, strict=True)):
                changed = {name: swapped(states, donors, each[layer]) for name, each in directions.items()}
                moves = [(each - states).norm(dim=1) for (_, factor), each in changed.items() if factor == SUBJECT]
                if moves:
                    unit = nn.functional.normalize(normal_like(states[0]), dim=0)
                    changed["", RANDOM] = states + torch.stack(moves).amax(0)[:, None] * unit
                changed |= {("", EVERYTHING): donors} | ({} if layer else {("", NOTHING): states})
                words = own.disagrees, own.agrees
                logits = model.logits(own.ids, layer, torch.stack([*changed.values()]), own.place, words)
                for (kind, what), margin in zip(changed, (logits[:, 0] - logits[:, 1]).tolist(), strict=True):
                    rows.append((item, group, layer, kind, what, round(margin, 2)))
            bar.update()
    return pd.DataFrame(rows, columns=["item", "group", "layer", "kind", "swapped", "margin"])
