import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import torch
from support import ROOT

from blmlib import load_runs, read_problems, solve
from blmlib.errors import InputError
from blmlib.experiments.integrity import DamagedRecord, damage_in
from blmlib.experiments.runs import has_record, read_record, write_record


def write(folder, f1=0.5):
    metrics = {"a": {"f1": f1}, "b": {"f1": 0.25}}
    summary = {"experiment": "x", "identity": folder.name, "config": {"seed": 3}, "metrics": metrics, "seconds": 2.0}
    predictions, further = pd.DataFrame({"item": ["1"], "latent": [[0.5, 2.0]]}), pd.DataFrame({"x": [1]})
    return write_record(folder, summary, predictions, {"w": torch.ones(2)}, {"further": further})


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def read_all(folder):
    record = read_record(folder)
    return record.summary, record.predictions.to_json(), record.table("further").to_json(), str(record.weights)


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
    assert has_record(tmp_path) and not damage_in(tmp_path)


@pytest.mark.parametrize("name", ["run.json", "predictions.parquet", "further.parquet", "vectors.parquet", "weights.*"])
def test_no_flipped_bit_changes_what_is_read(name, tmp_path):
    write(folder := tmp_path / "one")
    [path], expected = folder.glob(name), read_all(folder)
    whole, refused = path.read_bytes(), 0
    places = range(0, len(whole), 1 if name == "run.json" else 19)
    for place in places:
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << place % 8]) + whole[place + 1 :])
        try:
            assert read_all(folder) == expected
        except DamagedRecord:
            refused += 1
            assert not has_record(folder)
    assert refused > 0.95 * len(places)


@pytest.mark.parametrize("version", [1, 2, 7], ids="one bit from 3 to {}".format)
def test_a_record_cannot_pass_for_one_of_another_version(version, tmp_path):
    write(tmp_path / "one")
    path = tmp_path / "one/run.json"
    path.write_text(path.read_text().replace('"format": 3', f'"format": {version}'))
    assert "checksum" in damage_in(path.parent)


def test_a_shared_record_may_lack_its_large_files_and_have_other_line_ends(tmp_path):
    write(folder := tmp_path / "one")
    (folder / "run.json").write_bytes((folder / "run.json").read_bytes().replace(b"\n", b"\r\n"))
    for name in ("weights.safetensors", "vectors.parquet"):
        (folder / name).unlink()
    assert has_record(folder) and list(read_record(folder).predictions) == ["item"]
    (folder / "further.parquet").unlink()
    with pytest.raises(DamagedRecord, match=r"further\.parquet is missing"):
        read_record(folder).table("further")
    assert not has_record(folder)


@pytest.mark.parametrize("name", ["run.json", "predictions.parquet", "traversals.parquet", "weights.safetensors"])
def test_an_older_record_is_damaged_if_a_file_does_not_parse(name, tmp_path):
    folder = shutil.copytree(ROOT / "tests/formats/v2/runs/99e331c41181065f", tmp_path / "old")
    assert has_record(folder)
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    assert name in damage_in(folder) and not has_record(folder)


def test_each_damaged_record_is_kept_and_none_is_counted(tmp_path):
    write(folder := tmp_path / "one")
    for number, name in enumerate(("run.json", "predictions.parquet"), 1):
        (folder / name).unlink()
        remains = contents(folder)
        with pytest.warns(UserWarning, match=f"{name} is missing.*kept in"):
            assert write(folder, f1=number)
        assert contents(tmp_path / f".damaged/one-{number}") == remains
    assert load_runs(tmp_path)["f1"].tolist() == [2, 0.25]


def test_a_reader_says_that_it_skips_a_record_without_its_summary(tmp_path):
    write(tmp_path / "one")
    write(tmp_path / "two")
    (tmp_path / "two/run.json").unlink()
    with pytest.warns(UserWarning, match="two has files of a record but no run.json"):
        assert len(load_runs(tmp_path)) == 2


def test_a_folder_of_the_users_is_not_taken_for_a_damaged_record(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes.txt").touch()
    with pytest.raises(OSError, match="Cannot write"):
        write_record(tmp_path / "mine", {"identity": "abc"}, pd.DataFrame({"item": [1]}), {})
    assert (tmp_path / "mine/notes.txt").exists()


def test_solve_redoes_a_damaged_record(tmp_path):
    problems = read_problems("agreement/I:30")
    vectors = {text: [len(text), text.count("s")] for problem in problems for text in problem.sentences}
    options = {"vectors": vectors, "system": "ffnn", "epochs": 1, "runs": tmp_path}
    first = solve(problems, **options)
    expected = first.predictions
    (first.records[0].folder / "predictions.parquet").write_bytes(b"PAR1")
    with pytest.warns(UserWarning, match="does not match its checksum"):
        pd.testing.assert_frame_equal(solve(problems, **options).predictions, expected)


def test_a_linked_record_counts_and_a_copy_under_another_runs_name_is_not_that_run(tmp_path):
    write(elsewhere := tmp_path / "elsewhere" / ("a" * 16))
    (runs := tmp_path / "runs").mkdir()
    (runs / elsewhere.name).symlink_to(elsewhere)
    assert has_record(runs / elsewhere.name) and len(load_runs(runs)) == 2
    copy = shutil.copytree(elsewhere, runs / ("b" * 16))
    assert not has_record(copy) and "another run" in damage_in(copy)
