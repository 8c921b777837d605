"""One pass of a frozen model over a batch of equal-length sentences, reduced to sentence vectors."""

from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from typing import Any

import torch
from torch import Tensor, nn

from blmlib.models.bert_blocks import BERT_LIKE as BERT_LIKE
from blmlib.models.bert_blocks import one_token_through
from blmlib.models.devices import quicken

POOLINGS = ("cls", "mean", "last", "tokens")
View = tuple[int, str]  # a layer (0 is the input embeddings) and a pooling

# Families in which hidden state n is exactly what block n receives. Any other model runs to its end.
_BLOCKS = {
    **dict.fromkeys(BERT_LIKE, "encoder.layer"),
    **dict.fromkeys(("gpt2", "gpt_neo", "gptj", "bloom", "falcon"), "h"),
    **dict.fromkeys(("llama", "mistral", "mixtral", "qwen2", "qwen3", "gemma2", "gemma3_text"), "layers"),
    **dict.fromkeys(("gpt_neox", "phi", "phi3", "olmo2", "modernbert"), "layers"),
    "distilbert": "transformer.layer",
    "opt": "decoder.layers",
}


class _StopForwardPass(Exception):
    """Leaves the forward pass once the deepest layer asked for is known."""


def pool(states: Tensor, pooling: str) -> Tensor:
    """(batch, tokens, width) with no padding -> (batch, width). The mean includes special tokens.

    The pooling `tokens` keeps every token's vector.
    """
    states = states.float()
    if pooling == "tokens":
        return states
    return states.mean(1) if pooling == "mean" else states[:, 0 if pooling == "cls" else -1].clone()


class Pooler:
    """Computes the given views of a batch, and runs no layer past the deepest one. It modifies the model it is given.

    `inputs_for` makes the model's arguments from token ids, where those are not the plain ones.
    """

    def __init__(
        self, model: Any, views: Collection[View], inputs_for: Callable[[Tensor], dict[str, Tensor]] | None = None
    ) -> None:
        self.inputs_for = inputs_for or (lambda ids: {"input_ids": ids, "attention_mask": torch.ones_like(ids)})
        self.model = model.get_encoder() if getattr(model.config, "is_encoder_decoder", False) else model
        self.views = views
        model.config.get_text_config().use_cache = False
        family = model.config.model_type
        self.blocks = model.get_submodule(_BLOCKS[family]) if family in _BLOCKS else None
        self.deepest = max(layer for layer, _ in views)
        self.first_token_only = (
            family in BERT_LIKE
            and not getattr(model.config, "is_decoder", False)
            and self.deepest > 0
            and all(pooling == "cls" for layer, pooling in views if layer == self.deepest)
        )
        quicken(model)

    def drop_unused_layers(self) -> None:
        """Let go of the weights past the deepest view, so that they need never reach a GPU."""
        for block in self.blocks[self.deepest :] if self.blocks is not None else ():
            for name in dict(block.named_children()):
                delattr(block, name)

    @torch.no_grad()
    def __call__(self, token_ids: Tensor) -> dict[View, Tensor]:
        """(batch, tokens) -> a float32 (batch, width) tensor on the CPU for each view."""
        inputs = self.inputs_for(token_ids)
        if self.blocks is None:
            states = self.all_states(token_ids)
        elif self.first_token_only:
            states = self._states_up_to(self.deepest - 1, inputs)
            states.append(one_token_through(self.blocks[self.deepest - 1], states[-1], states[-1][:, 0])[:, None])
        else:
            states = self._states_up_to(self.deepest, inputs)
        return {(layer, pooling): pool(states[layer], pooling).cpu() for layer, pooling in self.views}

    def all_states(self, token_ids: Tensor) -> list[Tensor]:
        """(batch, tokens) -> what each layer receives, and then the model's output, each as (batch, tokens, width)."""
        received: list[Tensor] = []

        def keep_input(_: nn.Module, arguments: tuple[Any, ...]) -> None:
            received.extend(each.clone() for each in arguments[:1] if isinstance(each, Tensor))

        with ExitStack() as hooks:
            for blocks in self.model.children():
                if isinstance(blocks, nn.ModuleList) and blocks:
                    hooks.enter_context(blocks[0].register_forward_pre_hook(keep_input))
            states = list(self.model(**self.inputs_for(token_ids), output_hidden_states=True).hidden_states)
        if received and not torch.equal(states[0], received[0]) and self._is_looked_up(received[0], token_ids):
            # Mamba and RWKV leave out the embeddings, and list their last layer both before and after its norm.
            states = [received[0], *states[:-2], states[-1]]
        if getattr(self.model.config, "attention_type", None) == "block_sparse":  # it pads to whole blocks
            states = [each[:, : token_ids.shape[1]] for each in states]
        return states

    def _is_looked_up(self, states: Tensor, token_ids: Tensor) -> bool:
        return torch.equal(states, self.model.get_input_embeddings()(token_ids))

    def _states_up_to(self, layer: int, inputs: dict[str, Tensor]) -> list[Tensor]:
        assert self.blocks is not None
        states: list[Any] = []
        wanted = {layer, *(each for each, _ in self.views)}

        def keep_input(_: nn.Module, arguments: tuple[Any, ...], named: dict[str, Any]) -> None:
            received = arguments[0] if arguments else named["hidden_states"]
            states.append(received if len(states) in wanted else None)
            if len(states) > layer:
                raise _StopForwardPass

        hooks = [block.register_forward_pre_hook(keep_input, with_kwargs=True) for block in self.blocks]
        try:
            with suppress(_StopForwardPass):
                last = self.model(**inputs).last_hidden_state
                states.append(last)
        finally:
            for hook in hooks:
                hook.remove()
        return states
