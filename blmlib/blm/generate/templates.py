"""A template file: the features of a phenomenon, its phrases, and the matrices that it makes."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, field_validator, model_validator

from blmlib.blm.problems import CORRECT
from blmlib.data.storage import check_format
from blmlib.data.textfiles import read_yaml
from blmlib.errors import InputError, shorten, suggest
from blmlib.experiments.parameters import validated

FORMAT = 1
BUILT_IN = Path(__file__).parents[1] / "data"
MAX_FEATURES = 100
MAX_REPLACEMENT = 100  # characters of a spelling rule's replacement, which each match may write
TYPES = ("I", "II", "III")
# A change may set a feature to the other value that this matrix uses, or to the value that it does not use.
OTHER, UNUSED = "other", "unused"

Values = Annotated[
    list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value), Field(min_length=1)
]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Change(_Section):
    """A way to turn the answer into a wrong candidate. It applies `when` the answer has one of the listed values."""

    label: str = Field(min_length=1)
    set: dict[str, str] = Field(min_length=1)
    when: dict[str, Values] = {}


class MatrixSet(_Section):
    """A family of matrices. The last of the `rows` is the answer.

    A `constant` feature has one of the listed values in all rows. A feature with `paces` swaps between two of
    its values every so many rows, and no two features share a pace. A row's own values come last. Each `wrong`
    change makes one candidate; `crossed` makes one for every way to take at most one change from each list.
    """

    rows: Annotated[
        list[dict[str, str]],
        BeforeValidator(
            lambda value: [{}] * min(int(value), 101) if isinstance(value, str) and value.isdecimal() else value
        ),
        Field(min_length=2, max_length=100),
    ]
    constant: dict[str, Values] = {}
    paces: dict[str, Annotated[list[PositiveInt], Field(max_length=100)]] = {}
    wrong: list[Change] = []
    crossed: list[list[Change]] = []
    sizes: dict[Literal["I", "II", "III"], PositiveInt] = {}

    @property
    def changes(self) -> list[Change]:
        """Every change that the set lists."""
        return [*self.wrong, *(change for choices in self.crossed for change in choices)]


class Substitution(_Section):
    """Which lexicon slots vary in types II and III, and where their substitutes come from."""

    model: str = ""
    words: str = ""
    slots: Values
    keep: list[str] = []
    per_slot: PositiveInt = 2
    chosen: str | None = None

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not self.chosen and not (self.model and self.words):
            raise ValueError("give a chosen table of substitutes, or both a model and the words that it chooses from")
        return self


class Template(_Section):
    """A checked template file. Its file names are relative to the template's folder."""

    format: int
    lexicon: str
    features: dict[str, Values] = Field(min_length=1, max_length=MAX_FEATURES)
    phrases: dict[str, str]
    sets: dict[str, MatrixSet] = Field(min_length=1)
    derived: dict[str, str] = {}
    spelling: list[tuple[str, str]] = []
    recombine: list[str] = []
    substitution: Substitution | None = None

    @field_validator("spelling")
    @classmethod
    def _rules_compile(cls, rules: list[tuple[str, str]]) -> list[tuple[str, str]]:
        for pattern, replacement in rules:
            if len(replacement) > MAX_REPLACEMENT:
                raise ValueError(f"the replacement for {shorten(pattern)} has more than {MAX_REPLACEMENT} characters")
            try:
                re.sub(pattern, replacement, "")
            except (re.error, IndexError, OverflowError, RecursionError) as error:
                raise ValueError(f"{shorten(pattern)} -> {replacement!r} is not a valid rule: {error}") from None
        return rules

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        if "sentence" not in self.phrases:
            raise ValueError("phrases must include one named sentence")
        names = [name.lower() for name in (*self.features, *self.derived, *self.phrases, "seed")]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise ValueError(f"{repeated[0]!r} names more than one of: a feature, a derived factor, a phrase, the seed")
        for feature, values in self.features.items():
            if len(set(values)) < len(values) or {OTHER, UNUSED} & set(values):
                raise ValueError(f"the values of {feature} must all differ, and none may be {OTHER} or {UNUSED}")
        for name, matrices in self.sets.items():
            if not matrices.changes or CORRECT in [change.label for change in matrices.changes]:
                raise ValueError(f"set {name} needs wrong or crossed candidates, none of them labelled {CORRECT}")
            settings = [*matrices.rows, *(change.set for change in matrices.changes)]
            conditions = [matrices.constant, *(change.when for change in matrices.changes)]
            for feature in matrices.paces:
                self._check_values(name, feature, [])
            for feature, value in (item for setting in settings for item in setting.items()):
                self._check_values(name, feature, [] if value in (OTHER, UNUSED) else [value])
            for feature, values in (item for condition in conditions for item in condition.items()):
                self._check_values(name, feature, values)
        return self

    def _check_values(self, set_name: str, feature: str, values: list[str]) -> None:
        if feature not in self.features:
            raise ValueError(f"set {set_name} uses the unknown feature {feature!r}. {suggest(feature, self.features)}")
        for value in values:
            if value not in self.features[feature]:
                raise ValueError(
                    f"set {set_name} gives {feature} the unknown value {value!r}. "
                    + suggest(value, self.features[feature])
                )


def built_in_templates() -> dict[str, Path]:
    """The templates that come with blmlib, by name."""
    return {path.stem: path for path in sorted(BUILT_IN.glob("*.yml"))}


def template_path(name: str | os.PathLike[str]) -> Path:
    """The file of a built-in template's name, or of a path."""
    built_in = built_in_templates()
    path = built_in.get(str(name), Path(name).expanduser())
    if not path.is_file():
        raise InputError(f"{name}: no such template file. The built-in templates are {', '.join(built_in)}.")
    return path


def files_of(name: str | os.PathLike[str]) -> list[Path]:
    """A template's file and those that it names."""
    path = template_path(name)
    template = read_template(path)
    rule = template.substitution
    named = [template.lexicon, *([rule.words, rule.chosen] if rule else [])]
    return [path, *(path.parent / file for file in named if file)]


def read_template(path: Path) -> Template:
    """Read and check a template file."""
    content = read_yaml(path)
    if not isinstance(content, dict):
        raise InputError(f"{path}: a template is a mapping with format, lexicon, features, phrases and sets.")
    check_format(content.get("format", FORMAT), FORMAT, path)
    return validated(Template, {"format": FORMAT, **content}, f"{path},")
