"""The encoder controls, the layers and the several training sets of `blmlib report blm`."""

from pathlib import Path

import pandas as pd
import pytest
from support import as_read
from typesetting import needs_latex, typeset

from blmlib import Problem, load_runs, write_problems
from blmlib.blm.report import sweep_for
from blmlib.blm.report_plan import ReportPlan, named_files
from blmlib.runner.sweep import Sweep


def planned(content):
    configs = [cell.config for cell in Sweep(Path("sweep.yml"), Path("runs"), content).cells]
    return {(c.system, c.encoder.startswith("untrained:"), c.layer, c.pooling, c.context_rows) for c in configs}


def table(name):
    return pd.read_csv(f"report/tables/{name}.csv", encoding="utf-8-sig")


def write_set(path, count, marks, flipped=False):
    """The answer has the mark of row 1, or with `flipped` the other one. So one word of one row decides."""
    problems = []
    for number in range(count):
        side, answers = number % 2, tuple(f"{mark} {number}" for mark in marks)
        turn = number // 2 % 2
        context = (f"{marks[side]} {number} .", f"que {number}")
        problems.append(Problem(context, answers[::-1] if turn else answers, side ^ flipped ^ turn, id=str(number)))
    write_problems(problems, path)


def test_every_system_gets_its_twin_and_layer_0_and_the_matcher_gets_single_rows(bert):
    sweep = sweep_for("agreement/I:50", [bert], quick=True)
    assert planned(ReportPlan(sweep, ["agreement/I:50"]).whole()) - planned(sweep) == {
        *(("1x2+5", True, -1, "cls", None), ("1x2+5", False, 0, "mean", None)),
        *(("matcher", True, 2, "tokens", None), ("matcher", False, 0, "tokens", None)),
        *(("matcher", False, 2, "tokens", str(row)) for row in range(1, 8)),
    }
    assert planned(ReportPlan(sweep, ["agreement/I:50"], controls=False).whole()) == planned(sweep)


def test_a_run_that_is_a_control_already_gets_none_twice(bert):
    changes = {"layer": "0", "context_rows": "1,2"}
    sweep = sweep_for("agreement/I:50", [f"untrained:{bert}"], ["matcher"], 1, changes=changes)
    assert len(Sweep(Path("sweep.yml"), Path("runs"), ReportPlan(sweep, ["agreement/I:50"]).whole()).cells) == 2


def test_all_layers_are_run_on_the_encoder_and_its_twin(bert):
    curves = ReportPlan(sweep_for("agreement/I:50", [bert], ["7"], 1), ["agreement/I:50"], "all").curves()
    assert planned(curves) == {
        ("7", twin, layer, "cls" if layer else "mean", None) for twin in (False, True) for layer in range(4)
    }


def test_a_file_with_an_equals_sign_in_its_name_is_that_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("k=2.csv").touch()
    Path("k=3.csv").touch()
    assert named_files(["k=2.csv", "é 2=k=3.csv"]) == {"k=2.csv": "k=2.csv", "é 2": "k=3.csv"}


@pytest.mark.slow
def test_a_set_that_surface_cues_solve_gets_a_warning_before_anything_else(command, bert):
    write_set("mine.csv", 100, ("le", "les"))
    status, output = command("report", "blm", "mine.csv", "--encoder", bert, "--system", "matcher", "--quick")
    assert status == 0, output
    top = as_read(Path("report/index.html").read_text("utf-8").partition("</style>")[2].partition("<h2")[0])
    assert "no gain over the strongest control" in top and "Surface cues solve this set" in top
    assert "One row decides" in top and "on row 1 alone" in top
    controls, runs = table("controls").set_index("control"), load_runs("report/runs")
    assert list(controls.index) == ["untrained encoder", "layer 0", "best single row", "no context", "best shortcut"]
    assert controls["F1 of the control"]["layer 0"] == runs.query("layer == 0")["f1"].item() > 0.9
    assert table("scores")["encoder"].nunique() == 1 and len(runs) == 2 + 2 + 2


@needs_latex
@pytest.mark.slow
def test_layers_are_chosen_on_development_data_and_each_named_set_is_tested_on_all(command, bert):
    write_set("a.csv", 200, ("le", "les"))
    write_set("b.csv", 160, ("le", "les"), flipped=True)
    arguments = ["report", "blm", "same & so=a.csv", "flipped=b.csv", "--encoder", bert, "--quick", "--layers", "1,3"]
    status, output = command(*arguments, "-p", "epochs", 15)
    assert status == 0, output
    matrix = table("transfer").set_index(["trained on", "tested on"])["F1"]
    assert list(matrix.index) == [(a, b) for a in ("same & so", "flipped") for b in ("same & so", "flipped")]
    assert min(matrix.iloc[[0, 3]]) > 0.7 and max(matrix.iloc[[1, 2]]) < 0.3
    curves = table("layers")
    assert len(curves) == 2 * 2 * 3
    for task, own in curves.query("weights == 'trained' and layer > 0").groupby("encoder"):
        [chosen] = own.query("chosen").itertuples()
        assert chosen.development == own["development"].max()
        assert table("scores").set_index(["encoder", "system"])["F1"][task, "matcher"] == chosen.F1
    methods = " ".join(Path("report/methods.txt").read_text("utf-8").split())
    assert "We trained on layers 0, 1 and 3" in methods and "from same & so to 160 problems of flipped" in methods
    assert table("controls").groupby("encoder").size().tolist() == [5, 5] and typeset(Path("report"))
    assert "runs are recorded, so only the page is made" in command(*arguments, "-p", "epochs", 15, "--dry-run")[1]


def test_at_layer_0_a_system_reads_the_mean_and_not_a_first_token_that_never_changes(bert):
    sweep = sweep_for("agreement/I:50", [bert], ["7"], 1, changes={"layer": "0"})
    assert {run[2:4] for run in planned(ReportPlan(sweep, ["agreement/I:50"]).whole())} == {(0, "mean")}
