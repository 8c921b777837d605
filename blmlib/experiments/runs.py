"""Run records: one folder a run, named by what decides its result, and never changed once written."""

import json
import os
import platform
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module, metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from blmlib import __version__
from blmlib._moved import keep_old_names
from blmlib.data.storage import check_format, names_in, whole_or_nothing
from blmlib.errors import InputError, StorageError
from blmlib.experiments import integrity
from blmlib.experiments.integrity import FORMAT, PREDICTIONS, SUMMARY, VECTORS, WEIGHTS

if TYPE_CHECKING:
    from torch import Tensor

WEIGHTS_FORMAT = 1
_WARNINGS_SHOWN = 3


@dataclass(frozen=True)
class Record:
    """A stored run. Each of its tables, and its weights, are compared with their checksum when they are read.

    :param folder: The run's folder.
    :param summary: The content of its run.json: the settings, the metrics and the history.

    >>> from blmlib.experiments.runs import find_records
    >>> from blmlib.runner.notebooks import book_results
    >>> record = find_records(book_results() / "agrf")[0]
    >>> "dev_score" in record.history, "solved" in record.predictions
    (True, True)
    """

    folder: Path
    summary: dict[str, Any]

    @property
    def history(self) -> pd.DataFrame:
        """A row for each epoch."""
        return pd.DataFrame(self.summary["history"])

    @property
    def predictions(self) -> pd.DataFrame:
        """A row for each test item, with its scores and latent where those were kept."""
        predictions, vectors = self._table(PREDICTIONS), self._table(VECTORS)
        assert predictions is not None
        return predictions if vectors is None else predictions.join(vectors)

    def table(self, name: str) -> pd.DataFrame | None:
        """A further table of the run, if it has one of that name.

        :param name: The name of its file, without `.parquet`, such as `traversals`.
        """
        return self._table(f"{name}.parquet")

    @property
    def weights(self) -> dict[str, "Tensor"]:
        """The best weights, where they were kept."""
        if not (path := integrity.checked_file(self.folder, WEIGHTS, self.summary)):
            raise InputError(f"{self.folder} has no weights. Redo the run into another folder to get them.")
        with integrity.open_weights(path, "pt") as stored:
            check_format(stored.metadata()["format"], WEIGHTS_FORMAT, path)
            names = stored.keys()
            return {name: stored.get_tensor(name) for name in names}

    def _table(self, file: str) -> pd.DataFrame | None:
        path = integrity.checked_file(self.folder, file, self.summary)
        return integrity.read_parquet(path) if path else None


Runs = str | os.PathLike[str] | list[Record]


def _parquet(table: pd.DataFrame) -> bytes:
    """Without statistics and schemas, which would be most of a small file."""
    import pyarrow as pa
    from pyarrow import parquet

    content, columns = pa.BufferOutputStream(), pa.Table.from_pandas(table, preserve_index=False)
    parquet.write_table(columns, content, compression="zstd", write_statistics=False, store_schema=False)
    return content.getvalue().to_pybytes()


def _safetensors(weights: Mapping[str, "Tensor"]) -> bytes:
    # A run without weights need not import PyTorch.
    save = import_module("safetensors.torch" if weights else "safetensors.numpy").save
    # Cloned, since safetensors refuses tied weights.
    tensors = {name: value.detach().cpu().contiguous().clone() for name, value in weights.items()}
    return save(tensors, {"format": str(WEIGHTS_FORMAT)})


def has_record(folder: Path) -> bool:
    """Whether a run is recorded in `folder`, and undamaged. Weights and vectors may be absent: reports use none."""
    return not integrity.damage_in(folder) and (folder / SUMMARY).is_file()


def is_done(folder: Path, products: Sequence[str | Path]) -> bool:
    """Whether a run is recorded, and what later runs need of it is there."""
    return has_record(folder) and all(Path(product).exists() for product in products)


def write_record(
    folder: Path,
    summary: Mapping[str, Any],
    predictions: pd.DataFrame,
    weights: Mapping[str, "Tensor"],
    tables: Mapping[str, pd.DataFrame] | None = None,
) -> bool:
    """Store a run by one rename. If it is already recorded, that record stays and the result is False.

    A damaged record is first moved to the folder `.damaged` beside it.

    The columns of `predictions` that hold arrays are large, and no report needs them. Like the weights, they get a
    file of their own, which can be left out when records are shared.

    :param folder: The run's own folder, as `Experiment.record_folder` gives it.
    :param summary: What goes into run.json. It needs the entries of the example below.
    :param predictions: A row for each test item.
    :param weights: The trained weights by name. It may be empty.
    :param tables: Further tables by name, which `Record.table` reads.

    >>> from pathlib import Path
    >>> import pandas as pd
    >>> import blmlib
    >>> from blmlib.experiments.runs import write_record
    >>> summary = {"identity": "first", "experiment": "counting", "config": {"seed": 0}, "seconds": 1.0}
    >>> summary["metrics"] = {"my test": {"accuracy": 0.5}}
    >>> predictions = pd.DataFrame({"item": [1, 2], "solved": [True, False]})
    >>> write_record(Path("my_runs/first"), summary, predictions, weights={})
    True
    >>> blmlib.load_runs("my_runs")[["experiment", "test", "accuracy"]]
      experiment     test  accuracy
    0   counting  my test       0.5
    """
    if has_record(folder):
        return False
    if folder.name == summary.get("identity") or (folder / SUMMARY).exists():  # else it may be any folder of the user's
        integrity.set_aside_if_damaged(folder)
    arrays = [name for name, first in predictions.head(1).to_dict("list").items() if first and np.ndim(first[0])]
    files = {PREDICTIONS: predictions.drop(columns=arrays), **({VECTORS: predictions[arrays]} if arrays else {})}
    files |= {f"{name}.parquet": table for name, table in (tables or {}).items()}
    try:
        with whole_or_nothing(folder) as draft:
            draft.mkdir()
            for name, table in files.items():
                (draft / name).write_bytes(_parquet(table))
            (draft / WEIGHTS).write_bytes(_safetensors(weights))
            whole = integrity.with_checksums({"format": FORMAT, **summary, "versions": library_versions()}, draft)
            (draft / SUMMARY).write_text(json.dumps(whole, indent=1) + "\n", encoding="utf-8")
    except StorageError:
        if has_record(folder):  # another process finished the same run first
            return False
        raise
    return True


def read_record(folder: str | os.PathLike[str]) -> Record:
    """The run stored in a folder, as a `Record`.

    :param folder: The folder of one run, which holds its run.json.

    >>> import blmlib
    >>> from blmlib.experiments.runs import read_record
    >>> from blmlib.runner.notebooks import book_results
    >>> runs = blmlib.load_runs(book_results() / "agrf")
    >>> record = read_record(runs["folder"][0])
    >>> record.summary["experiment"], record.summary["config"]["train"]
    ('train', 'agrf/I')
    """
    return Record(Path(folder), integrity.read_summary(Path(folder)))


def find_records(folder: str | os.PathLike[str]) -> list[Record]:
    """Every run at or below `folder`. A run that is stored twice counts once, so it is never averaged twice."""
    root = Path(folder).expanduser()
    if not root.is_dir():
        raise InputError(f"{root}: no such folder of runs.")
    records: dict[str, Record] = {}
    # rglob alone would not enter a record's folder that is a symbolic link.
    patterns = [f"{depth}{name}" for depth in ("", "**/*/") for name in (SUMMARY, PREDICTIONS, WEIGHTS)]
    for place in sorted({path.parent for pattern in patterns for path in root.glob(pattern)}):
        if any(part.startswith(".") for part in place.relative_to(root).parts):
            continue  # a draft that a killed run left, or a record that was set aside
        if not (place / SUMMARY).exists():
            warnings.warn(f"{place} has files of a record but no {SUMMARY}, so it counts as no run.", stacklevel=2)
            continue
        record = read_record(place)
        twin = records.setdefault(record.summary["identity"], record)
        if list(twin.summary["metrics"].values()) != list(record.summary["metrics"].values()):
            raise InputError(
                f"{twin.folder} and {record.folder} record the same run with different results "
                "(another machine may round differently). Keep one of them."
            )
    if not records:
        raise InputError(f"{root} holds no run records.")
    return list(records.values())


def records_of(source: Runs, experiment: str, only: str | None = None) -> list[Record]:
    """The runs of one notebook, at or below a folder or among some records. `only` names some, with commas."""
    found = source if isinstance(source, list) else find_records(source)
    place = "The list" if isinstance(source, list) else source
    if not (records := [record for record in found if record.summary["experiment"] == experiment]):
        raise InputError(f"{place} holds no runs of the {experiment} notebook.")
    named = {record.summary["identity"]: record for record in records}
    if lacking := [name for name in names_in(only) if name not in named]:
        raise InputError(f"{place} holds no run {lacking[0]} of the {experiment} notebook.")
    return [named[name] for name in dict.fromkeys(names_in(only))] or records


def repeat_warnings(records: Sequence[Record]) -> None:
    """Say, in one warning, what the runs' token checks found. Whoever reads a score may not have seen its run."""
    if not (checked := [record.summary for record in records if record.summary.get("tokens")]):
        return
    from blmlib.models.token_check import warnings_of

    if found := list(dict.fromkeys(text for summary in checked for text in warnings_of(summary))):
        more = len(found) - _WARNINGS_SHOWN
        rest = f" The entry `tokens` in the runs' {SUMMARY} has {more:,} more of this kind." if more > 0 else ""
        warnings.warn(" ".join(found[:_WARNINGS_SHOWN]) + rest, stacklevel=3)


def load_runs(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """A row for each run and test set at or below `folder`.

    The columns are `run` (its folder's name), the config's fields, `test` (one test set's name), that set's
    metrics such as `f1`, `seconds`, and `folder`. `revision`, `correction`, `train_checksum`, `test_checksum` and
    `method` tell apart runs whose models or files merely have the same names.

    :param folder: Where the run records are, at any depth.

    >>> import blmlib
    >>> from blmlib.runner.notebooks import book_results
    >>> runs = blmlib.load_runs(book_results() / "agrf")
    >>> joint = runs.query("system == '1x2+5' and split == 'random'")
    >>> print(f"{len(joint)} runs, with a mean F1 of {joint['f1'].mean():.2f}")
    5 runs, with a mean F1 of 0.99
    """
    repeat_warnings(records := find_records(folder))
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
        for record in records
        for test, metrics in record.summary["metrics"].items()
    )


def _provenance(summary: Mapping[str, Any], test: str) -> dict[str, Any]:
    data = summary.get("data", {})
    return {
        "revision": summary.get("embedding", {}).get("revision"),
        "correction": summary.get("embedding", {}).get("correction"),
        "train_checksum": data.get("train", {}).get("checksum"),
        "test_checksum": data.get(f"test {test}", {}).get("checksum"),
        "method": summary.get("method"),
    }


def library_versions() -> dict[str, str]:
    """The software behind a result."""
    libraries = {name: metadata.version(name) for name in ("torch", "transformers", "numpy")}
    return {"blmlib": __version__, "python": platform.python_version(), **libraries}


keep_old_names(__name__)
