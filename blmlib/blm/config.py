"""The parameters of the `train` notebook."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from blmlib.blm.problems import Problem, distinct_sentences
from blmlib.blm.sets.datasets import Generated, find_data_set
from blmlib.blm.sets.partition import Partition, partition
from blmlib.blm.solvers.disturbances import Disturbance
from blmlib.blm.solvers.latents import LatentSpec
from blmlib.blm.solvers.systems import ArrayLayout
from blmlib.data.splits import TEST_FOLDS
from blmlib.data.storage import digest, names_in
from blmlib.errors import InputError
from blmlib.experiments.parameters import Experiment
from blmlib.models.embedding import EmbeddingSpec, cached_vectors, tokenise
from blmlib.models.encoders import DEFAULT_ENCODER, SentenceTooLong
from blmlib.models.training import Schedule

METHOD = 1  # raised whenever a fix changes results, so that older records are not taken for new ones
MATCHERS = ("matcher", "matcher-no-context")
WITHOUT_LATENT = ("ffnn", "no-context", *MATCHERS)

# The identity holds the data's and the encoder's content in place of their names, and nothing of the machine.
_NOT_IN_IDENTITY = {"train", "test", "lexicon", "encoder", "layer", "pooling", "precision", "device", "runs"}
_DATA_FIELDS = (
    "train",
    "test",
    "lexicon",
    "split",
    "data_seed",
    "fold",
    "folds",
    "limit",
    "test_limit",
    "recombine_dev",
)


class TrainConfig(Experiment):
    """One run of one system. A default must never change: fields at their defaults are left out of the identity."""

    shared: ClassVar[Mapping[str, Sequence[str]]] = {
        "data": _DATA_FIELDS,
        "embedding": ("encoder", "layer", "pooling", "precision"),
    }

    train: str = "agreement/I:768"
    test: str | None = None
    lexicon: str | None = None
    split: Literal["random", "lexical"] = "random"
    data_seed: NonNegativeInt = 0
    folds: int = Field(TEST_FOLDS, ge=2)
    fold: NonNegativeInt = 0
    limit: int | None = Field(None, ge=3)
    test_limit: PositiveInt | None = None
    recombine_dev: bool = False
    context_rows: str | None = None
    disturb: str | None = None

    encoder: str = DEFAULT_ENCODER
    layer: int = -1
    pooling: Literal["cls", "mean", "last", "tokens"] = "cls"
    precision: Literal["float32", "float16", "bfloat16"] = "float32"
    standardise: bool | None = None
    shuffle_dimensions: bool = False

    system: str = Field("1x2+5", validate_default=True)
    shape: str | None = None
    kernel: str | None = None
    temperature: PositiveFloat = 0.5

    recipe: Literal["matched", "paper", "released"] = "matched"
    kl_weight: NonNegativeFloat | None = None
    candidate_weight: NonNegativeFloat = 1.0
    batch_size: PositiveInt | None = None
    lr: PositiveFloat = 0.001
    epochs: PositiveInt = 120
    patience: PositiveInt | None = None
    seed: NonNegativeInt = 0

    @field_validator("system")
    @classmethod
    def _known_system(cls, system: str) -> str:
        if system.lower() in WITHOUT_LATENT:
            return system.lower()
        try:
            return str(LatentSpec.parse(system))
        except InputError as error:
            raise ValueError(f"{error} The other systems are {', '.join(WITHOUT_LATENT)}") from None

    @field_validator("shape", "kernel")
    @classmethod
    def _two_sides(cls, sides: str | None) -> str | None:
        if sides is not None and not re.fullmatch(r"[1-9]\d*x[1-9]\d*", sides):
            raise ValueError(f"{sides!r} is not a height and a width, such as 32x24")
        return sides

    @field_validator("context_rows")
    @classmethod
    def _row_numbers(cls, rows: str | None) -> str | None:
        if rows is not None and not re.fullmatch(r"[1-9]\d*(,[1-9]\d*)*", rows := rows.replace(" ", "")):
            raise ValueError(f"{rows!r} is not a list of row numbers from 1, such as 7 or 5,6,7")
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

    @field_validator("system")
    @classmethod
    def _fits_its_input(cls, system: str, info: Any) -> str:
        if info.data.get("pooling") == "tokens" and system not in MATCHERS:
            raise ValueError(f"{system} takes one vector a sentence, and only the matcher can use pooling=tokens")
        if info.data.get("shuffle_dimensions") and system in MATCHERS:
            raise ValueError("the matcher folds no array, so shuffle_dimensions does not apply to it")
        return system

    @property
    def is_matcher(self) -> bool:
        """Whether the system is blmlib's own solver or its twin."""
        return self.system in MATCHERS

    @property
    def latent(self) -> LatentSpec | None:
        """The latent, where the system has one."""
        return None if self.system in WITHOUT_LATENT else LatentSpec.parse(self.system)

    @property
    def standardises(self) -> bool:
        """Left open, the paper's systems do not standardise. The matcher does, and so does the control."""
        return self.system in ("no-context", *MATCHERS) if self.standardise is None else self.standardise

    @property
    def schedule(self) -> Schedule:
        """Left open, a batch has the paper's 100 problems, and 10 for the matcher."""
        return Schedule(
            self.epochs, self.seed, self.lr, self.batch_size or (10 if self.is_matcher else 100), self.patience
        )

    @property
    def control(self) -> Self:
        """The settings of the `no-context` system that every run trains beside its own."""
        return self.model_copy(update={"system": "no-context", "standardise": None, "shuffle_dimensions": False})

    @cached_property
    def embedding(self) -> EmbeddingSpec:
        """The encoder, resolved to one revision, with its layer and pooling."""
        return EmbeddingSpec.of(self.encoder, self.layer, self.pooling, self.precision)

    @cached_property
    def data(self) -> Partition:
        """The problems, read or generated, and split."""
        names = [self.train.strip(), *names_in(self.test)]
        train, *tests = (find_data_set(name, self.data_seed, self.lexicon) for name in names)
        if self.lexicon and not any(isinstance(data_set, Generated) for data_set in (train, *tests)):
            raise InputError("Parameter lexicon: it applies to generated sets, and neither train nor test is one.")
        return partition(
            train,
            tests,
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

    def layout(self) -> ArrayLayout:
        """The array shape and kernel for this encoder's width."""
        shape, kernel = (_sides(text) if text else None for text in (self.shape, self.kernel))
        return ArrayLayout.for_width(self.embedding.encoder.width, shape, kernel)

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

    def identity(self) -> str:
        """A hash of the settings, the problems of each part, the embedding specification and the method."""
        self.rows()
        self.layout()
        for disturbance in Disturbance.parse(self.disturb):
            if (spec := disturbance.embedding(self.embedding)).shift.by:
                with naming_the_problem(self._tested):
                    tokenise(distinct_sentences(self._tested), spec.encoder, spec.shift)
        settings = self.model_dump(exclude_defaults=True, exclude=_NOT_IN_IDENTITY | {"standardise"})
        checksums = [part["checksum"] for part in self.data.describe().values()]
        standardised = ["standardised"] * self.standardises
        return digest(["blm", METHOD, settings, standardised, checksums, self.embedding.key])[:16]

    @classmethod
    def prepare(cls, experiments: Sequence[Self]) -> None:
        """Embed every sentence. Layers and poolings that are wanted for the same sentences share one pass."""
        wanted: dict[tuple[EmbeddingSpec, str], dict[int, Partition]] = defaultdict(dict)
        for experiment in experiments:
            wanted[experiment.embedding, experiment.preparing_device][id(experiment.data)] = experiment.data
        passes: dict[tuple[Any, ...], list[EmbeddingSpec]] = defaultdict(list)
        for (spec, device), data in wanted.items():
            passes[spec.encoder, spec.precision, frozenset(data), device].append(spec)
        for (*_, device), specs in passes.items():
            problems = [problem for data in wanted[specs[0], device].values() for problem in data.problems]
            with naming_the_problem(problems):
                cached_vectors(distinct_sentences(problems), specs, device)
        for each in experiments:
            for disturbance in Disturbance.parse(each.disturb):
                sentences = distinct_sentences(disturbance.problems(each._tested, each.data_seed))
                cached_vectors(sentences, [disturbance.embedding(each.embedding)], each.preparing_device)


@contextmanager
def naming_the_problem(problems: Sequence[Problem]) -> Iterator[None]:
    """Say in which file, row and column a sentence is too long for the encoder."""
    try:
        yield
    except SentenceTooLong as error:
        problem = next(problem for problem in problems if error.sentence in problem.sentences)
        raise InputError(f"{problem.where(error.sentence)}: {error}") from None


def _sides(text: str) -> tuple[int, int]:
    height, width = text.split("x")
    return int(height), int(width)
