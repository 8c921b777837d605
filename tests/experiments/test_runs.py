import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import torch

from blmlib import load_runs
from blmlib.errors import InputError
from blmlib.experiments.runs import has_record, read_record, write_record


def write(folder, f1=0.5):
    metrics = {"a": {"f1": f1}, "b": {"f1": 0.25}}
    summary = {"experiment": "x", "identity": folder.name, "config": {"seed": 3}, "metrics": metrics, "seconds": 2.0}
    return write_record(folder, summary, pd.DataFrame({"item": ["1"]}), {"w": torch.ones(2)})


def test_a_row_for_each_run_and_test_set(tmp_path):
    write(tmp_path / "one")
    write(tmp_path / "deeper/two", f1=0.75)
    rows = load_runs(tmp_path).query("test == 'a'")[["run", "seed", "f1", "seconds"]].values.tolist()
    assert sorted(rows) == [["one", 3, 0.5, 2.0], ["two", 3, 0.75, 2.0]] and len(load_runs(tmp_path)) == 4


def test_a_record_is_never_replaced(tmp_path):
    assert write(tmp_path / "one") and not write(tmp_path / "one", f1=0.9)
    assert read_record(tmp_path / "one").summary["metrics"]["a"]["f1"] == 0.5


def test_a_record_appears_whole_or_not_at_all(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail)
    with pytest.raises(OSError, match="No space"):
        write(tmp_path / "one")
    assert not has_record(tmp_path / "one") and not list(tmp_path.iterdir())


def test_a_run_stored_twice_counts_once_unless_the_copies_disagree(tmp_path):
    write(tmp_path / "one")
    shutil.copytree(tmp_path / "one", tmp_path / "copy/one")
    write(tmp_path / ".draft-left-by-a-kill/two")
    assert len(load_runs(tmp_path)) == 2
    write(tmp_path / "elsewhere/one", f1=0.6)
    with pytest.raises(InputError, match="same run with different results"):
        load_runs(tmp_path)


def test_a_newer_format_and_an_empty_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match="no run records"):
        load_runs(tmp_path)
    (tmp_path / "run.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="format version 99"):
        load_runs(tmp_path)
