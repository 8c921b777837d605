"""The parameters that decide which problems a run has, and which vectors their sentences have."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, PrivateAttr, field_validator, model_validator

from blmlib.blm.problems import Problem, distinct_sentences
from blmlib.blm.sets.datasets import DataSet, Generated, find_data_set
from blmlib.blm.sets.in_memory import InMemory
from blmlib.blm.sets.partition import Partition, partition
from blmlib.blm.solvers.disturbances import Disturbance
from blmlib.data.corpora import locate
from blmlib.data.splits import TEST_FOLDS
from blmlib.data.storage import names_in
from blmlib.errors import InputError, shorten
from blmlib.experiments.file_options import READING_FIELDS, ReadsFiles
from blmlib.models.embedding import EmbeddingSpec, embedding_error, store_vectors, tokenise
from blmlib.models.encoders import DEFAULT_ENCODER, SentenceTooLong
from blmlib.models.own_vectors import OwnVectors
from blmlib.models.token_check import TokenCheck, check_choices

_SOURCE_FIELDS = ("train", "test", "lexicon", "data_seed", *READING_FIELDS)
DATA_FIELDS = (*_SOURCE_FIELDS, "split", "fold", "folds", "limit", "test_limit", "recombine_dev")
ENCODER_FIELDS = ("encoder", "layer", "pooling", "precision")


class TrainInputs(ReadsFiles):
    """From Python, `train` and `test` may also be lists of problems, and `vectors` a mapping from sentences.

    :param columns: An example is `Sent_1=first`.
    :param classes: These are the labels of the candidates.
    """

    shared: ClassVar[Mapping[str, Sequence[str]]] = {
        "data_sets": _SOURCE_FIELDS,
        "data": DATA_FIELDS,
        "vector_source": (*ENCODER_FIELDS, "vectors"),
    }
    _in_memory: dict[str, Any] = PrivateAttr(default_factory=dict)

    train: str = "agreement/I:768"
    """The data set to train on, or several files with commas between them."""
    test: str | None = None
    """The data sets to test on, with commas between them. `None` holds out a part of `train`."""
    lexicon: str | None = None
    """Your own lexicon, for the generated sets."""
    split: Literal["random", "lexical", "rules"] = "random"
    """`random`; `lexical` to test on words that training lacks; or `rules` to test on new words and new paces."""
    data_seed: NonNegativeInt = 0
    """Decides the generated problems and the split."""
    folds: int = Field(TEST_FOLDS, ge=2)
    """One part in this many is held out."""
    fold: NonNegativeInt = 0
    """Which part is held out, counting from 0."""
    limit: int | None = Field(None, ge=3)
    """At most this many problems are taken from `train`: for training and development, and for its test part if `test`
    is `None`.
    """
    test_limit: PositiveInt | None = None
    """At most this many problems are kept in each test set."""
    recombine_dev: bool = False
    """Whether to choose the epoch on type III problems, made by drawing each sentence of a development problem from
    another of the same pattern. The problems need factors.
    """
    context_rows: str | None = None
    """The rows that the system sees, counting from 1, such as `7` or `5,6,7`. `None` is all of them."""
    disturb: str | None = None
    """Further tests of the trained system, with commas between them: `words`, `context-words`, `rows`, `shift-K` and
    `pinned-shift-K`. Words are split at spaces and punctuation.
    """

    encoder: str = DEFAULT_ENCODER
    """A Hugging Face name, `name@revision`, or a folder. `untrained:NAME` is that model with random weights."""
    layer: int = -1
    """The encoder's layer. 0 is the input embeddings, and -1 the last layer."""
    pooling: Literal["cls", "mean", "last", "tokens"] = "cls"
    """`cls` (the first token), `mean` (special tokens included) or `last`. The matcher and the rule reader also take
    `tokens`, which is every token's vector.
    """
    precision: Literal["float32", "float16", "bfloat16"] = "float32"
    """The [number format](hardware.md#half-precision) for embedding: `float32`, `bfloat16`, or on a GPU `float16`."""
    vectors: str | None = None
    """An `.npz` file of your own vectors, in place of the encoder."""

    @classmethod
    def check(cls, values: Mapping[str, Any]) -> Self:
        """The parameters, or an `InputError` that names each one at fault."""
        return super().check({**values, **held_in_memory(values)})  # a faulty problem gets a message of its own

    @model_validator(mode="wrap")
    @classmethod
    def _names_for_what_is_in_memory(cls, values: Any, validate: Any) -> Any:
        if not isinstance(values, Mapping):
            return validate(values)
        held = held_in_memory(values)
        config = validate({**values, **{field: each.name for field, each in held.items()}})
        config._in_memory = held
        return config

    @field_validator("context_rows")
    @classmethod
    def _row_numbers(cls, rows: str | None) -> str | None:
        if rows is not None and not re.fullmatch(r"[1-9]\d{0,8}(,[1-9]\d{0,8})*", rows := rows.replace(" ", "")):
            raise ValueError(f"{shorten(rows)} is not a list of row numbers from 1, such as 7 or 5,6,7")
        return rows

    @field_validator("disturb")
    @classmethod
    def _known_disturbances(cls, listed: str | None) -> str | None:
        return ",".join(each.name for each in Disturbance.parse(listed)) or None

    @field_validator("fold")
    @classmethod
    def _fold_exists(cls, fold: int, info: Any) -> int:
        if fold >= (folds := info.data.get("folds", fold + 1)):
            raise ValueError(f"with {folds} folds it is 0 to {folds - 1}, not {fold}")
        return fold

    @model_validator(mode="after")
    def _own_vectors_need_no_encoder(self) -> Self:
        given = [name for name in ENCODER_FIELDS if getattr(self, name) != TrainInputs.model_fields[name].default]
        if self.vectors and given:
            raise ValueError(f"{given[0]} does not apply, since vectors takes the place of the encoder")
        if self.vectors and self.disturb not in (None, "rows"):
            raise ValueError("with your own vectors, disturb can only be rows: the others need new vectors")
        return self

    @cached_property
    def vector_source(self) -> EmbeddingSpec | OwnVectors:
        """The user's own vectors, or else the encoder, resolved to one revision, with its layer and pooling."""
        if self.vectors:
            return self._in_memory.get("vectors") or OwnVectors.read(locate(self.vectors, "vectors"))
        return EmbeddingSpec.of(self.encoder, self.layer, self.pooling, self.precision)

    @property
    def embedding(self) -> EmbeddingSpec:
        """`vector_source`, for what needs an encoder."""
        if isinstance(self.vector_source, OwnVectors):
            raise InputError("This run has your own vectors, and so no encoder that could embed other sentences.")
        return self.vector_source

    @cached_property
    def data_sets(self) -> tuple[DataSet, Sequence[DataSet]]:
        """The training set and the test sets, before any split. The folds of a sweep share them."""
        held, options = self._in_memory, (self.data_seed, self.lexicon, self.reading)
        train = held.get("train") or find_data_set(self.train.strip(), *options)
        tests = [held["test"]] if "test" in held else [find_data_set(name, *options) for name in names_in(self.test)]
        if self.lexicon and not any(isinstance(data_set, Generated) for data_set in (train, *tests)):
            raise InputError("Parameter lexicon: it applies to generated sets, and neither train nor test is one.")
        return train, tests

    @cached_property
    def data(self) -> Partition:
        """The problems, read or generated, and split."""
        return partition(
            *self.data_sets,
            split=self.split,
            seed=self.data_seed,
            fold=self.fold,
            folds=self.folds,
            limit=self.limit,
            test_limit=self.test_limit,
            recombine_dev=self.recombine_dev,
        )

    @property
    def _tested(self) -> list[Problem]:
        return [problem for problems in self.data.tests.values() for problem in problems]

    def rows(self, length: int | None = None) -> list[int] | None:
        """The context rows that the system sees, counted from 0; None for all. `length` defaults to the data's."""
        if self.context_rows is None:
            return None
        numbers, length = [int(row) for row in self.context_rows.split(",")], length or len(self.data.train[0].context)
        if max(numbers) > length:
            raise InputError(
                f"Parameter context_rows: the contexts have {length} rows, so there is no row {max(numbers)}."
            )
        return [number - 1 for number in numbers]

    def check_vectors(self) -> None:
        """Fail now if a sentence lacks its own vector, or would not fit the encoder's window when shifted."""
        if isinstance(source := self.vector_source, OwnVectors):
            if lacking := [text for text in self.data.sentences if text not in source]:
                problem = next(problem for problem in self.data.problems if lacking[0] in problem.sentences)
                raise InputError(
                    f"{problem.where(lacking[0])}: {source.name} has no vector for {shorten(lacking[0], 120)}. "
                    f"It lacks {len(lacking):,} of the {len(self.data.sentences):,} sentences."
                )
            return
        for disturbance in Disturbance.parse(self.disturb):
            if (spec := disturbance.embedding(self.embedding)).shift.by:
                with naming_the_problem(self._tested):
                    tokenise(distinct_sentences(self._tested), spec.encoder, spec.shift)

    def token_checks(self) -> dict[str, TokenCheck]:
        """For each test set, the problems in which a wrong candidate has the tokens of the answer."""
        if self.vectors:
            return {}
        return {
            name: check_choices(
                self.embedding.encoder,
                [(each.answer, *each.answers[: each.correct], *each.answers[each.correct + 1 :]) for each in problems],
                distinct_sentences(problems),
            )
            for name, problems in self.data.tests.items()
        }

    def rounding_error(self, device: str) -> dict[str, Any]:
        """How far the vectors are from those of float32."""
        return {} if self.vectors else embedding_error(self.data.sentences, self.embedding, device)

    @classmethod
    def prepare(cls, experiments: Sequence[Self]) -> None:
        """Embed every sentence. Layers and poolings that are wanted for the same sentences share one pass."""
        experiments = [each for each in experiments if not each.vectors]
        wanted: dict[tuple[EmbeddingSpec, str], dict[int, Partition]] = defaultdict(dict)
        for experiment in experiments:
            wanted[experiment.embedding, experiment.preparing_device][id(experiment.data)] = experiment.data
        passes: dict[tuple[Any, ...], list[EmbeddingSpec]] = defaultdict(list)
        for (spec, device), data in wanted.items():
            passes[spec.encoder, spec.precision, frozenset(data), device].append(spec)
        for (*_, device), specs in passes.items():
            problems = [problem for data in wanted[specs[0], device].values() for problem in data.problems]
            with naming_the_problem(problems):
                store_vectors(distinct_sentences(problems), specs, device)
        for each in experiments:
            for disturbance in Disturbance.parse(each.disturb):
                sentences = distinct_sentences(disturbance.problems(each._tested, each.data_seed))
                store_vectors(sentences, [disturbance.embedding(each.embedding)], each.preparing_device)


def held_in_memory(values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `train`, `test` and `vectors` that are the things themselves and not names, checked."""

    def is_name(value: Any) -> bool:
        parts = value if isinstance(value, list | tuple) and value else [value]
        return all(isinstance(part, str | os.PathLike | int | None) for part in parts)

    held: dict[str, Any] = {
        field: InMemory.of(values[field], field) for field in ("train", "test") if not is_name(values.get(field))
    }
    return held if is_name(values.get("vectors")) else held | {"vectors": OwnVectors.of(values["vectors"])}


@contextmanager
def naming_the_problem(problems: Sequence[Problem]) -> Iterator[None]:
    """Say in which file, row and column a sentence is too long for the encoder."""
    try:
        yield
    except SentenceTooLong as error:
        problem = next(problem for problem in problems if error.sentence in problem.sentences)
        raise InputError(f"{problem.where(error.sentence)}: {error}") from None
