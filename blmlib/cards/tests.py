"""What a card tests, as tests.yml lists it, and which of those tests apply to a model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from blmlib.data.textfiles import read_yaml
from blmlib.errors import InputError, Unavailable
from blmlib.models import encoders, heads, untrained
from blmlib.models.encoders import Encoder, find_encoder

# What -p may set, each with the notebooks and the kinds of model that it applies to. None is all of them.
OPTIONS: dict[str, tuple[tuple[str, ...] | None, str | None]] = {
    "precision": (None, None),
    "device": (None, None),
    "opening": (("minimal_pairs",), "causal"),
    "within_word": (("minimal_pairs",), "masked"),
    "chat": (("train", "clutrr_train", "nli"), "causal"),
}
_KINDS: dict[str | None, str] = {**heads.KINDS, "classifier": "a classifier", None: "a model with no usable head"}


@dataclass(frozen=True)
class Model:
    """A model as it was `given`, and its `head`: one of `heads.KINDS`, `classifier`, or None with the `lack` of one."""

    given: str
    encoder: Encoder
    head: str | None
    lack: str = ""

    @classmethod
    def of(cls, name: str, precision: str = "float32") -> "Model":
        """This downloads the model, and refuses one that cannot be loaded at all."""
        encoder, head, lack = find_encoder(name), None, ""
        encoders.load_tokenizer(encoder)
        if heads.is_classifier(encoder):
            head = "classifier"
        else:
            try:
                heads.require_head(encoder, precision)
                return cls(name, encoder, heads.head_of(encoder))
            except Unavailable:
                raise
            except InputError as error:
                lack = str(error)
        encoders.load_model(encoder, precision=precision)
        return cls(name, encoder, head, lack)

    @property
    def label(self) -> str:
        """The name for a table. It has no folder of this machine."""
        revision = self.given.partition("@")[2] if not self.encoder.folder else ""
        return f"{self.encoder.name}@{revision}" if revision else self.encoder.name


class Score(BaseModel):
    """One row of a card: a `column` of the predictions, which may be a count `out_of` an entry of the record.

    The highest of `controls` stands beside the score. Those under `also` are only listed.
    """

    model_config = ConfigDict(extra="forbid")

    name: str
    about: str
    column: str = "solved"
    out_of: str | None = None
    controls: dict[str, str]
    also: dict[str, str] = {}


class CardTest(BaseModel):
    """One sweep of a card. With no `heads`, it needs only a model's vectors, from a share `depth` of the way up.

    It is then run on the untrained twin and on layer 0 too, and on each of so many single `rows`.
    """

    model_config = ConfigDict(extra="forbid")

    notebook: str
    heads: list[str] = []
    parameters: dict[str, Any]
    for_classifiers: dict[str, Any] = {}
    depth: float | None = None
    twin: dict[str, Any] | None = None
    rows: int = 0
    size: str
    sizes: list[int]
    book: int | None = None
    seconds: tuple[float, float]
    masked: float = 1
    scores: list[Score]

    @property
    def name(self) -> str:
        """That of its first score."""
        return self.scores[0].name

    def why_not(self, model: Model) -> str | None:
        """Why the test does not apply to the model, if it does not."""
        if not self.heads or model.head in self.heads:
            return None
        return f"it needs {' or '.join(_KINDS[head] for head in self.heads)}, and this is {_KINDS[model.head]}"

    def runs_of(self, model: Model, size: int, options: Mapping[str, Any]) -> list[dict[str, Any]]:
        """The parameters of the model's run, and then of each of `control_columns`."""
        values = {**self.parameters, **(self.for_classifiers if model.head == "classifier" else {})}
        values |= {"encoder": model.given, self.size: size}
        if self.depth:
            values["layer"] = round(self.depth * model.encoder.layers)
        for name, value in options.items():
            notebooks, head = OPTIONS[name]
            if notebooks is None or (self.heads and self.notebook in notebooks and model.head == head):
                values[name] = value
        return [values, *({**values, **changes} for _, changes in self._controls(model.given))]

    @property
    def control_columns(self) -> list[str]:
        """What each further run is called among `controls`. Of several, the best on development data counts."""
        return [column for column, _ in self._controls("")]

    def _controls(self, encoder: str) -> Iterator[tuple[str, Mapping[str, Any]]]:
        """Each further run's column, and what it changes."""
        if self.twin:
            yield "twin", self.twin
        if self.depth:
            yield "untrained", {"encoder": untrained.twin_name(encoder)}
            yield "layer_0", {"layer": 0}
        for row in range(1, self.rows + 1):
            yield "row", {"context_rows": str(row)}

    def guessed_seconds(self, model: Model, added: int) -> float:
        """For one model, when the size grows by `added`."""
        fixed, each = self.seconds
        return fixed + each * added * (self.masked if model.head == "masked" else 1)


class _File(BaseModel):
    format: int
    tests: list[CardTest]
    elsewhere: dict[str, str]


@cache
def _file() -> _File:
    return _File.model_validate(read_yaml(Path(__file__).with_name("tests.yml")))


def card_tests() -> list[CardTest]:
    """The tests, in the order of a card's rows."""
    return _file().tests


def left_to_other_commands() -> dict[str, str]:
    """The book's tests that no card runs, each with the reason."""
    return _file().elsewhere


def require_options(options: Mapping[str, Any]) -> None:
    """Refuse a parameter that would change what a test is, and so make a card unlike the others."""
    if unknown := [name for name in options if name not in OPTIONS]:
        raise InputError(
            f"Parameter {unknown[0]} cannot be set for a card, whose tests are fixed so that cards compare. "
            f"These can: {', '.join(OPTIONS)}."
        )
