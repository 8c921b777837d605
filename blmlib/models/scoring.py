"""How likely a language model finds a sentence, or a word in its sentence."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch

from blmlib.data.storage import digest
from blmlib.errors import InputError, shorten
from blmlib.models import corrections, encoders, heads
from blmlib.models.batching import batch_tokens, checked_sentences, equal_length_batches, shared_tokenizer
from blmlib.models.bert_blocks import BERT_LIKE
from blmlib.models.devices import full_precision, pick_device
from blmlib.models.encoders import Encoder
from blmlib.models.logits import causal_scores as causal_scores
from blmlib.models.logits import logits_at
from blmlib.models.logits import masked_scores as masked_scores
from blmlib.models.logits import only_at as only_at
from blmlib.models.memory import in_fitting_batches
from blmlib.models.positions import UNSHIFTED, Shift
from blmlib.models.precision import precision_mark
from blmlib.models.threads import side_by_side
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
    opening: str | None = "auto",
    within_word: bool = False,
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
    :param opening: The token before a causal model's sentence. `auto` is its beginning-of-text token, or else its
        end-of-text token. Give `bos`, `eos`, a token such as `<|endoftext|>`, or `none` to leave the first unscored.
    :param within_word: Whether a masked model also loses the later tokens of the word that it is predicting, as in
        Kauf and Ivanova (2023). Otherwise the pieces of a rare word give one another away.

    >>> import blmlib
    >>> good, bad = blmlib.score_sentences(["The keys are here.", "The keys is here."], "openai-community/gpt2")
    >>> print(good > bad)
    True
    """
    model = encoders.find_encoder(encoder)
    texts, step = checked_sentences(sentences), Shift.of(model, shift, pin_first)
    totals, counts = totals_and_counts(texts, model, step, device, precision, opening, within_word)
    return totals / counts if mean else totals


def totals_and_counts(
    sentences: Sequence[str],
    encoder: Encoder,
    shift: Shift,
    device: str = "auto",
    precision: str = "float32",
    opening: str | None = "auto",
    within_word: bool = False,
) -> np.ndarray:
    """(2, sentences): each sentence's summed log-probability, and how many tokens were scored."""

    def compute(missing: list[str]) -> Iterator[tuple[list[str], np.ndarray]]:
        encoded, mask = encode_for_scoring(missing, encoder, shift, opening)
        words = word_numbers(missing, encoder) if within_word else None
        for batch, found in scores_by_place(encoded, mask, encoder, shift, device, precision, words):
            yield batch, np.stack([found.sum(1), [len(encoded[text].scored) for text in batch]], 1)

    marks: list[Any] = [corrections.MARK] if corrections.changes_scores(encoder) else []
    marks += precision_mark(precision) + scoring_marks(encoder, opening, within_word)
    if not sentences:
        return np.empty((2, 0))
    key = digest(["sentence scores", METHOD, encoder.revision, shift.by, shift.pin_first, *marks])[:32]
    return remembered(key, sentences, compute, "Scoring").T.astype(float)


def scoring_marks(encoder: Encoder, opening: str | None, within_word: bool) -> list[Any]:
    """What a cache's key holds for these two choices. One that does not suit the model is refused."""
    if within_word and encoder.is_causal:
        raise InputError(f"Parameter within_word: it applies to masked models, and {encoder.name} is a causal one.")
    if opening != "auto" and not encoder.is_causal:
        raise InputError(f"Parameter opening: it applies to causal models, and {encoder.name} is none.")
    if opening != "auto":
        return ["opening", heads.opening_ids(encoder, opening)]
    return ["within word"] if within_word else []


def scores_by_place(
    encoded: Mapping[str, Encoded],
    mask: int | None,
    encoder: Encoder,
    shift: Shift,
    device: str,
    precision: str,
    word_ids: Mapping[str, list[int]] | None = None,
) -> Iterator[tuple[list[str], np.ndarray]]:
    """Batches of texts with their tokens' (batch, tokens) log-probabilities. A causal model's lack the first token."""
    target, tokens = pick_device(device), {text: each.ids for text, each in encoded.items()}
    budget = batch_tokens(target)
    model, in_chunks = heads.tried_for_scoring(encoder, tokens.values(), target, precision)

    @torch.no_grad()
    def scores(batch: list[str]) -> np.ndarray:
        token_ids = torch.tensor([tokens[text] for text in batch])
        scored = torch.zeros_like(token_ids, dtype=torch.bool)
        for row, text in enumerate(batch):
            scored[row, encoded[text].scored] = True
        token_ids, scored = token_ids.to(target), scored.to(target)
        if mask is None:
            found = causal_scores(model, shift.inputs(encoder, token_ids[:, :-1]), token_ids[:, 1:], in_chunks)
        else:
            words = torch.tensor([word_ids[text] for text in batch]).to(target) if word_ids else None
            found = masked_scores(model, shift.inputs(encoder, token_ids), scored, mask, 2 * budget, words)
        return found.cpu().numpy()

    if mask is None:
        return in_fitting_batches(equal_length_batches(tokens, budget // 2), scores)
    # A sentence goes through a masked model once for each token. A range stands in for that many tokens.
    batches = equal_length_batches({text: range(len(ids) ** 2) for text, ids in tokens.items()}, budget)
    if target.type == "cpu" and encoder.family in BERT_LIKE:  # their pass needs no hook, and so is safe in threads
        return chain.from_iterable(side_by_side(lambda one: [*in_fitting_batches([one], scores)], [*batches]))
    return in_fitting_batches(batches, scores)


def encode_for_scoring(
    sentences: Sequence[str], encoder: Encoder, shift: Shift, opening: str | None = "auto"
) -> tuple[dict[str, Encoded], int | None]:
    """Each sentence's tokens, and the mask's id if the model is a masked one. No weights are loaded."""
    tokenizer, causal = shared_tokenizer(encoder), encoder.is_causal
    if not causal and (tokenizer.mask_token_id is None or encoder.config.get("is_encoder_decoder")):
        raise InputError(f"{encoder.name} is neither a masked nor a causal language model, and scores no sentences.")
    encoder.require_class("CAUSAL_LM" if causal else "MASKED_LM", "score sentences as a language model")
    first = heads.opening_ids(encoder, opening) if causal else []
    if causal and not first and shift.pin_first:
        raise InputError(
            "With opening=none there is no opening token to pin, and a word would be torn off its sentence."
        )
    found, encoded = tokenised(sentences, encoder, return_special_tokens_mask=True), {}
    for sentence, ids, special in zip(sentences, found["input_ids"], found["special_tokens_mask"], strict=True):
        scored = [place for place, added in enumerate(special, len(first)) if not added and (place or not causal)]
        if not scored:
            raise InputError(f"The sentence {shorten(sentence)} has no tokens for {encoder.name} to score.")
        encoder.require_tokens(sentence, ids)
        encoded[sentence] = Encoded(first + ids, scored)
    limit = encoders.token_limit(encoder, tokenizer)
    shift.require_room({sentence: each.ids for sentence, each in encoded.items()}, limit, encoder)
    return encoded, None if causal else tokenizer.mask_token_id


def tokenised(sentences: Sequence[str], encoder: Encoder, **options: Any) -> Any:
    """The tokenizer's output, with the special tokens of a masked model. One that is in the text is read as text."""
    for sentence in sentences:
        as_utf8(sentence)
    plainly = {"add_special_tokens": not encoder.is_causal, "split_special_tokens": True, "verbose": False}
    return shared_tokenizer(encoder)(list(sentences), **plainly, **options)


def require_offsets(encoder: Encoder) -> None:
    """Refuse a tokenizer that cannot say which word a token belongs to."""
    if not shared_tokenizer(encoder).is_fast:
        raise InputError(f"The tokenizer of {encoder.name} does not say where in the text its tokens are.")


def word_numbers(sentences: Sequence[str], encoder: Encoder) -> dict[str, list[int]]:
    """For each token of a masked model's sentence, its word as the tokenizer counts them. A special token has -1."""
    require_offsets(encoder)
    found = tokenised(sentences, encoder)
    return {
        sentence: [-1 if word is None else word for word in found.word_ids(row)]
        for row, sentence in enumerate(sentences)
    }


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
    model, _ = heads.tried_for_scoring(encoder, masked.values(), target, precision)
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
