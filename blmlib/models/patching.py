"""A masked language model whose hidden states can be read at any layer, changed, and sent on."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn

from blmlib.errors import InputError
from blmlib.models import heads
from blmlib.models.bert_blocks import BERT_LIKE
from blmlib.models.encoders import Encoder

_BLOCKS = "encoder.layer"


def require_patchable(encoder: Encoder) -> None:
    """No weights are loaded."""
    if encoder.family not in BERT_LIKE or encoder.is_causal:
        raise InputError(f"The causal test needs a masked language model of BERT's design, and {encoder.name} is none.")


class PatchedModel:
    """It scores only the tokens `words`. Layer 0 is the input embeddings, and layer n what block n + 1 receives."""

    def __init__(self, encoder: Encoder, words: Collection[int], device: torch.device) -> None:
        require_patchable(encoder)
        self.model, self.words, self.device = heads.require_head(encoder), sorted(words), device
        # The whole vocabulary would cost more than the layers do.
        whole = self.model.get_output_embeddings()
        few = nn.Linear(whole.in_features, len(self.words))
        few.load_state_dict({name: values[self.words] for name, values in whole.state_dict().items()})
        self.model.set_output_embeddings(few)
        self.model.to(device)
        self.blocks = self.model.base_model.get_submodule(_BLOCKS)

    @torch.no_grad()
    def states(self, ids: Sequence[int]) -> Tensor:
        """(layers, tokens, width): what each block receives for one sentence, and then what the last gives."""
        received: list[Tensor] = []
        with ExitStack() as hooks:
            for block in self.blocks:
                hooks.enter_context(block.register_forward_pre_hook(lambda _, given: received.append(given[0][0])))
            last = self.model.base_model(input_ids=torch.tensor([ids], device=self.device)).last_hidden_state
        return torch.stack([*received, last[0]])

    @torch.no_grad()
    def logits(self, ids: Sequence[int], layer: int, states: Tensor, place: int, words: Sequence[int]) -> Tensor:
        """(batch, words) at `place`, when the sentence has each of `states` (batch, tokens, width) at `layer`."""

        def replace(_: nn.Module, given: tuple[Any, ...]) -> tuple[Any, ...]:
            return states, *given[1:]

        self.model.base_model.set_submodule(_BLOCKS, self.blocks[layer:])  # the earlier blocks' work would be lost
        try:
            with self.blocks[layer].register_forward_pre_hook(replace):
                logits = self.model(input_ids=torch.tensor([ids] * len(states), device=self.device)).logits
        finally:
            self.model.base_model.set_submodule(_BLOCKS, self.blocks)
        return logits[:, place, [self.words.index(word) for word in words]]
