"""How likely a language model finds a sentence, or a word in its sentence."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from blmlib.data.storage import digest
from blmlib.errors import InputError, shorten
from blmlib.models import corrections, encoders
from blmlib.models.batching import batch_tokens, checked_sentences, equal_length_batches, shared_tokenizer
from blmlib.models.bert_blocks import BERT_LIKE
from blmlib.models.devices import full_precision, pick_device, quicken
from blmlib.models.encoders import Encoder
from blmlib.models.logits import causal_scores as causal_scores
from blmlib.models.logits import logits_at
from blmlib.models.logits import masked_scores as masked_scores
from blmlib.models.logits import only_at as only_at
from blmlib.models.memory import in_fitting_batches, moved
from blmlib.models.positions import UNSHIFTED, Shift
from blmlib.models.precision import precision_mark, require_precision
from blmlib.models.threads import side_by_side
from blmlib.models.trials import agree, require_independent_rows, trial_batch, trying
from blmlib.models.vector_cache import as_utf8, remembered
from blmlib.progress import progress_bar

METHOD = 1  # raised whenever a fix changes scores, so that stored ones are not used


class Encoded(NamedTuple):
    """A sentence's token ids, and the places of those that are scored: all but the special tokens."""

    ids: list[int]
    scored: list[int]


def score_sentences(
    sentences: Iterable[str],
    encoder: str | os.PathLike[str],
    shift: int = 0,
    pin_first: bool = False,
    *,
    mean: bool = False,
    device: str = "auto",
    precision: str = "float32",
) -> np.ndarray:
    """Each sentence's log-probability in nats, as an array. A higher score means a more probable sentence.

    A causal model predicts each token from those before it, starting from its beginning-of-text token. A masked model
    predicts each with that one token masked, which gives the pseudo-log-likelihood. Scores are kept on disk, and never
    computed twice.

    :param sentences: A list of sentences.
    :param encoder: A causal or a masked language model: a Hugging Face name, `name@revision`, or a folder.
    :param shift: A number to add to every token's position.
    :param pin_first: Whether the first special token keeps its own position in spite of `shift`.
    :param mean: Whether to divide each score by the count of tokens.
    :param device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
    :param precision: `float32`, `bfloat16`, or on a GPU also `float16`. The model is loaded in it.

    >>> import blmlib
    >>> good, bad = blmlib.score_sentences(["The keys are here.", "The keys is here."], "openai-community/gpt2")
    >>> print(good > bad)
    True
    """
    model = encoders.find_encoder(encoder)
    texts, step = checked_sentences(sentences), Shift.of(model, shift, pin_first)
    totals, counts = totals_and_counts(texts, model, step, device, precision)
    return totals / counts if mean else totals


def totals_and_counts(
    sentences: Sequence[str], encoder: Encoder, shift: Shift, device: str = "auto", precision: str = "float32"
) -> np.ndarray:
    """(2, sentences): each sentence's summed log-probability, and how many tokens were scored."""

    def compute(missing: list[str]) -> Iterator[tuple[list[str], np.ndarray]]:
        encoded, mask = encode_for_scoring(missing, encoder, shift)
        target, tokens = pick_device(device), {text: each.ids for text, each in encoded.items()}
        budget = batch_tokens(target)
        model, in_chunks = _language_model(encoder, mask is None, tokens.values(), target, precision)

        @torch.no_grad()
        def totals(batch: list[str]) -> np.ndarray:
            token_ids = torch.tensor([tokens[text] for text in batch])
            scored = torch.zeros_like(token_ids, dtype=torch.bool)
            for row, text in enumerate(batch):
                scored[row, encoded[text].scored] = True
            token_ids, scored = token_ids.to(target), scored.to(target)
            if mask is None:
                found = causal_scores(model, shift.inputs(encoder, token_ids[:, :-1]), token_ids[:, 1:], in_chunks)
            else:
                found = masked_scores(model, shift.inputs(encoder, token_ids), scored, mask, 2 * budget)
            return torch.stack([found.sum(1), scored.sum(1)], 1).cpu().numpy()

        if mask is None:
            return in_fitting_batches(equal_length_batches(tokens, budget // 2), totals)
        # A sentence goes through a masked model once for each token. A range stands in for that many tokens.
        batches = equal_length_batches({text: range(len(ids) ** 2) for text, ids in tokens.items()}, budget)
        if target.type == "cpu" and encoder.family in BERT_LIKE:  # their pass needs no hook, and so is safe in threads
            return chain.from_iterable(side_by_side(lambda one: [*in_fitting_batches([one], totals)], [*batches]))
        return in_fitting_batches(batches, totals)

    marks = [corrections.MARK] if corrections.changes_scores(encoder) else []
    marks += precision_mark(precision)
    if not sentences:
        return np.empty((2, 0))
    key = digest(["sentence scores", METHOD, encoder.revision, shift.by, shift.pin_first, *marks])[:32]
    return remembered(key, sentences, compute, "Scoring").T.astype(float)


def encode_for_scoring(
    sentences: Sequence[str], encoder: Encoder, shift: Shift
) -> tuple[dict[str, Encoded], int | None]:
    """Each sentence's tokens, and the mask's id if the model is a masked one. No weights are loaded."""
    tokenizer, causal = shared_tokenizer(encoder), encoder.is_causal
    if not causal and (tokenizer.mask_token_id is None or encoder.config.get("is_encoder_decoder")):
        raise InputError(f"{encoder.name} is neither a masked nor a causal language model, and scores no sentences.")
    encoder.require_class("CAUSAL_LM" if causal else "MASKED_LM", "score sentences as a language model")
    opening = [_opening_token(encoder, tokenizer)] if causal else []
    options = {"add_special_tokens": not causal, "split_special_tokens": True, "return_special_tokens_mask": True}
    found, encoded = tokenizer(list(sentences), verbose=False, **options), {}
    for sentence, ids, special in zip(sentences, found["input_ids"], found["special_tokens_mask"], strict=True):
        scored = [place for place, added in enumerate(special, len(opening)) if not added]
        if not scored:
            raise InputError(f"The sentence {shorten(sentence)} has no tokens for {encoder.name}.")
        encoder.require_tokens(sentence, ids)
        encoded[sentence] = Encoded(opening + ids, scored)
    limit = encoders.token_limit(encoder, tokenizer)
    shift.require_room({sentence: each.ids for sentence, each in encoded.items()}, limit, encoder)
    return encoded, None if causal else tokenizer.mask_token_id


def _opening_token(encoder: Encoder, tokenizer: Any) -> int:
    # A config may keep its family's default id, which is outside a smaller vocabulary.
    own = encoder.text_config.get("bos_token_id")
    for token in (tokenizer.bos_token_id, own, tokenizer.eos_token_id, tokenizer.cls_token_id):
        if encoder.has_token(token):
            return int(token)
    raise InputError(f"{encoder.name} has no token that begins a text, so a first word cannot be scored.")


def _language_model(
    encoder: Encoder, causal: bool, tokens: Iterable[list[int]], device: torch.device, precision: str
) -> tuple[Any, bool]:
    """The loaded model, and whether its logits can be had in chunks. A trial on some `tokens` shows what suits it."""
    require_precision(precision, device)
    model = encoders.load_model(encoder, "AutoModelForCausalLM" if causal else "AutoModelForMaskedLM", precision)
    model.config.use_cache = model.config.get_text_config().use_cache = False
    quicken(moved(model, device))
    if not causal and encoder.family in (*BERT_LIKE, "distilbert"):
        return model, True

    def logits(token_ids: Tensor) -> Tensor:
        return model(**UNSHIFTED.inputs(encoder, token_ids)).logits.float().log_softmax(-1)

    batch, in_chunks, tolerance = trial_batch(tokens, device), False, 2e-3 if precision == "float32" else 0.1
    with trying(encoder.name, "score sentences"):
        require_independent_rows(logits, batch, tolerance)
        whole = logits(batch)
        if causal and not agree(whole[:, :1], logits(batch[:, :1]), tolerance):
            raise ValueError("it is saved as a causal model, and yet a token sees those after it.")
        chosen = batch == batch[0, -1]
        with suppress(*[Exception] if causal else []):  # a causal model can do without chunks
            chunks = logits_at(model, UNSHIFTED.inputs(encoder, batch), chosen, rows=int(chosen.sum()) // 2 or 1)
            in_chunks = agree(torch.cat([*chunks]).float().log_softmax(-1), whole[chosen], tolerance)
        if not (causal or in_chunks):
            raise ValueError("its predictions for single tokens are not those of a whole pass.")
    return model, in_chunks


@torch.no_grad()
@full_precision()
def masked_span_scores(
    spans: Sequence[tuple[str, int, int]], model_name: str | Encoder, device: str = "auto", precision: str = "float32"
) -> np.ndarray:
    """The log-probability of the characters `start:stop` of each `(sentence, start, stop)`, as (spans,).

    All the span's tokens are masked at once and their log-probabilities are summed. Spans that leave the same
    masked sentence share one pass.
    """
    for sentence, _, _ in spans:
        as_utf8(sentence)
    encoder = model_name if isinstance(model_name, Encoder) else encoders.find_encoder(model_name)
    tokenizer = shared_tokenizer(encoder)
    mask = tokenizer.mask_token_id
    if mask is None:
        raise InputError(f"{encoder.name} is not a masked language model: its tokenizer has no mask token.")
    encoded = tokenizer([sentence for sentence, _, _ in spans], return_offsets_mapping=True, verbose=False)
    limit = encoders.token_limit(encoder, tokenizer)
    masked: dict[str, list[int]] = {}
    fillers: dict[str, list[tuple[int, list[int]]]] = defaultdict(list)
    for index, ((sentence, start, stop), ids, offsets) in enumerate(
        zip(spans, encoded["input_ids"], encoded["offset_mapping"], strict=True)
    ):
        if len(ids) > limit:
            raise encoders.SentenceTooLong(sentence, len(ids), limit, encoder.name)
        encoder.require_tokens(sentence, ids)
        hidden = [place for place, (left, right) in enumerate(offsets) if left < stop and right > start]
        if not hidden or mask in ids:
            raise InputError(f"{encoder.name} cannot mask {sentence[start:stop]!r} in {sentence!r}.")
        tokens = [mask if place in hidden else token for place, token in enumerate(ids)]
        key = str(tokens)
        masked[key] = tokens
        fillers[key].append((index, [ids[place] for place in hidden]))

    target = pick_device(device)
    model, _ = _language_model(encoder, False, masked.values(), target, precision)
    scores = np.empty(len(spans))

    def fill(batch: list[str]) -> None:
        token_ids = torch.tensor([masked[key] for key in batch])
        counts = (token_ids == mask).sum(1).numpy()
        # For each token of each span: the span, which of the batch's gaps it fills, and the token.
        wanted = [
            (index, first + place, token)
            for key, first in zip(batch, counts.cumsum() - counts, strict=True)
            for index, filler in fillers[key]
            for place, token in enumerate(filler)
        ]
        (owners, gaps, words), token_ids = np.array(wanted).T, token_ids.to(target)
        scores[owners], done = 0, 0
        for logits in logits_at(model, UNSHIFTED.inputs(encoder, token_ids), token_ids == mask):
            here = (done <= gaps) & (gaps < done + len(logits))
            found = logits.float().log_softmax(1)[torch.from_numpy(gaps[here] - done), torch.from_numpy(words[here])]
            np.add.at(scores, owners[here], found.cpu().numpy())
            done += len(logits)

    with progress_bar("Scoring words", len(masked), " sentences") as bar:
        for batch, _ in in_fitting_batches(equal_length_batches(masked, batch_tokens(target) // 2), fill):
            bar.update(len(batch))
    return scores
