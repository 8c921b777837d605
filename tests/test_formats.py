"""What an earlier blmlib stored must open whole. Never regenerate these samples: add a folder for a new version."""

import shutil

import pytest
import torch
from support import ROOT

from blmlib import embed, encoders, load_runs, read_problems
from blmlib.blm.experiment import Run
from blmlib.runs import find_records
from blmlib.sweep import Sweep
from blmlib.training import Schedule, fit

V1 = ROOT / "tests/formats/v1"


def test_data_sets():
    problems = read_problems(V1 / "problems.csv")
    assert problems == read_problems(V1 / "problems.jsonl") == read_problems("agreement/III:2")
    assert problems[0].answer == "Xavier croit que les camionnettes devant l'hôpital bloquent le passage."
    assert problems[1].factors["seed"] == "panier" and len(problems[1].context_factors) == 7


def test_a_template():
    answers = {problem.answer for problem in read_problems(f"{V1}/template.yml/I")}
    assert answers == {"Lo specchio si è rotto nel corridoio.", "Gli specchi si sono rotti nel corridoio."}


def test_an_embedding_cache(tmp_path, monkeypatch):
    shutil.copytree(V1 / "cache", tmp_path / "cache")
    monkeypatch.setattr(encoders, "_load", lambda *_, **__: pytest.fail("the cache was not used"))
    vectors = embed(["Le chat dort.", "Les chats dorment."], Sweep(V1 / "sweep.yml").cells[0].config.encoder)
    torch.testing.assert_close(vectors[:, :2], torch.tensor([[-0.0059, 0.0318], [-0.0918, -0.4764]]), atol=1e-4, rtol=0)


def test_a_sweep_file_still_names_its_record():
    assert Sweep(V1 / "sweep.yml", V1 / "runs").listing().endswith("0 to run, 1 already recorded.")
    [row] = load_runs(V1 / "runs").to_dict("records")
    assert (row["system"], row["problems"], row["f1"], row["central"]) == ("1x2+2", 3, 0, 1)


def test_a_records_weights_give_its_predictions(tmp_path):
    from blmlib.blm.solving import solve

    [record], run = find_records(V1 / "runs"), Run(Sweep(V1 / "sweep.yml", tmp_path).cells[0].config)
    run.solver.load_state_dict(record.weights)
    answers = solve(run.solver, run.objective, run.embedded(*run.data.tests.values()))
    torch.testing.assert_close(
        answers.cosines.tolist(), [list(row) for row in record.predictions["cosines"]], atol=1e-3, rtol=0
    )


def test_a_checkpoint():
    result = fit(torch.nn.Linear(1, 1), 2, pytest.fail, pytest.fail, Schedule(2), V1 / "checkpoint.safetensors")
    assert [row["dev_score"] for row in result.history] == [0.5, 0.5]
