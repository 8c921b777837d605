"""Run records: one folder a run, named by what decides its result, and never changed once written."""

import json
import os
import platform
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from blmlib import __version__
from blmlib.errors import InputError, StorageError
from blmlib.storage import check_format, whole_or_nothing
from blmlib.textfiles import read_json

if TYPE_CHECKING:
    from torch import Tensor

FORMAT = 1
_SUMMARY, _PREDICTIONS, _WEIGHTS = "run.json", "predictions.parquet", "weights.safetensors"
_REQUIRED = ("format", "experiment", "identity", "config", "metrics", "seconds")


@dataclass(frozen=True)
class Record:
    """A stored run. `summary` is its run.json."""

    folder: Path
    summary: dict[str, Any]

    @property
    def history(self) -> pd.DataFrame:
        """A row for each epoch."""
        return pd.DataFrame(self.summary["history"])

    @property
    def predictions(self) -> pd.DataFrame:
        """A row for each test item."""
        try:
            return pd.read_parquet(self.folder / _PREDICTIONS)
        except (OSError, ValueError) as error:
            raise InputError(f"{self.folder / _PREDICTIONS} is missing or damaged: {error}") from None

    @property
    def weights(self) -> dict[str, "Tensor"]:
        """The best weights, where they were kept."""
        from safetensors import safe_open

        path = self.folder / _WEIGHTS
        if not path.is_file():
            raise InputError(f"{self.folder} has no weights. Redo the run into another folder to get them.")
        with safe_open(path, "pt") as stored:
            check_format(stored.metadata()["format"], FORMAT, path)
            names = stored.keys()
            return {name: stored.get_tensor(name) for name in names}


def has_record(folder: Path) -> bool:
    """Whether a run is recorded in `folder`. Weights are not needed: reports use none."""
    return (folder / _SUMMARY).is_file() and (folder / _PREDICTIONS).is_file()


def write_record(
    folder: Path, summary: Mapping[str, Any], predictions: pd.DataFrame, weights: Mapping[str, "Tensor"]
) -> bool:
    """Store a run by one rename. If it is already recorded, that record stays and the result is False."""
    from safetensors.torch import save

    if has_record(folder):
        return False
    whole = {"format": FORMAT, **summary, "versions": library_versions()}
    tensors = {name: value.detach().cpu().contiguous() for name, value in weights.items()}
    try:
        with whole_or_nothing(folder) as draft:
            draft.mkdir()
            (draft / _SUMMARY).write_text(json.dumps(whole, indent=1, allow_nan=False) + "\n", encoding="utf-8")
            (draft / _PREDICTIONS).write_bytes(predictions.to_parquet(index=False, compression="zstd"))
            (draft / _WEIGHTS).write_bytes(save(tensors, {"format": str(FORMAT)}))
    except StorageError:
        if has_record(folder):  # another process finished the same run first
            return False
        raise
    return True


def read_record(folder: str | os.PathLike[str]) -> Record:
    """The run stored in `folder`."""
    path = Path(folder) / _SUMMARY
    summary = read_json(path)
    if not isinstance(summary, dict) or "format" not in summary:
        raise InputError(f"{path} is not a blmlib run record.")
    check_format(summary["format"], FORMAT, path)
    if missing := [key for key in _REQUIRED if key not in summary]:
        raise InputError(f"{path} is damaged: it lacks {missing[0]!r}.")
    return Record(Path(folder), summary)


def find_records(folder: str | os.PathLike[str]) -> list[Record]:
    """Every run at or below `folder`. A run that is stored twice counts once, so it is never averaged twice."""
    root = Path(folder).expanduser()
    if not root.is_dir():
        raise InputError(f"{root}: no such folder of runs.")
    records: dict[str, Record] = {}
    for path in sorted(root.rglob(_SUMMARY)):
        if any(part.startswith(".") for part in path.relative_to(root).parts):
            continue  # a draft that a killed run left
        record = read_record(path.parent)
        twin = records.setdefault(record.summary["identity"], record)
        if list(twin.summary["metrics"].values()) != list(record.summary["metrics"].values()):
            raise InputError(
                f"{twin.folder} and {record.folder} record the same run with different results "
                "(another machine may round differently). Keep one of them."
            )
    if not records:
        raise InputError(f"{root} holds no run records.")
    return list(records.values())


def load_runs(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """A row for each run and test set at or below `folder`.

    The columns are `run` (its folder's name), the config's fields, `test` (one test set's name), that set's
    metrics such as `f1`, `seconds`, and `folder`. `revision`, `train_checksum`, `test_checksum` and `method` tell
    apart runs whose models or files merely have the same names.
    """
    return pd.DataFrame(
        {
            "run": record.folder.name,
            "experiment": record.summary["experiment"],
            **record.summary["config"],
            "test": test,
            **metrics,
            "seconds": record.summary["seconds"],
            **_provenance(record.summary, test),
            "folder": str(record.folder),
        }
        for record in find_records(folder)
        for test, metrics in record.summary["metrics"].items()
    )


def _provenance(summary: Mapping[str, Any], test: str) -> dict[str, Any]:
    data = summary.get("data", {})
    return {
        "revision": summary.get("embedding", {}).get("revision"),
        "train_checksum": data.get("train", {}).get("checksum"),
        "test_checksum": data.get(f"test {test}", {}).get("checksum"),
        "method": summary.get("method"),
    }


def library_versions() -> dict[str, str]:
    """The software behind a result."""
    libraries = {name: metadata.version(name) for name in ("torch", "transformers", "numpy")}
    return {"blmlib": __version__, "python": platform.python_version(), **libraries}
