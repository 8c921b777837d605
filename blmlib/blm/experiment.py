"""One run, step by step, as the `train` notebook shows it: embed, train, test, record."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path

import pandas as pd
import torch
from torch import Tensor, nn

from blmlib.blm.building import build_solver
from blmlib.blm.config import METHOD, TrainConfig, clusters
from blmlib.blm.files.layouts import GROUP_SEPARATOR
from blmlib.blm.files.verbs import answer_verbs
from blmlib.blm.findings import Findings, findings_of
from blmlib.blm.inputs import naming_the_problem
from blmlib.blm.problems import CORRECT, Problem, distinct_sentences
from blmlib.blm.sets import shortcuts
from blmlib.blm.sets.datasets import is_built_in
from blmlib.blm.solvers.batches import EmbeddedProblems
from blmlib.blm.solvers.disturbances import OTHER_PROBLEM, Disturbance, movements, other_order
from blmlib.blm.solvers.inspection import Inspection, attention_table
from blmlib.blm.solvers.matcher import Matcher
from blmlib.blm.solvers.recipes import TIE, label_of
from blmlib.blm.solvers.solving import Answers, solve, train_solver
from blmlib.blm.solvers.system import System
from blmlib.blm.solvers.systems import Solver
from blmlib.blm.solvers.together import Seed, train_together
from blmlib.data.storage import digest
from blmlib.experiments.keeping import kept
from blmlib.experiments.planned import later_seeds
from blmlib.experiments.recording import RunOutput, TrainingRun, rounded
from blmlib.experiments.runs import has_record, library_versions
from blmlib.experiments.stats import share_interval
from blmlib.models.embedding import embed_tokens, embed_views
from blmlib.models.own_vectors import OwnVectors
from blmlib.models.tokens import Tokens
from blmlib.models.training import Fit, TrainingDiverged, seeded

QUOTED_SENTENCES = 6
SAMPLED_UNITS = 200  # test problems whose latent units stay in the predictions, for pictures


class Run(TrainingRun):
    """One run of the `train` notebook, step by step. `blmlib.solve` does the same in one call.

    Making one checks the parameters, data, encoder, device and runs folder. Then call `train`, and `record`.

    :param config: The parameters, as `TrainConfig.check` gives them.

    >>> from blmlib.blm.config import TrainConfig
    >>> from blmlib.blm.experiment import Run
    >>> encoder = "sentence-transformers/all-MiniLM-L6-v2"
    >>> run = Run(TrainConfig.check({"train": "agreement/I:20", "encoder": encoder, "pooling": "mean", "epochs": 2}))
    >>> len(run.train().history)
    2
    >>> len(run.predictions)  # a tenth of the problems is held out
    2
    >>> run.record()
    True
    """

    notebook, method = "train", METHOD

    def __init__(self, config: TrainConfig) -> None:
        super().__init__(config)
        self.config, self.data = config, config.data
        self.objective = config.definition
        self.kl_weight = self.objective.kl_weight
        self._row_of = {sentence: row for row, sentence in enumerate(self.data.sentences)}

    @cached_property
    def vectors(self) -> Tensor:
        """(sentences, width), in the order of `data.sentences`. Of token vectors, each sentence's mean."""
        return self.table.means() if isinstance(self.table, Tokens) else self.table

    @cached_property
    def table(self) -> Tensor | Tokens:
        """What the system reads: the sentences' vectors, or their tokens'."""
        sentences = list(self._row_of)
        with naming_the_problem(self.data.problems):
            return kept(
                "table", (self.config.vector_source.key, sentences, self.device), lambda: self._embed(sentences)
            )

    @cached_property
    def solver(self) -> nn.Module:
        """The system, untrained until `train` is called."""
        return self._build(self.config, self._train)

    @cached_property
    def answers(self) -> dict[str, Answers]:
        """The trained system's answers to each test set."""
        self.train()
        return self._test(self.solver, self.objective, self.table)

    @cached_property
    def control(self) -> dict[str, Answers]:
        """The answers of `no-context` with its default settings, on the same split and schedule."""
        self.train()
        return self._test(self._control, self.config.control.definition, self.vectors)

    @cached_property
    def disturbed(self) -> pd.DataFrame:
        """A row for each of `config.disturb` and each test problem: who solves it, and how far the latent moves."""
        latent, tables = self.config.latent, []
        for name, problems in self.data.tests.items():
            intact, items = self.answers[name].latents, [problem.id for problem in problems]
            for disturbance in Disturbance.parse(self.config.disturb):
                own, control = self._answer_disturbed(problems, disturbance)
                columns = {"solved": own.solved.numpy(), "no_context": control.solved.numpy()}
                columns |= movements(latent, intact, own.latents) if latent else {}
                tables.append(pd.DataFrame({"test": name, "item": items, "disturbance": disturbance.name, **columns}))
            if latent and tables:
                columns = movements(latent, intact, intact[other_order(len(intact), self.config.data_seed)])
                tables.append(pd.DataFrame({"test": name, "item": items, "disturbance": OTHER_PROBLEM, **columns}))
        if not tables:
            return pd.DataFrame()
        return pd.concat(tables, ignore_index=True).astype({"solved": "float32", "no_context": "float32"})

    @cached_property
    def inspections(self) -> dict[str, Inspection]:
        """The latent on each test set, where the system has one."""
        return {
            name: Inspection(self.solver, problems, self.embedded(problems), self.answers[name].latents)
            for name, problems in self.data.tests.items()
            if self.config.latent and isinstance(self.solver, Solver)
        }

    @cached_property
    def findings(self) -> Findings:
        """The variables of a rule reader, or the latents of the two-level system. For any other it is empty."""
        self.train()
        return Findings() if self.config.is_prompted else findings_of(self.config, self.solver, self.embedded)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each test problem. It names problems by id and holds none of their sentences."""
        table = pd.concat([self._predictions(name) for name in self.data.tests], ignore_index=True)
        first = next(iter(self.inspections.values()), None)
        if first and first.by_unit:
            names = [f"unit_{unit}" for unit in first.latent.unit_names]
            table = table.join(pd.DataFrame(first.unit_values[:SAMPLED_UNITS], columns=names).astype("float16"))
        return table

    @cached_property
    def metrics(self) -> dict[str, dict[str, float]]:
        """For each test set: F1 and its 95% interval, the controls, and the overlap with training."""
        return {name: self._metrics(name) for name in self.data.tests}

    @cached_property
    def kl_per_unit(self) -> dict[str, float]:
        """Each latent unit's mean KL term on the development problems, in nats."""
        if self.config.latent is None:
            return {}
        return dict(zip(self.config.latent.unit_names, self._dev_answers.kl.mean(0).tolist(), strict=True))

    @cached_property
    def variance_per_unit(self) -> dict[str, float]:
        """How much each latent unit varies between the development problems."""
        if self.config.latent is None or not isinstance(self.solver, Solver):
            return {}
        return Inspection(self.solver, self.data.dev, self._dev, self._dev_answers.latents).variance()

    def embedded(self, problems: list[Problem]) -> EmbeddedProblems:
        """Some of this run's problems, ready for a solver."""
        return EmbeddedProblems(problems, self.table, self._row_of)

    @cached_property
    def _train(self) -> EmbeddedProblems:
        return self.embedded(self.data.train)

    @cached_property
    def _dev(self) -> EmbeddedProblems:
        return self.embedded(self.data.dev)

    @cached_property
    def _dev_answers(self) -> Answers:
        self.train()
        with seeded(self.config.seed, "dev"):
            return solve(self.solver, self.objective, self._dev)

    @cached_property
    def _shortcuts(self) -> dict[str, pd.DataFrame]:
        return shortcuts.all_shortcuts(self.data.tests, self.data.learnt)

    def train_with(self, seeds: Sequence[int]) -> None:
        """Train this run together with the same run under other seeds, which is quicker than one after another.

        Each is left as a finished checkpoint, from which its own `train` takes it. Only an encoder-decoder can be
        trained so. For any other system, nothing happens.

        :param seeds: The other runs' seeds. Those that are recorded already are left out.
        """
        configs = {self.identity: self.config}
        for config in (self.config.model_copy(update={"seed": seed}) for seed in seeds if self.config.company):
            if not has_record(config.record_folder(identity := config.identity())):
                configs[identity] = config
        if len(configs) == 1:
            return
        company = [
            Seed(self._build(each, self._train), each.schedule, self._checkpoint_of(name))
            for name, each in configs.items()
        ]
        try:
            train_together(company, self.objective, self._train, self._dev)
        except (TrainingDiverged, torch.OutOfMemoryError):
            return  # each goes on alone, and only the one at fault fails

    def _train_models(self) -> Fit:
        self.train_with(later_seeds())
        schedule, control = self.config.schedule, self.config.control
        fit = train_solver(self.solver, self.objective, self._train, self._dev, schedule, self._checkpoint)
        train, dev = (EmbeddedProblems(part, self.vectors, self._row_of) for part in (self.data.train, self.data.dev))
        self._control, schedule = self._build(control, train), replace(schedule, title="Training the control")
        train_solver(self._control, control.definition, train, dev, schedule, self._control_file(), keep=True)
        return fit

    def _control_file(self) -> Path:
        """Runs that differ only in their systems have the same control. The first trains it, and the others read it."""
        data, schedule = self.data.describe(), asdict(self.config.schedule)
        inputs = [data["train"]["checksum"], data["dev"]["checksum"], self.config.vector_source.key]
        machine = [self.device.type, torch.get_num_threads(), library_versions()]
        return self.folder.parent / ".controls" / f"{digest([METHOD, schedule, inputs, machine])[:16]}.safetensors"

    def _output(self) -> RunOutput:
        fit, config = self.train(), self.config
        details = {
            "system": self.objective.describe() | {"code": config.code_checksum},
            "model": {
                "parameters": sum(weights.numel() for weights in self.solver.parameters()),
                "context_length": len(self.data.train[0].context),
                **self.objective.details(self.solver),
            },
            "whole_set": self.data.whole_set,
            "offered": {name: offered_labels(problems) for name, problems in self.data.tests.items()},
            "latent": {name: rounded(inspection.contents()) for name, inspection in self.inspections.items()},
            "kl_per_unit": self.kl_per_unit,
            "variance_per_unit": rounded(self.variance_per_unit),
            **rounded(self.findings.details()),
        }
        return RunOutput(
            data=self.data.describe(),
            metrics=self.metrics,
            predictions=self.predictions,
            fit=fit,
            embedding=config.vector_source.describe(),
            details=details,
            weights=self.solver.state_dict(),
            tables=self._tables() | self.findings.tables | ({"disturbed": self.disturbed} if config.disturb else {}),
        )

    def _embed(self, sentences: list[str], disturbance: Disturbance | None = None) -> Tensor | Tokens:
        if isinstance(source := self.config.vector_source, OwnVectors):
            return source.look_up(sentences).to(self.device)
        spec = disturbance.embedding(source) if disturbance else source
        if spec.pooling == "tokens":
            return embed_tokens(sentences, spec, self.config.device).to(self.device)
        return embed_views(sentences, [spec], self.config.device)[spec].to(self.device)

    def _answer_disturbed(self, problems: list[Problem], disturbance: Disturbance) -> tuple[Answers, Answers]:
        """The system's answers, and the control's."""
        changed = disturbance.problems(problems, self.config.data_seed)
        row_of = {sentence: row for row, sentence in enumerate(distinct_sentences(changed))}
        table = self._embed(list(row_of), disturbance)
        vectors = table.means() if isinstance(table, Tokens) else table
        with seeded(self.config.seed, "test"):
            own = solve(self.solver, self.objective, EmbeddedProblems(changed, table, row_of))
        return own, solve(self._control, self.config.control.definition, EmbeddedProblems(changed, vectors, row_of))

    def _build(self, config: TrainConfig, train: EmbeddedProblems) -> nn.Module:
        return build_solver(config, len(self.data.train[0].context), train.vectors()).to(self.device)

    def _tables(self) -> dict[str, pd.DataFrame]:
        """Traversals or attention on the first test set. They quote sentences only if those are blmlib's own."""
        name, problems = next(iter(self.data.tests.items()))
        ours = is_built_in(name) and not self.config.lexicon
        if name in self.inspections and self.inspections[name].by_unit:
            return {"traversals": self.inspections[name].traversals(with_text=ours)}
        if ours and type(self.solver) is Matcher and isinstance(self.table, Tokens):
            sentences = [problem.answer for problem in problems[:QUOTED_SENTENCES]]
            tokens = self.table[self.table.lengths.new_tensor([self._row_of[text] for text in sentences])]
            return {"attention": attention_table(self.solver, tokens, sentences, self.config.embedding.encoder)}
        return {}

    def _test(self, solver: nn.Module, objective: System, table: Tensor | Tokens) -> dict[str, Answers]:
        answers = {}
        for name, problems in self.data.tests.items():
            with seeded(self.config.seed, "test"):  # the released recipe samples at test time
                answers[name] = solve(solver, objective, EmbeddedProblems(problems, table, self._row_of))
        return answers

    def _predictions(self, name: str) -> pd.DataFrame:
        problems, answers = self.data.tests[name], self.answers[name]
        picks = list(zip(problems, answers.chosen.tolist(), strict=True))
        factor_names = dict.fromkeys(factor for problem in problems for factor in problem.factors)
        verbs = answer_verbs(problems)
        return pd.DataFrame(
            {
                "test": name,
                "item": [problem.id for problem in problems],
                "group": [GROUP_SEPARATOR.join(problem.groups) for problem in problems],
                **({"answer_verb": verbs} if any(verbs) else {}),
                "correct": [problem.correct for problem in problems],
                "chosen": answers.chosen.numpy(),
                "solved": answers.solved.numpy(),
                "label": [label_of(problem, pick) for problem, pick in picks],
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
                **{str(each): list(credits) for each, credits in self._shortcuts[name].dropna(axis=1).items()},
                **(self.inspections[name].interventions() if self.inspections else {}),
                **self.findings.columns.get(name, {}),
                **{
                    f"factor_{factor}": [problem.factors.get(factor) for problem in problems] for factor in factor_names
                },
            }
        )

    def _metrics(self, name: str) -> dict[str, float]:
        problems, rows = self.data.tests[name], self.predictions[self.predictions["test"] == name]
        units = clusters(rows, self.config.split)
        groups = None if units.is_unique else list(units)
        metrics: dict[str, float] = {"problems": len(problems), "ties": int((rows["chosen"] == TIE).sum())}
        for metric, column in (("f1", "solved"), ("no_context", "no_context")):
            low, high = share_interval(list(rows[column]), groups)
            metrics |= {metric: float(rows[column].mean()), f"{metric}_low": low, f"{metric}_high": high}
        solved = self._shortcuts[name].mean().dropna()
        metrics |= {str(shortcut): float(share) for shortcut, share in solved.items()}
        metrics |= {"chance": float(rows["chance"].mean()), "best_shortcut": float(solved.max())}
        return metrics | shortcuts.overlap(problems, self.data.learnt)


def offered_labels(problems: list[Problem]) -> dict[str, float]:
    """How many wrong candidates of each label a problem has, on average."""
    counts = Counter(label for problem in problems for label in problem.labels if label != CORRECT)
    return {label: rounded(count / len(problems)) for label, count in sorted(counts.items())}
