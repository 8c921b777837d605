"""A run of the `train` notebook whose system is `prompt`. It has the same record, and nothing is trained."""

from functools import cached_property
from typing import Any

import pandas as pd
import torch

from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run, offered_labels
from blmlib.blm.solvers.solving import Answers
from blmlib.experiments.recording import RunOutput
from blmlib.models.prompting import FURTHER_COLUMNS, Replies
from blmlib.models.training import Fit


class PromptedRun(Run):
    """Asks a language model each test problem, and asks again under each control."""

    @cached_property
    def replies(self) -> dict[str, Replies]:
        """The model's replies on each test set."""
        return self.config.prompter.ask(self.config.asked, self.config.device)

    @cached_property
    def answers(self) -> dict[str, Answers]:
        """As a trained system's, with log-probabilities in place of the cosines."""
        return {name: _as_answers(replies, "intact") for name, replies in self.replies.items()}

    @cached_property
    def control(self) -> dict[str, Answers]:
        """The same model's answers with no context."""
        return {name: _as_answers(replies, "no_context") for name, replies in self.replies.items()}

    @cached_property
    def inspections(self) -> dict[str, Any]:
        """There is no latent."""
        return {}

    def _train_models(self) -> Fit:
        return Fit()

    def _predictions(self, name: str) -> pd.DataFrame:
        rows = super()._predictions(name).rename(columns={"cosines": "scores"}).drop(columns="latent")
        return rows.assign(**self.replies[name].columns())

    def _metrics(self, name: str) -> dict[str, float]:
        rows = self.predictions[self.predictions["test"] == name]
        further = [column for column in FURTHER_COLUMNS if column in rows]
        return super()._metrics(name) | {column: float(rows[column].mean()) for column in further}

    def _output(self) -> RunOutput:
        config, metrics = self.config, self.metrics
        data, prompting = config.prompt_for_record()
        details = {
            "system": self.objective.describe(),
            "model": {"context_length": len(self.data.train[0].context)},
            "whole_set": self.data.whole_set,
            "offered": {name: offered_labels(problems) for name, problems in self.data.tests.items()},
            **prompting,
        }
        fit, model = self._with_all_seconds(Fit()), config.prompted_model.describe()
        return RunOutput({**self.data.describe(), **data}, metrics, self.predictions, fit, model, details)


def new_run(config: TrainConfig) -> Run:
    """The run that suits the config's system."""
    return PromptedRun(config) if config.is_prompted else Run(config)


def _as_answers(replies: Replies, version: str) -> Answers:
    choices = replies.choices[version]
    rows = [torch.from_numpy(choice.scores) for choice in choices]
    scores, nothing = torch.nn.utils.rnn.pad_sequence(rows, True, -torch.inf), torch.empty(len(rows), 0)
    chosen = torch.tensor([choice.chosen for choice in choices])
    return Answers(scores, chosen, torch.from_numpy(replies.solved(version)), nothing, nothing, float("nan"))
