"""Log-probabilities of tokens, with few logits in memory at a time. A vocabulary may have 150,000 entries or more."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from blmlib.models import bert_blocks
from blmlib.models.bert_blocks import BERT_LIKE
from blmlib.models.trials import TRIAL_TOKENS

LOGITS_AT_ONCE = {"cpu": 2**25, "gpu": 2**28}  # 128 MiB and 1 GiB


def causal_scores(model: nn.Module, inputs: dict[str, Tensor], following: Tensor, in_chunks: bool = False) -> Tensor:
    """log p(w_t | w_<t) for the (batch, tokens) that follow the inputs."""
    if not in_chunks or following.numel() <= rows_at_once(model, following.device):
        return _of_words(model(**inputs).logits.flatten(0, 1), following.flatten()).view_as(following)
    chunks = logits_at(model, inputs, torch.ones_like(following, dtype=torch.bool))
    return _of_chunks(chunks, following.flatten()).view_as(following)


def masked_scores(
    model: Any, inputs: dict[str, Tensor], scored: Tensor, mask: int, budget: int, word_ids: Tensor | None = None
) -> Tensor:
    """log p(w_t | all the others) where `scored` is true and 0 elsewhere, as (batch, tokens).

    Each scored token gets a copy of its sentence, and about `budget` tokens go through the model at once. With the
    (batch, tokens) `word_ids`, the later tokens of its word are masked along with it.
    """
    scores = torch.zeros_like(scored, dtype=torch.float32)
    is_plain_bert = model.config.model_type in BERT_LIKE and _rows_are_alike(inputs)
    copies_at_once = min(budget // scored.shape[1], rows_at_once(model, scored.device))
    for some in scored.nonzero().split(max(1, copies_at_once)):
        rows, places = some.T
        copies = {name: values[rows] for name, values in inputs.items()}
        hidden = nn.functional.one_hot(places, scored.shape[1]).bool()
        words = inputs["input_ids"][rows, places]
        masked = hidden
        if word_ids is not None:
            masked = hidden.cumsum(1).bool() & (word_ids[rows] == word_ids[rows, places, None])
        copies["input_ids"] = copies["input_ids"].masked_fill(masked, mask)
        if is_plain_bert:
            scores[rows, places] = _bert_scores(model, copies, places, words)
        else:
            scores[rows, places] = _of_chunks(logits_at(model, copies, hidden), words)
    return scores


def logits_at(model: Any, inputs: dict[str, Tensor], chosen: Tensor, rows: int | None = None) -> Iterator[Tensor]:
    """(batch, tokens) inputs and a mask of that shape -> the chosen tokens' (rows, vocabulary) logits, in chunks.

    The model runs once, and only the first chunk of its states reaches the projection. Each other chunk is slipped
    into a pass over a few tokens, so that whatever the family does to its logits is done to all.
    """
    rows, projection = rows or rows_at_once(model, chosen.device), model.get_output_embeddings()
    chunks: list[Tensor] = []
    given = 0

    def give_a_chunk(_: nn.Module, arguments: tuple[Tensor, ...]) -> tuple[Tensor]:
        nonlocal given
        if not chunks:
            chunks.extend(arguments[0][chosen].split(rows))
        given += 1
        return (chunks[given - 1][None],)

    with (projection or nn.Identity()).register_forward_pre_hook(give_a_chunk):
        logits = model(**inputs).logits
        if not chunks:  # some models project without calling the module
            yield from logits[chosen].split(rows)
            return
        yield logits[0]
        del logits
        few = {name: values[:1, :TRIAL_TOKENS] for name, values in inputs.items() if values.ndim == 2}
        while given < len(chunks):
            yield model(**few).logits[0]


@contextmanager
def only_at(model: Any, chosen: Tensor) -> Iterator[None]:
    """Make a BERT-like model output only the `chosen` tokens, as (1, chosen, ...), from its last attention onwards."""
    after_attention = model.base_model.encoder.layer[-1].attention.output
    with after_attention.register_forward_pre_hook(lambda _, states: tuple(each[chosen][None] for each in states)):
        yield


def _bert_scores(model: Any, copies: dict[str, Tensor], places: Tensor, words: Tensor) -> Tensor:
    """The sentences of a minimal pair give the same copy where they differ. It is computed once."""
    distinct, copy_of = torch.cat([copies["input_ids"], places[:, None]], 1).unique(dim=0, return_inverse=True)
    inputs = {name: values[: len(distinct)] for name, values in copies.items()} | {"input_ids": distinct[:, :-1]}
    logits = bert_blocks.logits_of(model, bert_blocks.masked_states(model, inputs, distinct[:, -1]))
    return logits.float().log_softmax(1)[copy_of, words]


def _rows_are_alike(inputs: dict[str, Tensor]) -> bool:
    """Whether the rows differ in nothing but their tokens, and have no padding."""
    if set(inputs) - {"input_ids", "attention_mask", "position_ids"}:
        return False
    positions = inputs.get("position_ids", torch.zeros(1))
    return bool(inputs.get("attention_mask", torch.ones(1)).all()) and bool((positions == positions[0]).all())


def rows_at_once(model: Any, device: torch.device) -> int:
    """How many tokens' logits may be in memory together."""
    vocabulary = model.config.get_text_config().vocab_size
    return max(1, LOGITS_AT_ONCE["cpu" if device.type == "cpu" else "gpu"] // vocabulary)


def _of_chunks(chunks: Iterator[Tensor], words: Tensor) -> Tensor:
    found, done = [], 0
    for logits in chunks:
        found.append(_of_words(logits, words[done : done + len(logits)]))
        done += len(logits)
        del logits  # before the next is made
    return torch.cat(found)


def _of_words(logits: Tensor, words: Tensor) -> Tensor:
    return logits.float().log_softmax(1).gather(1, words[:, None])[:, 0]
