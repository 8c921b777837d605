"""InferSent, BiLSTM and ConvNet, in the sizes of Sinha et al. (2021). One encoder reads both sentences."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from blmlib.data.storage import checksum
from blmlib.models.finetune import Classifier, Example
from blmlib.models.recurrent import Recurrent
from blmlib.models.tokens import Tokens

NETWORKS = ("infersent", "bilstm", "convnet")
WIDTH, HIDDEN, DROPOUT = 400, 200, 0.2


class RecurrentEncoder(nn.Module):
    """A BiLSTM and a maximum over time (Conneau et al. 2017). `bilstm` has a projection between the two."""

    width = WIDTH

    def __init__(self, inputs: int, projected: bool) -> None:
        super().__init__()
        self.lstm = Recurrent(inputs, WIDTH // 2, layers=1, directions=2)
        self.project = nn.Linear(WIDTH, WIDTH, bias=False) if projected else nn.Identity()

    def forward(self, words: Tokens) -> Tensor:
        """Encode each sentence's word vectors, as (sentences, width)."""
        return words.max(self.project(self.lstm(words.vectors, words)))


class ConvEncoder(nn.Module):
    """Four convolutions of width 3, and each one's maximum over time."""

    width = 4 * WIDTH

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(3 * size, WIDTH) for size in (inputs, WIDTH, WIDTH, WIDTH))

    def forward(self, words: Tokens) -> Tensor:
        """(sentences, width). A linear layer over [previous; own; next] is the convolution, with no padded batch."""
        joined = (words.owners[1:] == words.owners[:-1])[:, None]
        states, maxima = words.vectors, []
        for layer in self.layers:
            previous = functional.pad(states[:-1] * joined, (0, 0, 1, 0))
            following = functional.pad(states[1:] * joined, (0, 0, 0, 1))
            states = layer(torch.cat([previous, states, following], 1)).relu()
            maxima.append(words.max(states))
        return torch.cat(maxima, 1)


class PairNetwork(Classifier):
    """Classifies [u; v; |u - v|; u x v]. `vectors` is (words, width), and stays frozen."""

    vectors: Tensor

    def __init__(self, system: str, words: Sequence[str], vectors: Tensor, classes: int) -> None:
        super().__init__()
        self.numbers = {word: number for number, word in enumerate(words)}
        self.register_buffer("vectors", vectors, persistent=False)
        inputs = vectors.shape[1]
        self.encode = ConvEncoder(inputs) if system == "convnet" else RecurrentEncoder(inputs, system == "bilstm")
        self.classify = nn.Sequential(
            *(nn.Dropout(DROPOUT), nn.Linear(4 * self.encode.width, HIDDEN), nn.ReLU()),
            *(nn.Dropout(DROPOUT), nn.Linear(HIDDEN, HIDDEN), nn.ReLU()),
            nn.Linear(HIDDEN, classes),
        )

    def lengths(self, examples: Sequence[Example]) -> list[int]:
        """Each pair's count of words."""
        return [len(premise.words) + len(hypothesis.words) for premise, hypothesis in examples]

    def fingerprint(self) -> str:
        """A hash of the weights and the word vectors."""
        return checksum(" ".join([super().fingerprint(), *self.numbers]), self.vectors.cpu().numpy().tobytes())

    def forward(self, examples: Sequence[Example]) -> Tensor:
        """The (pairs, classes) logits."""
        sentences = [sides[side].words for side in (0, 1) for sides in examples]
        numbers = torch.tensor([self.numbers[word] for words in sentences for word in words], device=self.device)
        lengths = numbers.new_tensor([len(words) for words in sentences])
        u, v = self.encode(Tokens(functional.embedding(numbers, self.vectors), lengths)).chunk(2)
        return self.classify(torch.cat([u, v, (u - v).abs(), u * v], 1))
