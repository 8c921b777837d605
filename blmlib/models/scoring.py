"""How likely a language model finds a sentence, or a word in its sentence."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from blmlib.data.storage import digest
from blmlib.errors import InputError, shorten
from blmlib.models import corrections, encoders
from blmlib.models.batching import BATCH_TOKENS, checked_sentences, equal_length_batches
from blmlib.models.devices import full_precision, pick_device, quicken
from blmlib.models.encoders import Encoder
from blmlib.models.pooling import BERT_LIKE
from blmlib.models.positions import UNSHIFTED, Shift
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

    >>> import blmlib
    >>> good, bad = blmlib.score_sentences(["The keys are here.", "The keys is here."], "openai-community/gpt2")
    >>> print(good > bad)
    True
    """
    model = encoders.find_encoder(encoder)
    totals, counts = totals_and_counts(checked_sentences(sentences), model, Shift.of(model, shift, pin_first), device)
    return totals / counts if mean else totals


def totals_and_counts(sentences: Sequence[str], encoder: Encoder, shift: Shift, device: str = "auto") -> np.ndarray:
    """(2, sentences): each sentence's summed log-probability, and how many tokens were scored."""

    @torch.no_grad()
    def compute(missing: list[str]) -> Iterator[tuple[list[str], np.ndarray]]:
        encoded, mask = encode_for_scoring(missing, encoder, shift)
        target = pick_device(device)
        budget = BATCH_TOKENS[target.type]
        model = _language_model(encoder, mask is None, [each.ids for each in encoded.values()], target)
        for batch in equal_length_batches({text: each.ids for text, each in encoded.items()}, budget // 2):
            token_ids = torch.tensor([encoded[text].ids for text in batch], device=target)
            scored = torch.zeros_like(token_ids, dtype=torch.bool)
            for row, text in enumerate(batch):
                scored[row, encoded[text].scored] = True
            if mask is None:
                found = causal_scores(model, shift.inputs(encoder, token_ids[:, :-1]), token_ids[:, 1:])
            else:
                found = masked_scores(model, shift.inputs(encoder, token_ids), scored, mask, 2 * budget)
            yield batch, torch.stack([found.sum(1), scored.sum(1)], 1).cpu().numpy()

    if not sentences:
        return np.empty((2, 0))
    corrected = [corrections.MARK] if corrections.changes_scores(encoder) else []
    key = digest(["sentence scores", METHOD, encoder.revision, shift.by, shift.pin_first, *corrected])[:32]
    return remembered(key, sentences, compute, "Scoring").T.astype(float)


def causal_scores(model: nn.Module, inputs: dict[str, Tensor], following: Tensor) -> Tensor:
    """log p(w_t | w_<t) for the (batch, tokens) that follow the inputs."""
    return model(**inputs).logits.log_softmax(-1).take_along_dim(following[..., None], -1)[..., 0]


def masked_scores(model: Any, inputs: dict[str, Tensor], scored: Tensor, mask: int, budget: int) -> Tensor:
    """log p(w_t | all the others) where `scored` is true and 0 elsewhere, as (batch, tokens).

    Each scored token gets a copy of its sentence, and about `budget` tokens go through the model at once.
    """
    scores = torch.zeros_like(scored, dtype=torch.float32)
    project = _bert_logits_at if model.config.model_type in BERT_LIKE else _logits_at
    for some in scored.nonzero().split(max(1, budget // scored.shape[1])):
        rows, places = some.T
        copies = {name: values[rows] for name, values in inputs.items()}
        hidden = nn.functional.one_hot(places, scored.shape[1]).bool()
        words = copies["input_ids"][hidden]
        copies["input_ids"] = copies["input_ids"].masked_fill(hidden, mask)
        scores[rows, places] = -nn.functional.cross_entropy(project(model, copies, hidden), words, reduction="none")
    return scores


def encode_for_scoring(
    sentences: Sequence[str], encoder: Encoder, shift: Shift
) -> tuple[dict[str, Encoded], int | None]:
    """Each sentence's tokens, and the mask's id if the model is a masked one. No weights are loaded."""
    tokenizer, causal = encoders.load_tokenizer(encoder), encoder.is_causal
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


def _language_model(encoder: Encoder, causal: bool, tokens: Iterable[list[int]], device: torch.device) -> Any:
    """The loaded model, once a trial on some of the `tokens` has shown that our way of scoring suits it."""
    model = encoders.load_model(encoder, "AutoModelForCausalLM" if causal else "AutoModelForMaskedLM").to(device)
    model.config.use_cache = model.config.get_text_config().use_cache = False
    quicken(model)
    if not causal and encoder.family in (*BERT_LIKE, "distilbert"):
        return model

    def logits(token_ids: Tensor) -> Tensor:
        return model(**UNSHIFTED.inputs(encoder, token_ids)).logits.log_softmax(-1)

    batch = trial_batch(tokens, device)
    with trying(encoder.name, "score sentences"):
        require_independent_rows(logits, batch)
        whole = logits(batch)
        if causal and not agree(whole[:, :1], logits(batch[:, :1])):
            raise ValueError("it is saved as a causal model, and yet a token sees those after it.")
        if not causal:
            inputs, chosen = UNSHIFTED.inputs(encoder, batch), batch == batch[0, -1]
            if not agree(_logits_at(model, inputs, chosen).log_softmax(-1), whole[chosen]):
                raise ValueError("its predictions for single tokens are not those of a whole pass.")
    return model


@torch.no_grad()
@full_precision()
def masked_span_scores(
    spans: Sequence[tuple[str, int, int]], model_name: str | Encoder, device: str = "auto"
) -> np.ndarray:
    """The log-probability of the characters `start:stop` of each `(sentence, start, stop)`, as (spans,).

    All the span's tokens are masked at once and their log-probabilities are summed. Spans that leave the same
    masked sentence share one pass.
    """
    for sentence, _, _ in spans:
        as_utf8(sentence)
    encoder = model_name if isinstance(model_name, Encoder) else encoders.find_encoder(model_name)
    tokenizer = encoders.load_tokenizer(encoder)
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
    model = _language_model(encoder, False, masked.values(), target)
    scores = np.empty(len(spans))
    with progress_bar("Scoring words", len(masked), " sentences") as bar:
        for batch in equal_length_batches(masked, budget=512):
            token_ids = torch.tensor([masked[key] for key in batch], device=target)
            logits = _logits_at(model, UNSHIFTED.inputs(encoder, token_ids), token_ids == mask)
            log_probabilities = logits.log_softmax(-1).cpu()
            for key, rows in zip(batch, log_probabilities.split((token_ids == mask).sum(1).tolist()), strict=True):
                for index, filler in fillers[key]:
                    scores[index] = rows[range(len(filler)), filler].sum().item()
            bar.update(len(batch))
    return scores


@contextmanager
def only_at(model: Any, chosen: Tensor) -> Iterator[None]:
    """Make a BERT-like model output only the `chosen` tokens, as (1, chosen, ...), from its last attention onwards."""
    after_attention = model.base_model.encoder.layer[-1].attention.output
    with after_attention.register_forward_pre_hook(lambda _, states: tuple(each[chosen][None] for each in states)):
        yield


def _bert_logits_at(model: Any, inputs: dict[str, Tensor], chosen: Tensor) -> Tensor:
    with only_at(model, chosen):
        return model(**inputs).logits[0]


def _logits_at(model: nn.Module, inputs: dict[str, Tensor], chosen: Tensor) -> Tensor:
    """(batch, tokens) inputs and a mask of the same shape -> (chosen, vocabulary), projecting only those tokens."""
    projection = model.get_output_embeddings()  # type: ignore[operator]
    if projection is None:
        return model(**inputs).logits[chosen]
    with projection.register_forward_pre_hook(lambda _, states: (states[0][chosen],)):
        logits = model(**inputs).logits
    return logits if logits.dim() == 2 else logits[chosen]  # some models project without calling the module
