"""Every masked batch of a pre-training run. Each depends only on the seed and its number, so a run resumes exactly."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import Dataset

from blmlib.models.training import seeded
from blmlib.pretraining.corpus.token_files import TokenFile

SORTED_TOGETHER = 16  # batches, whose examples are grouped by length so that little padding is computed


class Batches(Dataset):
    """`count` batches of `size` examples, in which the share `masking` of tokens is to be predicted."""

    def __init__(self, tokens: TokenFile, tokenizer: Any, count: int, size: int, masking: float, seed: int) -> None:
        from transformers import DataCollatorForLanguageModeling

        self.tokens, self.tokenizer, self.count, self.size, self.seed = tokens, tokenizer, count, size, seed
        self.masker = DataCollatorForLanguageModeling(tokenizer, mlm_probability=masking)
        self.in_a_pass = math.ceil(len(tokens) / size)
        self._batches_of_pass: dict[int, Sequence[np.ndarray]] = {}

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, number: int) -> dict[str, Tensor]:
        """(examples, tokens) `input_ids`, `attention_mask`, and `labels`, which are -100 where nothing is asked."""
        if number >= self.count:
            raise IndexError(number)
        first, last, padding = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id, self.tokenizer.pad_token_id
        rows = [torch.tensor([first, *self.tokens[example], last]) for example in self.examples(number)]
        token_ids = pad_sequence(rows, batch_first=True, padding_value=padding)
        places, lengths = torch.arange(token_ids.shape[1]), torch.tensor([[len(row)] for row in rows])
        with seeded(self.seed, "masks", number):
            masked, labels = self.masker.torch_mask_tokens(token_ids, (places == 0) | (places >= lengths - 1))
        return {"input_ids": masked, "attention_mask": (places < lengths).long(), "labels": labels}

    def examples(self, number: int) -> np.ndarray:
        """The examples of one batch. Each pass over the corpus has every example once."""
        pass_number, place = divmod(number, self.in_a_pass)
        if pass_number not in self._batches_of_pass:
            random, lengths = np.random.default_rng([self.seed, pass_number]), np.diff(self.tokens.edges)
            order = random.permutation(len(lengths))
            order = order[np.lexsort((lengths[order], np.arange(len(order)) // (SORTED_TOGETHER * self.size)))]
            batches = np.split(order, range(self.size, len(order), self.size))
            self._batches_of_pass = {pass_number: [batches[each] for each in random.permutation(len(batches))]}
        return self._batches_of_pass[pass_number][place]
