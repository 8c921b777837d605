"""Typed notebook parameters, with one clear message for a misspelt or mistyped one."""

import ast
import re
import sys
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from importlib import import_module, invalidate_caches
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from blmlib.errors import InputError, suggest
from blmlib.experiments.cell_rules import CellRules
from blmlib.experiments.keeping import is_keeping, kept

if TYPE_CHECKING:
    from blmlib.models.token_check import TokenCheck

Schema = TypeVar("Schema", bound=BaseModel)


class Parameters(BaseModel):
    """The values of a notebook's `parameters` cell."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @classmethod
    def check(cls, values: Mapping[str, Any]) -> Self:
        """The parameters, or an `InputError` that names each one at fault.

        :param values: The parameters by name. Those left out get their defaults.
        """
        return validated(cls, values, "Parameter")

    @classmethod
    def from_notebook(cls, namespace: Mapping[str, Any]) -> Self:
        """Check the parameters of a running notebook, and refuse a misspelt one.

        :param namespace: The notebook's `globals()`.
        """
        require_known(namespace, cls.model_fields)
        return cls.check({name: namespace[name] for name in cls.model_fields if name in namespace})

    @field_validator("*", mode="before")
    @classmethod
    def _as_the_command_line_means_it(cls, value: Any, info: ValidationInfo) -> Any:
        annotation = cls.model_fields[str(info.field_name)].annotation
        types = get_args(annotation) or (annotation,)
        if isinstance(value, str) and value.lower() in ("", "none", "null", "~") and type(None) in types:
            return None
        if isinstance(value, bool) and bool not in types:
            raise ValueError(f"{value} is a truth value, which this parameter is not")
        if isinstance(value, list | tuple) and str in types:
            if not all(isinstance(part, str | PathLike | Real) for part in value):
                raise ValueError("a list may hold only names and numbers")
            return ",".join(map(str, value))
        return str(value) if isinstance(value, Path) else value


class Experiment(Parameters):
    """The parameters of a notebook that does one run and writes one record. A sweep knows only this much.

    :param runs: The folder for the record.
    :param device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`. `auto` takes CUDA, else MPS, else the CPU.

    >>> from blmlib.experiments.parameters import Experiment
    >>> class Counting(Experiment):
    ...     words: int = 10
    >>> Counting.check({"words": "25"}).for_record()
    {'device': 'auto', 'words': 25}
    >>> Counting.check({"wrods": 25})
    Traceback (most recent call last):
    blmlib.errors.InputError: Parameter wrods is unknown. Did you mean 'words'?
    """

    # In a subclass, the docstring under a field says what it means, and a `:param` line adds to an inherited one's.
    # book/parameter_tables.py writes the manual's tables from both.

    # Cached properties that take long, each with the only fields that it depends on.
    shared: ClassVar[Mapping[str, Sequence[str]]] = {}
    cell_rules: ClassVar[CellRules] = CellRules()

    runs: str = "runs"
    device: str = "auto"

    @field_validator("device")
    @classmethod
    def _known_device(cls, device: str) -> str:
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", device):
            raise ValueError(f"{device!r} is none of auto, cpu, cuda, cuda:N and mps")
        return device

    @property
    def preparing_device(self) -> str:
        """Where `prepare` works. The machine that prepares may lack the GPU that the runs will have."""
        return "cpu" if self.device == "cpu" else "auto"

    def identity(self) -> str:
        """A hash of what decides the result. It reads the data, and so finds what is wrong with it."""
        raise NotImplementedError

    def token_checks(self) -> "dict[str, TokenCheck]":
        """For each test set, what the encoder's tokenizer hides of it. A run with no encoder has none."""
        return {}

    def for_record(self) -> dict[str, Any]:
        """The fields as a record holds them. A config with paths among them gives names in their place."""
        return self.model_dump(exclude={"runs"})

    @classmethod
    def from_notebook(cls, namespace: Mapping[str, Any]) -> Self:
        """Check the parameters of a running notebook. In a sweep, it takes over the data of the worker's last run.

        :param namespace: The notebook's `globals()`.
        """
        config = super().from_notebook(namespace)
        for name, fields in cls.shared.items() if is_keeping() else ():
            key = cls, [getattr(config, field) for field in fields]
            config.__dict__[name] = kept(name, key, partial(getattr, config, name))
        return config

    @property
    def is_light(self) -> bool:
        """Whether several such runs fit in memory and gain from a core each. A sweep then starts several workers."""
        return False

    @property
    def has_users_code(self) -> bool:
        """Whether the run imports code of the user's, which might leave something behind in a worker's kernel."""
        return False

    @property
    def company(self) -> str:
        """The same text for runs that differ only in `seed` and can be trained together. Empty if they cannot."""
        return ""

    def rounding_error(self, device: str) -> dict[str, Any]:
        """What a precision below float32 changes, on a sample. It is empty for a run that has none.

        :param device: Where the model runs.
        """
        return {}

    @classmethod
    def share_work(cls, experiments: Sequence[Self]) -> None:
        """Compute each `shared` property once for all the experiments that agree on its fields.

        :param experiments: The configs of all the runs of a sweep.
        """
        for name, fields in cls.shared.items():
            made: dict[tuple[Any, ...], Any] = {}
            for experiment in experiments:
                key = tuple(getattr(experiment, field) for field in fields)
                if key not in made:
                    made[key] = getattr(experiment, name)
                experiment.__dict__[name] = made[key]

    @classmethod
    def prepare(cls, experiments: Sequence[Self]) -> None:
        """Download and embed, once, all that the experiments need; they can then run offline.

        :param experiments: The configs of all the runs of a sweep.
        """
        raise NotImplementedError

    def record_folder(self, identity: str) -> Path:
        """Where the run of that identity is recorded.

        :param identity: The run's hash, as `identity` gives it.
        """
        return Path(self.runs).expanduser() / identity

    def products(self, identity: str) -> list[Path]:
        """What later runs need of that run, besides its record. A sweep redoes a run that lacks any of them.

        :param identity: The run's hash, as `identity` gives it.
        """
        return []

    def notebook_file(self, identity: str) -> Path:
        """Where the executed notebook of that run is kept for reading."""
        return Path(self.runs).expanduser() / "notebooks" / f"{identity}.ipynb"


def require_known(namespace: Mapping[str, Any], names: Collection[str]) -> None:
    """Refuse a misspelt parameter in a running notebook, whose `globals()` are `namespace`.

    papermill only warns of an unknown name, and runs the default. So the names are read from the last cell that
    starts with `# Parameters`, as papermill's injected cell does.
    """
    cells = [cell for cell in namespace.get("In", []) if cell.startswith("# Parameters")]
    for name in assigned_values(cells[-1]) if cells else []:
        if name not in names:
            raise InputError(f"Parameter {name} is unknown. {suggest(name, names)}")


def import_class(module: str, name: str) -> Any:
    """A user's own class. Its module may be in the current folder, where a notebook's kernel finds it too."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    invalidate_caches()  # the file may be newer than this process
    return getattr(import_module(module), name)


def validated(schema: type[Schema], values: Any, subject: str) -> Schema:
    """`values` as `schema`. A fault's message starts with `subject` and the name of the value."""
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        raise InputError(" ".join(_explain(fault, schema, subject) for fault in error.errors()[:5])) from None


def assigned_values(source: str) -> dict[str, ast.expr]:
    """What a cell assigns to each plain name. Nothing is run."""
    return {
        target.id: statement.value
        for statement in ast.parse(source).body
        if isinstance(statement, ast.Assign)
        for target in statement.targets
        if isinstance(target, ast.Name)
    }


def _explain(fault: Any, schema: type[BaseModel], subject: str) -> str:
    path = [f"item {part + 1}" if isinstance(part, int) else part for part in fault["loc"]]
    place = f"{subject} {', '.join(path)}".rstrip(", ")
    if fault["type"] == "extra_forbidden":
        return f"{place} is unknown. {suggest(path[0], schema.model_fields) if len(path) == 1 else ''}".rstrip()
    if fault["type"] == "missing":
        return f"{place} is missing."
    if fault["type"] == "value_error":
        return f"{place}: {str(fault['ctx']['error']).rstrip('.')}.".replace("?.", "?")
    return f"{place}: {fault['msg'][0].lower()}{fault['msg'][1:]}, not {str(fault['input'])[:60]!r}."
