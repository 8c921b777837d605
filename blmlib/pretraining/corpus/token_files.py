"""The tokenizer that all variants share, and a corpus's token ids on disk. Each is made once, in the cache."""

import shutil
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from blmlib.data.storage import cache_folder, digest, require_writable, whole_or_nothing
from blmlib.pretraining.corpus.seals import is_intact, seal
from blmlib.progress import progress_bar

FORMAT = 1
_SPECIAL = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>", "mask_token": "<mask>"}


def trained_tokenizer(sentences: Iterable[str], key: Any, size: int, lowercase: bool) -> Any:
    """Learn a byte-level BPE tokenizer from the sentences, which `key` identifies in the cache.

    A word gets the same tokens wherever it stands, and whether or not a space parts it from its punctuation. So a
    shuffled sentence has the tokens of the natural one, and tokenised files read like the others.
    """
    from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
    from transformers import PreTrainedTokenizerFast

    def learn(folder: Path) -> None:
        core, to_bytes = Tokenizer(models.BPE()), pre_tokenizers.ByteLevel(add_prefix_space=True, use_regex=False)
        steps = [normalizers.NFC(), normalizers.Lowercase()] if lowercase else [normalizers.NFC()]
        core.normalizer = normalizers.Sequence(steps)
        core.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.BertPreTokenizer(), to_bytes])
        core.decoder = decoders.ByteLevel()
        core.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), trim_offsets=False)
        trainer = trainers.BpeTrainer(
            vocab_size=size,
            special_tokens=[*_SPECIAL.values()],
            initial_alphabet=to_bytes.alphabet(),
            show_progress=False,
        )
        with progress_bar("Learning a tokenizer", None, " sentences", iterable=sentences) as counted:
            core.train_from_iterator(counted, trainer)
        core.save(str(folder / "tokenizer.json"))

    file = made_once(["tokenizer", key, size, lowercase], learn) / "tokenizer.json"
    return PreTrainedTokenizerFast(tokenizer_file=str(file), cls_token="<s>", sep_token="</s>", **_SPECIAL)


@dataclass(frozen=True)
class TokenFile:
    """All examples' ids in a row, without special tokens, and the (examples + 1,) places between examples."""

    ids: np.ndarray
    edges: np.ndarray

    @classmethod
    def of(cls, sentences: Callable[[], Iterable[str]], key: Any, tokenizer: Any, room: int, pack: bool) -> "TokenFile":
        """An example is a sentence, cut to `room` tokens, or with `pack` as many whole sentences as fit in `room`.

        `key` identifies the sentences and the tokenizer in the cache.
        """

        def write(folder: Path) -> None:
            with (folder / "ids").open("wb") as ids, (folder / "edges").open("wb") as edges:
                ids_so_far = 0
                edges.write(bytes(8))
                for example in _pack_examples(_token_ids(sentences(), tokenizer), room, pack):
                    ids.write(np.array(example, "<i4").tobytes())
                    ids_so_far += len(example)
                    edges.write(ids_so_far.to_bytes(8, "little"))

        folder = made_once(["tokens", key, room, pack], write)
        return cls(np.memmap(folder / "ids", "<i4", "r"), np.memmap(folder / "edges", "<i8", "r"))

    def __len__(self) -> int:
        return len(self.edges) - 1

    def __getitem__(self, example: int) -> list[int]:
        return self.ids[self.edges[example] : self.edges[example + 1]].tolist()

    def log_frequencies(self, vocabulary: int) -> np.ndarray:
        """(vocabulary,): the log of each token's share, with one added to each count."""
        blocks = (self.ids[start : start + 2**24] for start in range(0, len(self.ids), 2**24))
        counts = sum((np.bincount(block, minlength=vocabulary) for block in blocks), np.ones(vocabulary))
        return np.log(counts / counts.sum())


def _token_ids(sentences: Iterable[str], tokenizer: Any) -> Iterator[list[int]]:
    with progress_bar("Tokenising", None, " sentences", iterable=sentences) as counted:
        stream = iter(counted)
        while some := list(islice(stream, 1000)):
            yield from tokenizer(some, add_special_tokens=False, split_special_tokens=True, verbose=False)["input_ids"]


def _pack_examples(sentences: Iterable[list[int]], room: int, pack: bool) -> Iterator[list[int]]:
    example: list[int] = []
    for ids in sentences:
        if example and (not pack or len(example) + len(ids) > room):
            yield example
            example = []
        example += ids[:room]
    if example:
        yield example


def made_once(key: Any, fill: Callable[[Path], None]) -> Path:
    """The cache's folder for `key`. Only the first process to ask for it, or to find it damaged, calls `fill`."""
    folder = cache_folder() / "corpora" / f"v{FORMAT}" / digest(key)[:32]
    require_writable(folder.parent)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if folder.is_dir() and not is_intact(folder):
            warnings.warn(f"The cache folder {folder} is damaged; it is made again.", stacklevel=2)
            shutil.rmtree(folder)
        if not folder.is_dir():
            with whole_or_nothing(folder) as draft:
                draft.mkdir()
                fill(draft)
                seal(draft)
    return folder
