"""One run of the `sentence_probe` notebook: SentEval's protocol on one task."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
import torch
from pydantic import NonNegativeInt, PositiveInt, model_validator
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from blmlib.data.corpora import ENTRY_SUFFIXES, files_in, locate, require_used
from blmlib.data.grammar import EXAMPLES
from blmlib.data.labels import Labels
from blmlib.data.opening import unzipped
from blmlib.data.reading import Tally
from blmlib.data.splits import shuffled
from blmlib.data.storage import digest, short_name
from blmlib.errors import InputError, one_of
from blmlib.experiments.cell_rules import CellRules
from blmlib.experiments.evaluation import Evaluation
from blmlib.experiments.file_options import READING_FIELDS, ReadsFiles
from blmlib.models.embedding import EmbeddingSpec, embed_views, embedding_error
from blmlib.models.token_check import TokenCheck, check_labelled
from blmlib.models.tokens import Tokens
from blmlib.models.training import Schedule
from blmlib.pretraining.probing.probes import METHOD, Part, ProbeRun, SentEval, Setting, search
from blmlib.pretraining.probing.sentence_files import read_sentences
from blmlib.pretraining.probing.sentence_tasks import PARTS, TASKS, derive
from blmlib.pretraining.probing.treebanks import read_trees

# Without a hidden layer there is nothing to drop out, and so SentEval's twelve settings are ten.
SETTINGS = [Setting(), *(Setting((hidden,), dropout) for hidden in (50, 100, 200) for dropout in (0.0, 0.1, 0.2))]


class SentenceProbeConfig(Evaluation, ReadsFiles):
    """One probing task, on one sentence vector of one encoder.

    :param columns: The roles are `text`, `label`, `part` and `group`, as in `text=mine`.
    :param classes: An example is `0=active,1=passive`.
    :param quoting: In SentEval's layout, quotation marks are text.
    """

    notebook: ClassVar = "sentence_probe"
    method: ClassVar = METHOD
    files: ClassVar = ("test", *READING_FIELDS)
    shared: ClassVar = {"source": (*files, "task", "data_seed"), "data": (*files, "task", "limit", "data_seed")}
    cell_rules: ClassVar = CellRules(incidental=READING_FIELDS)

    task: str = "subj_number"
    """The name of one of SentEval's ten files, without `.txt`, or your own task's name. With the default, a file of
    your own gives its name to the task.
    """
    test: str = EXAMPLES
    """That file or its folder; a table of labelled sentences; or a CoNLL-U file or a folder of them, from which seven
    tasks can be derived.
    """
    limit: PositiveInt | None = None
    """At most this many training sentences, drawn by `data_seed`."""
    layer: int = -1
    """The encoder's layer. 0 is the input embeddings, and -1 the last layer."""
    pooling: Literal["mean", "cls", "last"] = "mean"
    """`mean`, `cls` (the first token) or `last`."""
    epochs: PositiveInt | None = None
    """The passes over the training sentences. `None` is enough for 100,000 sentences, but from 4 to 40."""
    seed: NonNegativeInt = 0
    """Decides the first weights and the batches."""

    @model_validator(mode="after")
    def _known_task(self) -> Self:
        if self.test == EXAMPLES:  # a user's file may hold a task of any name
            one_of(self.task, TASKS, "task")
        return self

    @cached_property
    def task_file(self) -> Path | None:
        """The file of labelled sentences, or None if the task is derived from a treebank."""
        if self.test == EXAMPLES:
            return None
        path = locate(self.test, "test")
        if not path.is_dir():
            return None if unzipped(path).suffix.lower() == ".conllu" else path
        named = (path / f"{self.task}{suffix}{gz}" for suffix in (".txt", *ENTRY_SUFFIXES) for gz in ("", ".gz"))
        return next((file for file in named if file.is_file()), None)

    @property
    def task_name(self) -> str:
        """The task as a record names it. While `task` has its default, a user's own file gives its name to the task."""
        if not self.task_file:
            return one_of(self.task, TASKS, "task")
        own = unzipped(self.task_file).stem
        if own in TASKS and own != self.task:
            raise InputError(f"Parameter task: it is {self.task}, and {self.task_file} is the file of {own}.")
        return own if self.task == type(self).model_fields["task"].default else self.task

    @cached_property
    def source(self) -> tuple[str, pd.DataFrame, Tally | None]:
        """The name for a record, all the task's sentences, and the count of a file's rows. A derived task has none."""
        if self.task_file:
            return short_name(self.task_file), *read_sentences(self.task_file, self.reading, self.data_seed)
        require_used(self.columns, ())
        path = None if self.test == EXAMPLES else locate(self.test, "test")
        files = [*map(str, files_in(path, (".conllu", f"{self.task}.txt")))] if path else [EXAMPLES]
        treebanks = [read_trees(file, "test" if path else "train", encoding=self.encoding) for file in files]
        rows = derive(self.task_name, [sentence for each in treebanks for sentence in each.sentences], self.data_seed)
        rows["label"] = rows["label"].map(Labels(self.classes).renamed)
        return short_name(path) if path else EXAMPLES, rows, None

    @cached_property
    def data(self) -> tuple[str, bool, pd.DataFrame]:
        """The name for a record, whether the task is derived from a treebank, and the sentences that are used."""
        task, (name, rows, tally) = self.task_name, self.source
        unused = shuffled(rows.index[rows["part"] == "train"], "train", self.data_seed)[self.limit or len(rows) :]
        rows = rows.drop(unused)
        for part in PARTS.values():
            if rows.loc[rows["part"] == part, "label"].nunique() < 2:
                raise InputError(f"{name} gives fewer than two classes of {task} in the part for {part}.")
        return name, tally is None, rows

    @cached_property
    def embedding(self) -> EmbeddingSpec:
        """Which layer and pooling give the sentence vector."""
        return EmbeddingSpec.of(self.model, self.layer, self.pooling, self.precision)

    def described(self) -> dict[str, dict[str, Any]]:
        """The size of each part, and how many of a file's rows were left out."""
        _ = self.embedding  # checks the layer
        (name, derived, rows), tally = self.data, self.source[2]
        sizes = {"classes": rows["label"].nunique(), **Counter(rows["part"])}
        # Items are numbered by their places in the file, which rows that are left out move.
        content = (rows.reset_index() if tally and tally.left_out else rows).to_numpy().tolist()
        counts = tally.describe() if tally else {}
        return {"test": {"name": name, "checksum": digest(content)[:32], "derived": derived, **counts, **sizes}}

    def token_checks(self) -> dict[str, TokenCheck]:
        """The test sentences that have the tokens of a sentence with another label."""
        name, _, rows = self.data
        test = rows[rows["part"] == "test"]
        return {name: check_labelled(self.model, [[text] for text in test["text"]], list(test["label"]))}

    def for_record(self) -> dict[str, Any]:
        """The fields, with the task under its own name."""
        return super().for_record() | {"task": self.task_name}

    def vectors(self, device: str) -> torch.Tensor:
        """Each sentence's vector, as (sentences, width)."""
        return embed_views(self.data[2]["text"], [self.embedding], device)[self.embedding]

    def rounding_error(self, device: str) -> dict[str, Any]:
        """How far the vectors are from those of float32."""
        return embedding_error(list(self.data[2]["text"]), self.embedding, device)

    @classmethod
    def prepare(cls, experiments: Sequence[Self]) -> None:
        """Embed each sentence."""
        for each in experiments:
            each.vectors(each.preparing_device)


class SentenceProbeRun(ProbeRun):
    """Trains SentEval's probes on one task. Creating the run checks the data and the encoder."""

    def __init__(self, config: SentenceProbeConfig) -> None:
        super().__init__(config)
        self.config, self.rows = config, config.data[2]

    def _search(self) -> tuple[pd.DataFrame, np.ndarray]:
        config, parts = self.config, []
        targets, classes = pd.factorize(self.rows["label"], sort=True)
        vectors = config.vectors(config.device)
        for name in PARTS.values():
            in_part = torch.tensor((self.rows["part"] == name).to_numpy())
            sentences = Tokens.of_vectors(vectors[in_part])
            parts.append(Part(sentences, Tokens(torch.tensor(targets)[in_part], sentences.lengths)))
        # Four epochs of SentEval's files are 6,000 steps. Of a small task, they would be too few to learn anything.
        epochs = config.epochs or int(np.clip(100_000 // len(parts[0].targets.lengths), 4, 40))
        schedule = Schedule(epochs, config.seed, batch_size=64, title="A probe")
        key = digest(["probes", self.identity])[:32]
        return search(SentEval, SETTINGS, parts, len(classes), schedule, self.device, key)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each test sentence. The control is logistic regression on the counts of its words."""
        train, test = (self.rows[self.rows["part"] == part] for part in ("train", "test"))
        counter = CountVectorizer(tokenizer=str.split, token_pattern=None)
        control = LogisticRegression(max_iter=1000).fit(counter.fit_transform(train["text"]), train["label"])
        columns = {
            "item": test.index + 1,
            "group": pd.factorize(test["group"])[0],
            "solved": self.searched[1],
            "control": control.predict(counter.transform(test["text"])) == test["label"].to_numpy(),
        }
        return pd.DataFrame(columns)
