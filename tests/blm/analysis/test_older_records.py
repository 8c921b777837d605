"""What the records of blmlib 0.1.0 lack: most shortcuts, and the verbs of the spray/load answers."""

import json
import re
import shutil

import pandas as pd
import pytest
from support import ROOT, as_read, report

from blmlib import read_problems
from blmlib.blm.analysis.older_records import FILE, add_shortcuts
from blmlib.blm.analysis.study import Study
from blmlib.blm.files import verbs
from blmlib.errors import InputError
from blmlib.experiments import stats

RESULTS = ROOT / "book/results"


@pytest.fixture
def older(tmp_path):
    return shutil.copytree(ROOT / "tests/formats/v1/runs", tmp_path / "runs")


def test_the_missing_shortcuts_are_named_and_then_added_beside_the_record(older, monkeypatch):
    assert "The best shortcut on agreement/I:30 is not known" in as_read(report("performance", older, monkeypatch))
    before = {path: path.read_bytes() for path in older.glob("*/*")}
    assert add_shortcuts(older) == [older / FILE]
    assert {path: path.read_bytes() for path in older.glob("*/*")} == before
    pd.testing.assert_frame_equal(*map(pd.read_parquet, (older / FILE, ROOT / "tests/formats/v1" / FILE)))


def test_the_first_format_is_read_and_a_damaged_file_is_refused(older):
    shutil.copy(ROOT / "tests/formats/v1" / FILE, older)
    [cell] = Study(older).cells
    assert cell.best_shortcut == "central" and "possible answers" in cell.shortcuts
    assert list(cell.shortcuts["lookup"]) == list(cell.predictions["lookup"])
    (older / FILE).write_bytes((older / FILE).read_bytes()[:-20])
    with pytest.raises(InputError, match=r"is damaged .* python -m"):
        _ = Study(older).cells[0].shortcuts


def test_other_problems_are_not_scored_for_a_record(older):
    [path] = older.glob("*/run.json")
    summary = json.loads(path.read_text())
    summary["config"]["data_seed"] = 1
    path.write_text(json.dumps(summary))
    with pytest.raises(InputError, match="no longer those of the run"):
        add_shortcuts(older)


def test_the_best_shortcuts_on_the_context_proof_sets():
    cells = Study(RESULTS / "context_proof").find(system="1x2+5")
    assert [cell.best_shortcut for cell in cells] == ["possible answers"] * 2
    assert [cell.shortcuts.mean().max() for cell in cells] == pytest.approx([1 / 12, 1 / 2])


def test_the_spray_load_intervals_resample_verbs():
    [cell] = Study(RESULTS / "spray_load").find("sle/ALT-ATL/I → sle/ALT-ATL/test", "1x2+5")
    rows = cell.predictions
    by_verb, by_problem = cell.share(), stats.share_over_runs(rows["solved"], rows["run"], rows["item"], 1500)
    assert rows["cluster"].nunique() == 30
    assert (by_problem["low"], by_problem["high"]) == pytest.approx((0.699, 0.746), abs=0.001)
    assert (by_verb["low"], by_verb["high"]) == pytest.approx((0.655, 0.791), abs=0.006)


def test_a_records_own_verbs_come_before_the_published_numbers():
    rows = pd.DataFrame({"test": "sle/ALT-ATL/test", "item": ["0", "1"], "factor_alternant": "ATL"})
    assert list(verbs.recorded_verbs(rows.assign(answer_verb="piled"))) == ["piled"] * 2
    assert list(verbs.recorded_verbs(rows.assign(answer_verb=["piled", None]))) == ["verb 0", "verb 1"]


@pytest.mark.parametrize("group", ["ALT-ATL", "ATL-ALT"])
def test_the_shipped_verbs_are_only_numbers_and_come_out_again(group, authors):
    shipped = json.loads(verbs.PUBLISHED.read_text())[group]
    problems = read_problems(authors / f"spray_load/{group}_test.jsonl")
    assert re.fullmatch(r"[\d ]+", shipped) and shipped == verbs.numbered_verbs(problems)
    assert all(verbs.answer_verbs(problems)) and len(set(shipped.split())) == 30
