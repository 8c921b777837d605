"""Make a card: check the models and the data, run sweeps of growing size while there is time, and write the page."""

import json
import math
import re
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from blmlib.cards.card import DONE, FILE, FORMAT, read_card_file
from blmlib.cards.schedule import Ladder, Schedule
from blmlib.cards.tests import OPTIONS, CardTest, Model, card_tests, left_to_other_commands, require_options
from blmlib.data.storage import digest, write_file
from blmlib.errors import BlmlibError, InputError, StorageError
from blmlib.experiments.grouping import add_details
from blmlib.experiments.parameters import Experiment
from blmlib.models.devices import pick_device
from blmlib.models.precision import require_precision
from blmlib.progress import RunWarning, announce, progress_bar
from blmlib.runner.report import Page, ReportFolder, sweep_as_yaml
from blmlib.runner.sweep import Sweep
from blmlib.runner.workers import LocalWorkers, OutOfTime

SECONDS_FOR_THE_PAGE = 25
_NO_TIME = "skipped: there was no time for it. Give more --minutes"


@dataclass
class _Step:
    """One test at one size: its sweep, and the identities of each model's runs."""

    size: int
    content: dict[str, Any]
    sweep: Sweep
    runs: dict[str, list[str]]


@dataclass
class _Progress:
    """One test: the models that it applies to, why it has no score for others, and its last finished step."""

    test: CardTest
    models: dict[str, Model]
    statuses: dict[str, str] = field(default_factory=dict)
    done: _Step | None = None
    sample: Experiment | None = None  # a config whose data later steps share


class CardMaker:
    """Making one downloads and checks each model and each data set, and writes nothing.

    With `minutes` None there is no clock, and each test has the size of the book's reference models.
    """

    def __init__(
        self,
        names: Sequence[str],
        minutes: float | None,
        out: Path,
        workers: int = 1,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        require_options(options := dict(options or {}))
        if minutes is not None and not 0 < minutes < math.inf:
            raise InputError("--minutes must be a number above 0.")
        self.folder, self.minutes, self.options = ReportFolder(out), minutes, options
        self._workers = LocalWorkers(workers)
        self._seconds = read_card_file(self.folder.out)["seconds"] if (self.folder.out / FILE).is_file() else {}
        self._device, precision = options.get("device", "auto"), options.get("precision", "float32")
        require_precision(precision, pick_device(self._device))
        self.models = _labelled([Model.of(name, precision) for name in names])
        for model in (model for model in self.models.values() if model.lack):
            warnings.warn(f"{model.lack} Its card has only the tests of its vectors.", stacklevel=2)
        for name in options:
            if (head := OPTIONS[name][1]) and head not in {model.head for model in self.models.values()}:
                raise InputError(f"Parameter {name}: it applies to {head} models, and none of these is one.")
        self._progress = {test.name: self._checked(test) for test in card_tests()}

    def forecast(self) -> Iterator[str]:
        """For each model, a line with the tests that apply, and one for each test that does not."""
        for label in self.models:
            applying = [name for name, each in self._progress.items() if label in each.models]
            yield f"{label}: {len(applying)} of {len(self._progress)} tests apply."
            yield from (
                f"  {name}: {each.statuses[label]}" for name, each in self._progress.items() if label in each.statuses
            )

    def make(self) -> Path:
        """Do the runs, and return the HTML file. A test that fails does not stop the others."""
        self.folder.begin()
        with self._workers.ready([self._device]), self._workers.staying():
            if self.minutes is None:
                applying = [each for each in self._progress.values() if each.models]
                self._do([(each, self._step(each, each.test.book or 0)) for each in applying])
            else:
                self._climb(max(30 * self.minutes, 60 * self.minutes - SECONDS_FOR_THE_PAGE))
        self._write()
        if not any(each.done for each in self._progress.values()):
            raise BlmlibError("No report was made, since no test was finished.\n" + "\n".join(self.forecast()))
        with self.folder.draft() as draft:
            self.folder.write_page(Page("model_report", "Report card", {}), {"card": self.folder.out}, draft)
            return self.folder.publish(draft)

    def _checked(self, test: CardTest) -> _Progress:
        """Planning the smallest run finds data that cannot be had, and a model that the test cannot take."""
        progress = _Progress(test, {})
        for label, model in self.models.items():
            reason = test.why_not(model)
            if self.minutes is None and not test.book:
                reason = "the book's reference models have no runs of it"
            try:
                if not reason:
                    self._step(progress, test.sizes[0], {label: model})
                    progress.models[label] = model
            except InputError as error:
                reason = _as_reason(str(error))
                if any(reason.startswith(f"Parameter {name}:") for name in self.options if name != "precision"):
                    raise InputError(f"{reason}.") from None  # the user's slip, and nothing about the test
            if reason:
                progress.statuses[label] = f"skipped: {reason}"
        return progress

    def _climb(self, budget: float) -> None:
        """Steps that an earlier command did count for the seconds they took then, so a repeat changes nothing."""
        applying = [each for each in self._progress.values() if each.models]
        ladders = [Ladder(each.test.name, each.test.sizes, partial(_guess, each)) for each in applying]
        schedule = Schedule(ladders, budget)
        while ladders and (chosen := schedule.next_step()):
            ladder, size = chosen
            progress, started = self._progress[ladder.name], time.monotonic()
            try:
                step = self._step(progress, size)
            except InputError as error:  # such as a longer prompt in the larger sample
                self._give_up(progress, f"skipped: {_as_reason(str(error))}")
                ladder.is_open = False
                continue
            key = digest(step.runs)[:16]
            earlier, was_recorded = self._seconds.get(key, 0.0), not step.sweep.pending(step.sweep.plan())
            if not was_recorded and earlier < schedule.left:
                announce(
                    f"{ladder.name}, size {size:,} ({(budget - schedule.left) / 60:.1f} of {self.minutes:g} minutes)"
                )
                self._workers.deadline = started + schedule.left - earlier
                has_failed = False
                try:
                    has_failed = self._do([(progress, step)])
                finally:  # an interrupted step, too, has used its time. One that fails again is not charged again
                    if not (has_failed and earlier):
                        self._seconds[key] = round(earlier + time.monotonic() - started, 2)
                    self._write()
            elif was_recorded:
                progress.done = step
            seconds = self._seconds.setdefault(key, round(schedule.expected(ladder, size), 2))
            if progress.done is step:
                ladder.climbed(size, seconds)
            else:
                ladder.is_open, schedule.lost = False, schedule.lost + seconds

    def _step(self, progress: _Progress, size: int, models: Mapping[str, Model] | None = None) -> _Step:
        test, models = progress.test, models or progress.models
        values = {label: test.runs_of(model, size, self.options) for label, model in models.items()}
        content = {"format": 1, "notebook": test.notebook, "grid": [run for own in values.values() for run in own]}
        sweep = Sweep(self._sweep_file(test), self.folder.out / "runs", content)
        configs = [cell.config for cell in sweep.cells]
        sweep.schema.share_work([progress.sample, *configs] if progress.sample else configs)
        identities, progress.sample = iter([config.identity() for config in configs]), configs[0]
        return _Step(size, content, sweep, {label: [next(identities) for _ in own] for label, own in values.items()})

    def _do(self, steps: Sequence[tuple[_Progress, _Step]]) -> bool:
        """Whether a run failed. Its model then leaves the test, or stays at its last size with all the others."""
        jobs = [job for _, step in steps for job in step.sweep.jobs(step.sweep.pending(step.sweep.plan()))]
        errors = {}
        try:
            with progress_bar("Card", len(jobs), " runs", shown=len(jobs) > 2, smoothing=0) as bar:
                for outcome in self._workers.run(jobs):
                    for text in outcome.warnings:
                        warnings.warn(RunWarning(outcome.name, text), stacklevel=1)
                    if outcome.disk_full:
                        raise StorageError(f"The card stopped at {outcome.name}. {outcome.error}")
                    errors[outcome.name] = outcome.error
                    bar.update()
        except OutOfTime:
            return False
        by_run = {Path(job.record).name: errors[job.name] for job in jobs}
        for progress, step in steps:
            failures = {label: error for label, own in step.runs.items() for run in own if (error := by_run.get(run))}
            for label, error in failures.items():
                warnings.warn(f"{progress.test.name} failed for {label}: {error}", stacklevel=1)
                progress.statuses[label] = f"failed: {_as_reason(error)}"
            if not progress.done or not failures:  # all models are scored on the same items
                for label in failures:
                    del progress.models[label], step.runs[label]
                progress.done = step if step.runs else None
        return any(errors.values())

    def _give_up(self, progress: _Progress, status: str) -> None:
        warnings.warn(f"The sample of {progress.test.name} cannot grow, and is {status}", stacklevel=1)
        progress.statuses |= dict.fromkeys(progress.models, status)

    def _write(self) -> None:
        entries = []
        for label in self.models:
            for name, progress in self._progress.items():
                done = progress.done if progress.done and label in progress.done.runs else None
                status = DONE if done else progress.statuses.get(label, _NO_TIME)
                entries.append(
                    {"model": label, "test": name, "status": status, "runs": done.runs[label] if done else []}
                )
            entries += [
                {"model": label, "test": name, "status": f"skipped: {reason}", "runs": []}
                for name, reason in left_to_other_commands().items()
            ]
        models = {label: model.encoder.describe() | {"head": model.head} for label, model in self.models.items()}
        content = {
            "format": FORMAT,
            "minutes": self.minutes,
            "models": models,
            "entries": entries,
            "seconds": self._seconds,
        }
        write_file(self.folder.out / FILE, json.dumps(content, indent=1).encode() + b"\n")
        for progress in self._progress.values():
            if progress.done:
                write_file(self._sweep_file(progress.test), sweep_as_yaml(progress.done.content))

    def _sweep_file(self, test: CardTest) -> Path:
        return self.folder.out / "sweeps" / f"{'_'.join(re.findall(r'[a-z]+', test.name.lower()))}.yml"


def _as_reason(message: str) -> str:
    """A card is passed on, so its reasons have no place in a sweep file and no folders."""
    message = re.sub(r"^.*?\.yml[:,] | \(see .*\)$|^\w+(Error|TooLong): ", "", message)
    return re.sub(r"(?<!\S)(?:[A-Z]:)?[/\\]\S*[/\\]", "", message).rstrip(".")


def _guess(progress: _Progress, added: int) -> float:
    return sum(progress.test.guessed_seconds(model, added) for model in progress.models.values())


def _labelled(models: Sequence[Model]) -> dict[str, Model]:
    revisions = [model.encoder.revision for model in models]
    if twice := [model.given for model in models if revisions.count(model.encoder.revision) > 1]:
        raise InputError(f"{twice[0]} and {twice[1]} are the same model. Give it once.")
    labels = [model.label for model in models]
    return dict(zip(add_details(labels, labels, [each[-6:] for each in revisions]), models, strict=True))
