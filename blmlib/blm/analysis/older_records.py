"""The shortcuts that a record of blmlib 0.1.0 lacks. Records are never edited, so they go into a file beside them.

`python -m blmlib.blm.analysis.older_records FOLDER` writes those files.
"""

import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import typer

from blmlib.blm.inputs import DATA_FIELDS, TrainInputs
from blmlib.blm.sets import shortcuts
from blmlib.data.storage import digest, write_file
from blmlib.errors import InputError
from blmlib.experiments.cells import config_of
from blmlib.experiments.runs import Record, records_of

FILE = "shortcuts.v1.parquet"
COMMAND = "python -m blmlib.blm.analysis.older_records"


def add_shortcuts(folder: str | os.PathLike[str]) -> list[Path]:
    """Score every shortcut for the `train` records that have only `lookup` and `central`, and list the files written.

    Nothing is trained. The problems are read or generated again, and must have the recorded checksums.
    """
    scored: dict[str, pd.DataFrame] = {}
    wanted: dict[Path, set[str]] = defaultdict(set)
    for record in (record for record in records_of(folder, "train") if "position" not in record.predictions):
        keys = {test: _key(record, test) for test in record.summary["metrics"]}
        wanted[record.folder.parent / FILE] |= set(keys.values())
        if set(keys.values()) <= set(scored):
            continue
        data = TrainInputs.check({name: config_of(record)[name] for name in DATA_FIELDS}).data
        if _checksums(data.describe()) != _checksums(record.summary["data"]):
            raise InputError(f"The problems of {data.name} are no longer those of the run in {record.folder}.")
        for test, credits in shortcuts.all_shortcuts(data.tests, data.learnt).items():
            scored[keys[test]] = credits.assign(data=keys[test], item=[problem.id for problem in data.tests[test]])
    for path, own in wanted.items():
        table = pd.concat([scored[key] for key in sorted(own)], ignore_index=True)
        write_file(path, table.to_parquet(compression="zstd", write_page_checksum=True))
    return list(wanted)


def shortcuts_beside(record: Record, test: str) -> pd.DataFrame:
    """What `add_shortcuts` wrote for one test set of a record, indexed by item. It may be empty."""
    if not (path := record.folder.parent / FILE).is_file():
        return pd.DataFrame()
    try:
        table = pd.read_parquet(path, filters=[("data", "==", _key(record, test))], page_checksum_verification=True)
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is damaged ({error}). Make it again: {COMMAND} {path.parent}") from None
    return table.drop(columns="data").set_index("item")


def _checksums(parts: Mapping[str, Mapping[str, Any]]) -> dict[str, str]:
    return {name: part["checksum"] for name, part in parts.items()}


def _key(record: Record, test: str) -> str:
    checksums = _checksums(record.summary["data"])
    return digest([checksums[part] for part in ("train", "dev", f"test {test}")])[:16]


def _main(folder: Path) -> None:
    """Score every shortcut for the older records at or below FOLDER."""
    try:
        print("\n".join(map(str, add_shortcuts(folder))) or "Every record has all the shortcuts.")
    except InputError as error:
        raise SystemExit(str(error)) from None


if __name__ == "__main__":
    typer.run(_main)
