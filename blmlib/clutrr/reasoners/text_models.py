"""The six baselines of Sinha et al. (2019) that read the story. Each gives (stories, words) logits."""

import torch
from torch import Tensor, nn

from blmlib.clutrr.kinship.relations import WORDS
from blmlib.clutrr.reasoners.inputs import NOBODY, UNSEEN_WORD, Stories
from blmlib.models.recurrent import Recurrent
from blmlib.models.tokens import Tokens

WIDTH = 100
STATE = 2 * WIDTH


def classifier(inputs: int) -> nn.Module:
    """The two-layer network on top of every baseline."""
    return nn.Sequential(nn.Linear(inputs, 200), nn.ReLU(), nn.Linear(200, len(WORDS)))


class Placeholders(nn.Module):
    """Untrained random vectors that stand for people. They are reassigned in each story, so names carry no meaning."""

    table: Tensor

    def __init__(self, entities: int, width: int, scale: float = 1.0) -> None:
        super().__init__()
        self.register_buffer("table", scale * torch.randn(entities, width))

    def deal(self, stories: int) -> Tensor:
        """(stories, entities): a row of `table` for each person."""
        return torch.rand(stories, len(self.table)).argsort(1).to(self.table.device)

    def forward(self, vectors: Tensor, stories: Stories) -> Tensor:
        """(tokens, width) -> the same, with a placeholder at each mention."""
        people = stories.tokens.vectors[:, 1]
        placeholders = self.table[self.deal(len(stories.query))[stories.tokens.owners, people]]
        return torch.where((people == NOBODY)[:, None], vectors, placeholders)


class Reader(nn.Module):
    """Learnt word vectors, placeholders and a BiLSTM: stories -> (tokens, STATE). A word new to it is a zero vector."""

    def __init__(self, words: int, entities: int) -> None:
        super().__init__()
        self.words = nn.Embedding(words + 1, WIDTH, padding_idx=UNSEEN_WORD)
        self.people, self.lstm = Placeholders(entities, WIDTH), Recurrent(WIDTH, WIDTH, layers=2, directions=2)

    def forward(self, stories: Stories) -> Tensor:
        """The state at each token."""
        return self.lstm(self.people(self.words(stories.tokens.vectors[:, 0]), stories), stories.tokens)


class FrozenReader(nn.Module):
    """An encoder's token vectors as they are, or through placeholders and a one-way LSTM."""

    def __init__(self, width: int, entities: int, recurrent: bool) -> None:
        super().__init__()
        self.people = Placeholders(entities, width) if recurrent else None
        self.lstm = Recurrent(width, WIDTH, layers=2, directions=1) if recurrent else None

    def forward(self, stories: Stories) -> Tensor:
        """The state at each token."""
        assert stories.vectors
        vectors = stories.vectors.vectors
        return self.lstm(self.people(vectors, stories), stories.tokens) if self.lstm and self.people else vectors


class Mean(nn.Module):
    """Represents a story by the mean of its tokens' states."""

    def __init__(self, reader: nn.Module, width: int = STATE) -> None:
        super().__init__()
        self.reader, self.classify = reader, classifier(3 * width)

    def forward(self, stories: Stories) -> Tensor:
        """Classify [query; story]."""
        states = self.reader(stories)
        story = Tokens(states, stories.tokens.lengths).means()
        return self.classify(torch.cat([stories.mentions(states).flatten(1), story], 1))


class Attention(nn.Module):
    """Represents a story by the sum of its states, weighted by softmax_t(v . tanh(W [h_t; q]))."""

    def __init__(self, reader: nn.Module) -> None:
        super().__init__()
        self.reader, self.classify = reader, classifier(3 * STATE)
        self.of_state, self.of_query = nn.Linear(STATE, STATE), nn.Linear(2 * STATE, STATE, bias=False)
        self.v = nn.Linear(STATE, 1, bias=False)

    def forward(self, stories: Stories) -> Tensor:
        """Classify [query; story]."""
        states, tokens = self.reader(stories), stories.tokens
        query = stories.mentions(states).flatten(1)
        scores = self.v((self.of_state(states) + self.of_query(query).index_select(0, tokens.owners)).tanh())
        return self.classify(torch.cat([query, tokens.sum(tokens.softmax(scores) * states)], 1))


class RelationNetwork(nn.Module):
    """f(sum of g([o_i; o_j; q]) over all ordered pairs of sentences), after Santoro et al. (2017)."""

    def __init__(self, reader: nn.Module) -> None:
        super().__init__()
        self.reader, self.classify = reader, classifier(64)
        # The first layer of g, in three parts, so that a pair costs one sum.
        self.of_sentence, self.of_query = nn.Linear(STATE, 2 * 64, bias=False), nn.Linear(2 * STATE, 64)
        self.g = nn.Sequential(nn.ReLU(), *(part for _ in range(3) for part in (nn.Linear(64, 64), nn.ReLU())))
        self.f = nn.Sequential(
            *(nn.Linear(64, 256), nn.BatchNorm1d(256), nn.ReLU()), *(nn.Linear(256, 64), nn.BatchNorm1d(64), nn.ReLU())
        )

    def forward(self, stories: Stories) -> Tensor:
        """The query reaches the classifier through g alone."""
        states, sentences = self.reader(stories), stories.tokens.vectors[:, 2]
        shape = len(stories.query), int(sentences.max()) + 1
        slots = stories.tokens.owners * shape[1] + sentences
        sizes = slots.bincount(minlength=shape[0] * shape[1])
        objects = states.new_zeros(len(sizes), STATE).index_add(0, slots, states) / sizes.clamp(min=1)[:, None]
        as_first, as_second = self.of_sentence(objects).unflatten(0, shape).chunk(2, -1)
        query = self.of_query(stories.mentions(states).flatten(1))
        pairs = self.g(as_first[:, :, None] + as_second[:, None] + query[:, None, None])
        real = (sizes > 0).view(shape)
        summed = (pairs * (real[:, :, None] & real[:, None])[..., None]).sum((1, 2))
        self.f.train(self.training and len(summed) > 1)  # one story has no batch statistics
        return self.classify(self.f(summed))


class Mac(nn.Module):
    """Six steps of control, read and write that share their weights, after Hudson and Manning (2018)."""

    def __init__(self, reader: nn.Module, steps: int = 6) -> None:
        super().__init__()
        self.reader, self.classify, self.steps = reader, classifier(3 * STATE), steps
        self.first = nn.Parameter(torch.zeros(2, STATE))  # control and memory
        self.of_query, self.guide, self.write = (nn.Linear(2 * STATE, STATE) for _ in range(3))
        self.of_memory, self.of_state, self.of_product, self.of_plain = (nn.Linear(STATE, STATE) for _ in range(4))
        self.score_person, self.score_token = nn.Linear(STATE, 1), nn.Linear(STATE, 1)
        self.dropout = nn.Dropout(0.2)

    def forward(self, stories: Stories) -> Tensor:
        """Classify [query; last memory]."""
        states, tokens = self.reader(stories), stories.tokens
        people = stories.mentions(states)
        query = self.of_query(people.flatten(1))
        projected, plain = self.of_state(states), self.of_plain(states)  # the same at every step
        control, memory = self.first[:, None].expand(-1, len(people), -1)
        for _ in range(self.steps):
            guide = self.guide(torch.cat([control, query], 1))
            control = (self.score_person(guide[:, None] * people).softmax(1) * people).sum(1)
            product = (self.of_memory(self.dropout(memory)).index_select(0, tokens.owners) * projected).relu()
            relevant = (control.index_select(0, tokens.owners) * (self.of_product(product) + plain)).relu()
            read = tokens.sum(tokens.softmax(self.score_token(relevant)) * states)
            memory = self.write(torch.cat([read, memory], 1))
        return self.classify(torch.cat([people.flatten(1), memory], 1))
