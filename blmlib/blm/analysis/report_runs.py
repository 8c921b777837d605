"""The records of a report on matrices, sorted into its tasks, their controls, and the data that they came from."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import pandas as pd

from blmlib.blm.analysis.captions import DataNames, sizes, system_label
from blmlib.blm.analysis.cell import BlmCell
from blmlib.blm.analysis.controls import UNTRAINED, Control, controls_of, layers_of, strongest, without_controls
from blmlib.blm.analysis.explanation import Explanation, explanations_of
from blmlib.blm.analysis.study import Study
from blmlib.blm.problems import fingerprint
from blmlib.blm.sets.audit import Report, audit
from blmlib.blm.sets.datasets import DataSet, Generated, find_data_set
from blmlib.data.reading import Reading
from blmlib.data.storage import names_in
from blmlib.display.exports import scored
from blmlib.display.prose import counted, listed
from blmlib.experiments.cells import config_of
from blmlib.experiments.file_options import READING_FIELDS
from blmlib.experiments.grouping import add_details
from blmlib.experiments.runs import Record
from blmlib.models.encoders import without_owner


class ReportRuns:
    """`data`, `test` and `labels` are the page's parameters. With several `labels`, each of `data` is a training set.

    `tasks` has the systems at their chosen layers, by encoder and task. It leaves out the encoder controls, and the
    tests of one training set's systems on another.
    """

    def __init__(
        self, records: Sequence[Record], data: str | None = None, test: str | None = None, labels: str | None = None
    ) -> None:
        self.config, self.everything = config_of(records[0]), Study([*records]).cells
        self._data, self._test, self._labels = data, test, tuple(names_in(labels))
        kept = {record.folder: record for cell in without_controls(self.everything) for record in cell.records}
        by_revision = defaultdict(list)  # each encoder is a study of its own, since its usual layer is its own
        for record in (record for record in records if record.folder in kept):
            by_revision[record.summary["embedding"]["revision"]].append(record)
        studies = [Study(own) for own in by_revision.values()]
        encoders = [without_owner(study.encoder) for study in studies]
        encoders = add_details(encoders, encoders, [each[-6:] for each in by_revision])
        self._cells = {encoder: study.cells for encoder, study in zip(encoders, studies, strict=True)}

    @cached_property
    def data_sets(self) -> list[DataSet]:
        """The training sets, and then the further test sets."""
        reading = Reading(**{name: self.config[name] for name in READING_FIELDS})
        training = names_in(self._data) if len(self._labels) > 1 else filter(None, [self._data])
        sources = [*training, *names_in(self._test)] if self._data else []
        return [find_data_set(source, self.config["data_seed"], reading=reading) for source in sources]

    @cached_property
    def names(self) -> DataNames:
        """What the page calls the data."""
        several = self.data_sets[: len(self._labels)] if len(self._labels) > 1 else []
        keys = tuple(each.name if isinstance(each, Generated) else fingerprint(each.problems) for each in several)
        return DataNames(self._data, self._test, self._labels, keys)

    @cached_property
    def audits(self) -> dict[str, Report]:
        """The audit of each of `data_sets`, by name. That of a further test set learns from all the training sets."""
        training = self.data_sets[: max(1, len(self._labels))]
        learnt = [problem for data_set in training for problem in data_set.problems]
        return {
            name: audit(data_set.problems, None if data_set in training else learnt)
            for name, data_set in zip(self.names.every_set, self.data_sets, strict=False)
        }

    @cached_property
    def tasks(self) -> dict[str, list[BlmCell]]:
        """The cells of each encoder and task."""
        tasks = defaultdict(list)
        for encoder, cells in self._cells.items():
            shown = [cell for cell in cells if not self._is_crossed(cell)]
            several = len({cell.task for cell in shown}) > 1
            for cell in sorted(shown, key=self._place):
                tasks[f"{encoder}, {self._task_of(cell)}" if several else encoder].append(cell)
        return dict(tasks)

    @cached_property
    def solvers(self) -> dict[str, list[BlmCell]]:
        """`tasks`, without the systems that are controls."""
        return {task: [cell for cell in cells if cell.declared["control"]] for task, cells in self.tasks.items()}

    @cached_property
    def controls(self) -> dict[BlmCell, dict[str, Control]]:
        """The controls of each of `solvers`, by kind."""
        return {cell: controls_of(cell, self.everything) for cells in self.solvers.values() for cell in cells}

    def explanation(self, cell: BlmCell) -> Explanation | None:
        """A rule reader's answer to its first test problem, unless the page cannot find the runs' data again."""
        if not self._data or len(self._labels) > 1 or self.config["lexicon"]:
            return None
        return explanations_of(cell, train=self._data, test=self._test)[0]

    def curves(self) -> pd.DataFrame:
        """A row for each task, system, encoder or twin, and layer, for the systems that ran on several layers."""
        rows = []
        for task, cell in ((task, cell) for task, cells in self.solvers.items() for cell in cells):
            own, twins = (layers_of(cell, self.everything, of_twin) for of_twin in (False, True))
            if sum(bool(each.layer) for each in own) > 1:
                chosen = [cell, *(each.cell for each in self.controls[cell].values() if each.kind == UNTRAINED)]
                rows += [
                    {"encoder": task, "system": cell.system, "weights": weights, "layer": each.layer}
                    | {"development": each.dev_scores.mean(), **scored("F1", each.share())}
                    | {"chosen": any((each.revision, each.layer) == (kept.revision, kept.layer) for kept in chosen)}
                    for weights, layers in (("trained", own), ("untrained", twins))
                    for each in layers
                ]
        return pd.DataFrame(rows)

    def layer_choices(self) -> str:
        """Sentences on which layers were tried and which were chosen. It is empty if there was no choice."""
        if (curves := self.curves()).empty:
            return ""
        choices = listed(
            f"layer {row.layer} for the {system_label(str(row.system))} on the {row.weights} {row.encoder}"
            for row in curves.query("chosen").itertuples()
        )
        return f"""We trained on layers {listed(sorted(set(curves["layer"])))}, and report the layer with the best
        development score: {choices}. Layer 0 of the trained encoder is a control, and could not be chosen."""

    def crossings(self) -> str:
        """Sentences on the tests of one training set's systems on another. It is empty if there is only one."""
        if (matrix := self.matrix()).empty:
            return ""
        crossed = matrix[(matrix["trained on"] != matrix["tested on"]) & matrix["tested on"].isin(self._labels)]
        tests = listed(
            f"from {row['trained on']} to {counted(row['test problems'], 'problem')} of {row['tested on']}"
            for _, row in crossed.iterrows()
        )
        return f"""Each system was also tested on each other training set: {tests}. Such a test takes the whole of a
        file, within any limit on test problems, and the held-out part of a named set that has the same words."""

    def matrix(self) -> pd.DataFrame:
        """With several training sets, a row for each encoder, system, training set and test set, with its controls."""
        rows = []
        for encoder, cells in self._cells.items() if len(self._labels) > 1 else ():
            for cell in sorted((cell for cell in cells if cell.declared["control"]), key=self._place):
                best = strongest(controls_of(cell, self.everything).values()).outcomes.mean()
                seen = cell.summary["metrics"][cell.test]["problems_seen"]
                rows.append(
                    {"encoder": encoder, "system": cell.system}
                    | {"trained on": self.names.training(cell), "tested on": self.names.tested(cell)}
                    | {**scored("F1", cell.share()), "strongest control": best, "problems seen": seen}
                    | {"test problems": sum(sizes(cell, "test"))}
                )
        return pd.DataFrame(rows)

    def _is_crossed(self, cell: BlmCell) -> bool:
        tested = self.names.tested(cell)
        return len(self._labels) > 1 and tested in self._labels and tested != self.names.training(cell)

    def _task_of(self, cell: BlmCell) -> str:
        if not self._labels:
            return cell.task
        return " → ".join(dict.fromkeys([self.names.training(cell), self.names.tested(cell)]))

    def _place(self, cell: BlmCell) -> tuple[int, ...]:
        """Several training sets keep the order in which they were given."""
        if len(self._labels) < 2:
            return ()
        return self._labels.index(self.names.training(cell)), list(cell.summary["metrics"]).index(cell.test)
