"""Passes through a BERT-like model that leave out what is not needed. Batches have no padding."""

from typing import Any

import torch
from torch import Tensor, nn

BERT_LIKE = ("bert", "roberta", "xlm-roberta", "camembert", "electra")
_HEADS = ("cls", "lm_head", "generator_predictions", "generator_lm_head")  # each family has one or two of these


def one_token_through(block: Any, states: Tensor, own: Tensor) -> Tensor:
    """A block's output at one token of each sentence: (batch, tokens, width) and its (batch, width) -> (batch, width).

    q . (K x) = (K^T q) . x, and a mixture of values V x is V times the mixture. So the other tokens need no projection.
    """
    attention = block.attention.self
    heads = attention.num_attention_heads
    keys, values = (layer.weight.float().unflatten(0, (heads, -1)) for layer in (attention.key, attention.value))
    queries = attention.query(own).float().unflatten(1, (heads, -1))
    sought = torch.einsum("bhd,hdw->bhw", queries / queries.shape[2] ** 0.5, keys)
    mixed = (sought @ states.float().mT).softmax(2) @ states.float()  # the keys' bias is the same for all tokens
    attended = torch.einsum("bhw,hdw->bhd", mixed, values).flatten(1) + attention.value.bias
    return _after_attention(block, attended.to(own.dtype), own)


def masked_states(model: Any, inputs: dict[str, Tensor], places: Tensor) -> Tensor:
    """The last layer's (batch, width) states at the (batch,) `places`. The rows must share their position ids."""
    body, token_ids = model.base_model, inputs["input_ids"]
    states = body.embeddings(input_ids=token_ids, position_ids=inputs.get("position_ids"))
    states = getattr(body, "embeddings_project", nn.Identity())(states)
    *earlier, last = body.encoder.layer
    for number, block in enumerate(earlier):
        states = block(states) if number else _first_block(block, states, token_ids)
    return one_token_through(last, states, states[torch.arange(len(states), device=states.device), places])


def logits_of(model: Any, states: Tensor) -> Tensor:
    """(tokens, width) -> (tokens, vocabulary), by the masked language model's head."""
    for name in _HEADS:
        states = getattr(model, name, nn.Identity())(states)
    return states


def _first_block(block: Any, states: Tensor, token_ids: Tensor) -> Tensor:
    """The copies of a sentence differ only in their masks, so each token in each place is projected only once."""
    attention, length = block.attention.self, token_ids.shape[1]
    kinds, kind_of = (token_ids * length + torch.arange(length, device=states.device)).unique(return_inverse=True)
    distinct = states.new_empty(len(kinds), states.shape[2]).index_put_((kind_of,), states)
    projected = (
        layer(distinct)[kind_of].unflatten(2, (attention.num_attention_heads, -1)).transpose(1, 2)
        for layer in (attention.query, attention.key, attention.value)
    )
    attended = nn.functional.scaled_dot_product_attention(*projected).transpose(1, 2).flatten(2)
    return _after_attention(block, attended, states)


def _after_attention(block: Any, attended: Tensor, states: Tensor) -> Tensor:
    states = block.attention.output(attended, states)
    return block.output(block.intermediate(states), states)
