"""One run, step by step, as the `train` notebook shows it: embed, train, test, record."""

import platform
import time
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from torch import Tensor, nn

from blmlib import runs
from blmlib.blm import shortcuts
from blmlib.blm.batches import EmbeddedProblems
from blmlib.blm.config import METHOD, TrainConfig, naming_the_problem
from blmlib.blm.problems import Problem
from blmlib.blm.recipes import RECIPES, TIE
from blmlib.blm.solving import Answers, Objective, solve, train_solver
from blmlib.blm.systems import EncoderDecoder, FeedForward, NoContext, Solver
from blmlib.devices import pick_device
from blmlib.embedding import embed_views
from blmlib.stats import share_interval
from blmlib.storage import require_writable
from blmlib.training import Fit, Schedule, seeded

TIE_LABEL = "Tie"


class Run:
    """Making one checks the parameters, data, encoder, device and runs folder. Each step is done once, when asked."""

    def __init__(self, config: TrainConfig) -> None:
        self.config, self.data = config, config.data
        self.device = pick_device(config.device)
        self.identity = config.identity()
        self.folder = config.record_folder(self.identity)
        require_writable(self.folder.parent)
        recipe, latent = RECIPES[config.recipe], config.latent
        weight = config.kl_weight if config.kl_weight is not None else recipe.weight_for(latent) if latent else 0.0
        self.objective = Objective(recipe, weight)
        self._row_of = {sentence: row for row, sentence in enumerate(self.data.sentences)}
        self._checkpoint = self.folder.parent / ".checkpoints" / f"{self.identity}.safetensors"

    @cached_property
    def vectors(self) -> Tensor:
        """(sentences, width), in the order of `data.sentences`."""
        spec = self.config.embedding
        with naming_the_problem(self.data.problems):
            return embed_views(self._row_of, [spec], self.config.device)[spec].to(self.device)

    @cached_property
    def solver(self) -> Solver:
        """The system, untrained until `fit` is asked for."""
        return self._build(self.config)

    @cached_property
    def fit(self) -> Fit:
        """Train, from a checkpoint if an interrupted run left one."""
        return train_solver(self.solver, self.objective, self._train, self._dev, self._schedule, self._checkpoint)

    @cached_property
    def answers(self) -> dict[str, Answers]:
        """The trained system's answers to each test set."""
        _ = self.fit
        return self._test(self.solver, self.objective)

    @cached_property
    def control(self) -> dict[str, Answers]:
        """The answers of `no-context` with its default settings, on the same split and schedule."""
        control = self._build(self.config.model_copy(update={"system": "no-context", "standardise": None}))
        objective = Objective(RECIPES["matched"])
        train_solver(control, objective, self._train, self._dev, replace(self._schedule, title="Training the control"))
        return self._test(control, objective)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each test problem. It names problems by id and holds none of their sentences."""
        return pd.concat([self._predictions(name) for name in self.data.tests], ignore_index=True)

    @cached_property
    def metrics(self) -> dict[str, dict[str, float]]:
        """For each test set: F1 and its 95% interval, the controls, and the overlap with training."""
        return {name: self._metrics(name) for name in self.data.tests}

    @cached_property
    def kl_per_unit(self) -> dict[str, float]:
        """Each latent unit's mean KL term on the development problems, in nats."""
        if self.config.latent is None:
            return {}
        _ = self.fit
        with seeded(self.config.seed, "dev"):
            kl = solve(self.solver, self.objective, self._dev).kl.mean(0)
        return dict(zip(self.config.latent.unit_names, kl.tolist(), strict=True))

    def record(self) -> bool:
        """Write the run record into `folder`. False if the run was already recorded: that record then stays."""
        metrics, fit, config = self.metrics, self.fit, self.config
        summary = {
            "experiment": "train",
            "identity": self.identity,
            "method": METHOD,
            "config": self._config_without_paths(),
            "embedding": config.embedding.describe(),
            "model": {
                "parameters": sum(weights.numel() for weights in self.solver.parameters()),
                **({**config.layout()._asdict(), "kl_weight": self.objective.kl_weight} if config.latent else {}),
            },
            "data": self.data.describe(),
            "metrics": metrics,
            "best_epoch": fit.best_epoch,
            "kl_per_unit": self.kl_per_unit,
            "history": fit.history,
            "device": {"type": self.device.type, "threads": torch.get_num_threads(), "machine": platform.machine()},
            "seconds": round(fit.seconds, 3),
            "finished": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        }
        written = runs.write_record(self.folder, summary, self.predictions, self.solver.state_dict())
        self._checkpoint.unlink(missing_ok=True)
        return written

    def embedded(self, problems: list[Problem]) -> EmbeddedProblems:
        """Some of this run's problems, ready for a solver."""
        return EmbeddedProblems(problems, self.vectors, self._row_of)

    @cached_property
    def _train(self) -> EmbeddedProblems:
        return self.embedded(self.data.train)

    @cached_property
    def _dev(self) -> EmbeddedProblems:
        return self.embedded(self.data.dev)

    @property
    def _schedule(self) -> Schedule:
        return Schedule(self.config.epochs, self.config.seed, self.config.lr, patience=self.config.patience)

    def _build(self, config: TrainConfig) -> Solver:
        rows, width = config.rows(), self.vectors.shape[1]
        length = len(rows or self.data.train[0].context)
        system: nn.Module
        with seeded(config.seed, "weights"):
            if config.latent:
                noise = self.objective.recipe.noise_at_test(config.latent)
                system = EncoderDecoder(length, config.layout(), config.latent, config.temperature, noise)
            else:
                system = FeedForward(length, width) if config.system == "ffnn" else NoContext(width)
        return Solver(system, rows, self._train.vectors() if config.standardises else None).to(self.device)

    def _test(self, solver: Solver, objective: Objective) -> dict[str, Answers]:
        answers = {}
        for name, problems in self.data.tests.items():
            with seeded(self.config.seed, "test"):  # the released recipe samples at test time
                answers[name] = solve(solver, objective, self.embedded(problems))
        return answers

    def _predictions(self, name: str) -> pd.DataFrame:
        problems, answers = self.data.tests[name], self.answers[name]
        picks = list(zip(problems, answers.chosen.tolist(), strict=True))
        factor_names = dict.fromkeys(factor for problem in problems for factor in problem.factors)
        return pd.DataFrame(
            {
                "test": name,
                "item": [problem.id for problem in problems],
                "group": ["|".join(problem.groups) for problem in problems],
                "correct": [problem.correct for problem in problems],
                "chosen": answers.chosen.numpy(),
                "solved": answers.solved.numpy(),
                "label": [TIE_LABEL if pick == TIE else problem.labels[pick] for problem, pick in picks],
                "source_label": [
                    problem.source_labels[pick] if problem.source_labels and pick != TIE else ""
                    for problem, pick in picks
                ],
                "cosines": [
                    row[: len(problem.answers)] for row, problem in zip(answers.cosines.numpy(), problems, strict=True)
                ],
                "latent": list(answers.latents.numpy()),
                "no_context": self.control[name].solved.numpy(),
                "chance": shortcuts.chance(problems),
                "central": shortcuts.central(problems),
                "lookup": shortcuts.lookup(problems, self.data.learnt),
                **{
                    f"factor_{factor}": [problem.factors.get(factor) for problem in problems] for factor in factor_names
                },
            }
        )

    def _metrics(self, name: str) -> dict[str, float]:
        problems, rows = self.data.tests[name], self.predictions[self.predictions["test"] == name]
        # Where each problem has one seed, problems of a seed are not independent.
        groups = list(rows["group"]) if all(len(problem.groups) == 1 for problem in problems) else None
        metrics: dict[str, float] = {"problems": len(problems), "ties": int((rows["chosen"] == TIE).sum())}
        for metric, column in (("f1", "solved"), ("no_context", "no_context")):
            low, high = share_interval(list(rows[column]), groups)
            metrics |= {metric: float(rows[column].mean()), f"{metric}_low": low, f"{metric}_high": high}
        metrics |= {column: float(rows[column].mean()) for column in ("chance", "central", "lookup")}
        return metrics | shortcuts.overlap(problems, self.data.learnt)

    def _config_without_paths(self) -> dict[str, Any]:
        config = self.config
        return config.model_dump(exclude={"runs"}) | {
            "train": self.data.name,
            "test": config.test and ",".join(self.data.tests),
            "lexicon": config.lexicon and Path(config.lexicon).name,
            "encoder": config.embedding.encoder.name,
            "standardise": config.standardises,
        }
