"""How likely a causal or a sequence-to-sequence model finds a continuation of a text, or a reply in a chat."""

import os
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from blmlib.errors import InputError, shorten
from blmlib.models import encoders, heads
from blmlib.models.batching import shared_tokenizer
from blmlib.models.encoders import Encoder, first_line
from blmlib.models.token_scores import token_scores
from blmlib.models.token_trees import Text
from blmlib.models.vector_cache import as_utf8

# Some templates print today's date, and a score must not depend on the day.
_FIXED_DATE = {"date_string": "1 January 2025", "strftime_now": lambda _: "1 January 2025"}


class PromptTooLong(InputError):
    """A prefix and its continuation have more tokens than the model has positions. They are never cut short."""


def score_continuations(
    prefixes: str | Iterable[str],
    continuations: Iterable[str] | Iterable[Sequence[str]],
    encoder: str | os.PathLike[str],
    *,
    chat: bool = False,
    opening: str | None = "auto",
    mean: bool = False,
    device: str = "auto",
    precision: str = "float32",
) -> np.ndarray:
    """log p(continuation | prefix) in nats, as an array of the shape of `continuations`.

    The two texts are joined as they are, so a continuation usually starts with a space. A causal model reads only once
    whatever several texts share at their start. A sequence-to-sequence model gets the prefix in its encoder, once. No
    end-of-text token is scored. Scores are kept on disk, and never computed twice.

    :param prefixes: A list of texts, or one text for all the continuations.
    :param continuations: A text for each prefix, or for each prefix a list of equally many texts.
    :param encoder: A causal or a sequence-to-sequence language model: a Hugging Face name or a folder.
    :param chat: Whether to put the prefix into the model's chat template as a user's message. The continuation is then
        the start of the reply.
    :param opening: The token before a causal model's prefix. `auto` is whatever its tokenizer adds, which may be
        nothing. The other choices are those of `score_sentences`.
    :param mean: Whether to divide each score by the count of the continuation's tokens.
    :param device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
    :param precision: `float32`, `bfloat16`, or on a GPU also `float16`.

    >>> import blmlib
    >>> blmlib.score_continuations("The keys to the cabinet", [" are", " is"], "openai-community/gpt2").round(1)
    array([-1.1, -4.5])
    """
    asked, shape = _questions(prefixes, continuations)
    continuer = Continuer(encoders.find_encoder(encoder), chat, opening)
    if not chat and continuer.head == "causal":
        _warn_of_joined_words(asked)
    texts = [text for prefix, options in asked for text in continuer.texts([prefix], options)]
    found = token_scores(texts, continuer.encoder, device, precision)
    return np.array([each.mean(dtype=float) if mean else each.sum(dtype=float) for each in found]).reshape(shape)


@dataclass(frozen=True)
class Continuer:
    """Turns prefixes and their continuations into one model's tokens. Making one checks the model and the options."""

    encoder: Encoder
    chat: bool = False
    opening: str | None = "auto"

    def __post_init__(self) -> None:
        name = self.encoder.name
        if self.opening != "auto" and (self.head == "seq2seq" or self.chat):
            cause = "the chat template decides it" if self.chat else f"{name} is a sequence-to-sequence model"
            raise InputError(f"Parameter opening: it does not apply, since {cause}.")
        if self.chat and not has_chat_template(self.encoder):
            raise InputError(f"Parameter chat: {name} has no chat template.")
        _ = self.head, self.opening_ids

    @cached_property
    def head(self) -> str:
        """`causal` or `seq2seq`."""
        return heads.require_writer(self.encoder)

    @cached_property
    def opening_ids(self) -> list[int]:
        """The tokens that are put before a causal model's prefix. A chat template has its own."""
        if self.chat or self.head == "seq2seq":
            return []
        if self.opening != "auto":
            return heads.opening_ids(self.encoder, self.opening)
        found = self._tokenizer("a", return_special_tokens_mask=True)
        return found["input_ids"][: [*found["special_tokens_mask"], 0].index(0)]

    def shown(self, turns: Sequence[str]) -> str:
        """The text that the model continues. A chat's `turns` are the user's and the model's, which may be begun."""
        if not self.chat:
            return "".join(turns)
        ended, begun = (turns, "") if len(turns) % 2 else (turns[:-1], turns[-1])
        messages = [{"role": ("user", "assistant")[n % 2], "content": turn} for n, turn in enumerate(ended)]
        options = {"tokenize": False, "add_generation_prompt": True, **_FIXED_DATE}
        try:
            return self._tokenizer.apply_chat_template(messages, **options) + begun
        except Exception as error:  # a template may raise whatever it likes
            raise InputError(f"The chat template of {self.encoder.name} fails: {first_line(error)}") from None

    def texts(self, turns: Sequence[str], continuations: Sequence[str]) -> list[Text]:
        """The tokens of each continuation after one prefix, which is given as for `shown`."""
        for text in (*turns, *continuations):
            as_utf8(text)
            if self.chat and (special := next((each for each in self._special_tokens if each in text), None)):
                raise InputError(f"The text {shorten(text)} holds {special}, which a chat would take for an order.")
        prefix = self.shown(turns)
        if self.head == "seq2seq":
            [given], scored = self._ids([prefix], add_special_tokens=True), self._ids(continuations)
        else:
            given, scored = self._split(prefix, continuations)
        for continuation, ids in zip(continuations, scored, strict=True):
            if not ids:
                raise InputError(f"The continuation {shorten(continuation)} has no tokens for {self.encoder.name}.")
            self.encoder.require_tokens(turns[0] + continuation, given + ids)
            length = max(len(given), len(ids)) if self.head == "seq2seq" else len(given) + len(ids)
            if length > self._window:
                raise PromptTooLong(
                    f"The prompt {shorten(turns[0])} with its continuation has {length:,} tokens, which is past the "
                    f"window of {self.encoder.name}, {self._window:,}. No prompt is cut short."
                )
        return [Text((*given, *ids), len(given)) for ids in scored]

    def _split(self, prefix: str, continuations: Sequence[str]) -> tuple[list[int], list[list[int]]]:
        """A space belongs to the token after it. So one that ends the prefix goes to the continuation."""
        kept = prefix.rstrip(" ")
        given, *wholes = self._ids([kept, *(prefix + continuation for continuation in continuations)])
        scored = [whole[len(given) :] for whole in wholes]
        for place, whole in enumerate(wholes):
            if whole[: len(given)] != given:  # a token lies across the join
                [scored[place]] = self._ids([prefix[len(kept) :] + continuations[place]])
                if self._tokenizer.decode(given + scored[place]) != self._tokenizer.decode(whole):
                    raise InputError(
                        f"{self.encoder.name} cannot start a token between {shorten(prefix[-30:])} and "
                        f"{shorten(continuations[place])}. Divide the text at a space."
                    )
        # The first word of a text can be scored only after some token.
        return self.opening_ids + given or heads.opening_ids(self.encoder), scored

    def _ids(self, texts: Sequence[str], add_special_tokens: bool = False) -> list[list[int]]:
        options = {"add_special_tokens": add_special_tokens and not self.chat, "split_special_tokens": not self.chat}
        return self._tokenizer(list(texts), verbose=False, **options)["input_ids"]

    @cached_property
    def _tokenizer(self) -> Any:
        return shared_tokenizer(self.encoder)

    @cached_property
    def _special_tokens(self) -> list[str]:
        return [token.content for token in self._tokenizer.added_tokens_decoder.values() if token.special]

    @cached_property
    def _window(self) -> int:
        return encoders.token_limit(self.encoder, self._tokenizer)


def has_chat_template(encoder: Encoder) -> bool:
    """Whether the model's tokenizer says how to lay out a chat."""
    return bool(shared_tokenizer(encoder).chat_template)


def _questions(prefixes: Any, continuations: Any) -> tuple[list[tuple[str, list[str]]], tuple[int, ...]]:
    """Each prefix with its continuations, and the shape of the result."""
    if isinstance(continuations, str):
        raise InputError("Give a list of continuations. For one, write [continuation].")
    given = list(continuations)
    are_lists = all(isinstance(each, Iterable) and not isinstance(each, str) for each in given) and bool(given)
    rows = [list(each) if are_lists else [each] for each in given]
    starts = [prefixes] * len(rows) if isinstance(prefixes, str) else list(prefixes)
    if len(starts) != len(rows):
        raise InputError(f"There are {len(starts):,} prefixes and {len(rows):,} continuations. Give one for each.")
    for index, (prefix, options) in enumerate(zip(starts, rows, strict=True)):
        if not isinstance(prefix, str):
            raise InputError(f"prefixes[{index}] is {prefix!r}, not text.")
        if not options or not all(isinstance(option, str) and option for option in options):
            raise InputError(f"continuations[{index}] is {shorten(str(given[index]))}, which is empty or not text.")
        if len(options) != len(rows[0]):
            raise InputError(f"continuations[{index}] has {len(options)} texts and the first has {len(rows[0])}.")
    return list(zip(starts, rows, strict=True)), (len(rows), len(rows[0])) if are_lists else (len(rows),)


def _warn_of_joined_words(asked: Sequence[tuple[str, Sequence[str]]]) -> None:
    for prefix, options in asked:
        if re.search(r" \S*\w$", prefix) and (joined := next((each for each in options if each[0].isalpha()), None)):
            word = prefix.split()[-1] + joined.split()[0]
            warnings.warn(f"A prefix and its continuation join as {shorten(word)}. Is a space missing?", stacklevel=3)
            return
