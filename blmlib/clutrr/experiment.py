"""One run, step by step, as the `clutrr_train` notebook shows it: encode, train, test, record."""

from collections import Counter
from functools import cached_property

import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from blmlib.clutrr.config import GRAPH_SYSTEMS, METHOD, WORD_SYSTEMS, ClutrrConfig
from blmlib.clutrr.kinship.relations import WORDS
from blmlib.clutrr.kinship.rules import RuleBase
from blmlib.clutrr.reasoners import text_models
from blmlib.clutrr.reasoners.graph_models import Composer, Gat
from blmlib.clutrr.reasoners.inputs import Graphs, Stories, vocabulary_of
from blmlib.clutrr.scores import item_table, metrics_of
from blmlib.experiments.prompt_options import PROMPT
from blmlib.experiments.recording import RunOutput, TrainingRun
from blmlib.models.devices import repeatable
from blmlib.models.prompting import FURTHER_COLUMNS, TIE
from blmlib.models.training import Fit, Schedule, fit, seeded

BATCH = 100
UNTRAINED = ("rules", PROMPT)
LEARNT_RULE = 0.05  # entries of the composer's table are recorded if their probability is above this


class ClutrrRun(TrainingRun):
    """Trains and tests one system on kinship puzzles. Creating the run checks the parameters and the data."""

    notebook, method = "clutrr_train", METHOD

    def __init__(self, config: ClutrrConfig) -> None:
        super().__init__(config)
        self.config, self.data = config, config.data
        self._items = item_table(self.data)
        self._targets = torch.tensor([WORDS.index(puzzle.target) for puzzle in self.data.puzzles])
        sizes = [len(part) for part in (self.data.train, self.data.dev, *self.data.tests.values())]
        self._train, self._dev, *self._tests = torch.arange(sum(sizes)).split(sizes)

    @cached_property
    def vocabulary(self) -> dict[str, int]:
        """The words of the training stories."""
        return vocabulary_of(self.data.train)

    @cached_property
    def inputs(self) -> Stories | Graphs:
        """What the system reads, for `data.puzzles` in their order."""
        config, puzzles = self.config, self.data.puzzles
        if config.embedding:
            return Stories.of_encoder(puzzles, config.embedding, config.entities, config.device)
        if config.system in GRAPH_SYSTEMS:
            return Graphs.of(puzzles, config.untyped)
        return Stories.of_words(puzzles, self.vocabulary)

    @cached_property
    def model(self) -> nn.Module:
        """The system, untrained until `train` is called."""
        words = len(self.vocabulary) if self.config.system in WORD_SYSTEMS else 0
        with seeded(self.config.seed, "weights"):
            return build_model(self.config, words).to(self.device)

    def _train_models(self) -> Fit:
        """Train the network. The systems `rules` and `prompt` have nothing to train."""
        config = self.config
        if config.system in UNTRAINED:
            return Fit()

        def batch_loss(items: Tensor) -> dict[str, Tensor]:
            return {"loss": self._loss(self.model(self.inputs.take(items, self.device)), items)}

        def check_dev() -> dict[str, float]:
            logits = self._logits(self._dev)
            solved = logits.argmax(1) == self._targets[self._dev]
            return {"dev_score": solved.double().mean().item(), "dev_loss": self._loss(logits, self._dev).item()}

        _ = self.inputs  # embed now, so that it is not timed as part of the first epoch
        schedule = Schedule(config.epochs, config.seed, config.rate, config.batch, config.patience)
        return fit(self.model, len(self._train), batch_loss, check_dev, schedule, self._checkpoint)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each test puzzle. It names puzzles by id and holds none of their text."""
        self.train()
        if self.config.is_prompted:
            return self._prompted_predictions()
        answers = self._rule_answers() if self.config.system == "rules" else self._model_answers()
        return self._items.assign(answer=answers, solved=self._items["target"] == answers)

    @cached_property
    def metrics(self) -> dict[str, dict[str, float]]:
        """For each test set: accuracy and its 95% interval, the controls, and the overlap with training."""
        return metrics_of(self.predictions, also=["derivable", *self.predictions.filter(list(FURTHER_COLUMNS))])

    @cached_property
    def learnt_rules(self) -> pd.DataFrame | None:
        """For the composer, the entries of its table that are not negligible."""
        self.train()
        if not isinstance(self.model, Composer):
            return None
        table = self.model.table.detach().cpu()
        found = (table > LEARNT_RULE).nonzero().tolist()
        rows = [(*(WORDS[word] for word in entry), table[tuple(entry)].item()) for entry in found]
        return pd.DataFrame(rows, columns=["first", "second", "result", "chance"])

    def _output(self) -> RunOutput:
        config, metrics = self.config, self.metrics
        model = config.prompted_model if config.is_prompted else config.embedding
        data, prompting = config.prompt_for_record()
        return RunOutput(
            data={**self.data.description, **data},
            metrics=metrics,
            predictions=self.predictions,
            fit=self._with_all_seconds(Fit()) if config.is_prompted else self.train(),
            embedding=model.describe() if model else {},
            details={"model": {"parameters": sum(weights.numel() for weights in self.model.parameters())}, **prompting},
            weights=self.model.state_dict(),
            tables={} if self.learnt_rules is None else {"rules": self.learnt_rules},
        )

    def _loss(self, logits: Tensor, rows: Tensor) -> Tensor:
        targets = self._targets[rows].to(logits.device)
        if not isinstance(self.model, Composer):
            return functional.cross_entropy(logits, targets)
        # The composer's beliefs may sum to less than 1, and cross-entropy would rescale them. No puzzle's answer is
        # "no relation", so only the cost keeps the table empty for a pair of words that has no rule.
        cost = self.config.cost_of_a_rule * self.model.table.sum()
        return functional.nll_loss(logits, targets) + cost.to(logits.device)

    @torch.no_grad()
    def _logits(self, rows: Tensor) -> Tensor:
        with repeatable(self.device):
            return torch.cat([self.model(self.inputs.take(some, self.device)).cpu() for some in rows.split(BATCH)])

    def _model_answers(self) -> list[str]:
        answers = []
        for rows in self._tests:
            with seeded(self.config.seed, "test"):  # placeholders are dealt at random
                logits = self._logits(rows)
            # A composer that finds no way between the two people has all words tied, and gives no answer.
            answers += [WORDS[int(row.argmax())] if row.max() > row.min() else "" for row in logits]
        return answers

    def _prompted_predictions(self) -> pd.DataFrame:
        """A tie is no answer."""
        tables = []
        for replies in self.config.prompter.ask(self.config.asked, self.config.device).values():
            answers = ["" if choice.chosen == TIE else WORDS[choice.chosen] for choice in replies.choices["intact"]]
            tables.append(pd.DataFrame({"answer": answers, "solved": replies.solved(), **replies.columns()}))
        return self._items.join(pd.concat(tables, ignore_index=True))

    def _rule_answers(self) -> list[str]:
        """Each test puzzle's answer by the rule base. Of several answers, the commonest in training is taken."""
        rules, counts = RuleBase.read(), Counter(puzzle.target for puzzle in self.data.train)
        chains = ([fact.word for fact in puzzle.path] for part in self.data.tests.values() for puzzle in part)
        return [max(sorted(rules.solve(words)), key=counts.__getitem__, default="") for words in chains]


def build_model(config: ClutrrConfig, words: int) -> nn.Module:
    """The system with fresh weights, for a vocabulary of `words` words."""
    system, entities = config.system, config.entities
    if system in UNTRAINED:
        return nn.Identity()
    if system in GRAPH_SYSTEMS:
        return Composer(config.rounds) if system == "composer" else Gat(entities, config.rounds or 3)
    if config.embedding:
        width, recurrent = config.embedding.encoder.width, system == "bert-lstm"
        frozen = text_models.FrozenReader(width, entities, recurrent)
        return text_models.Mean(frozen, text_models.WIDTH if recurrent else width)
    reader = text_models.Reader(words, entities)
    if system == "mac":
        return text_models.Mac(reader, config.rounds or 6)
    heads = {
        "bilstm-mean": text_models.Mean,
        "bilstm-attention": text_models.Attention,
        "rn": text_models.RelationNetwork,
    }
    return heads[system](reader)
