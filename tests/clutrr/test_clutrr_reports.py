"""Records of both experiments, as tables and in the report chapters. The book's build runs those on its own."""

import re

import pandas as pd
import pytest
from support import ROOT, as_read, report

from blmlib import load_runs, write_puzzles
from blmlib.clutrr.config import ClutrrConfig
from blmlib.clutrr.experiment import ClutrrRun
from blmlib.clutrr.kinship.generation import Generator
from blmlib.clutrr.proving.proof_experiment import ProofConfig, ProofRun
from blmlib.clutrr.results import Results
from blmlib.clutrr.scores import share
from blmlib.experiments.runs import read_record
from blmlib.runner.sweep import Sweep

STORED = ROOT / "tests/formats/v2/clutrr"


@pytest.fixture(scope="module")
def mixture(generator, tmp_path_factory):
    root = tmp_path_factory.mktemp("clutrr")
    mine = root / "<b>$\\mine$.csv"
    write_puzzles([puzzle for task in (1, 3) for k in (2, 4) for puzzle in generator.stream(task, k, 4)], mine)
    shared = {"train": "kinship/train/1.2:20", "test": str(mine), "runs": str(root / "runs")}
    for values in ({}, {"seed": 1}, {"rounds": 1}, {"system": "gat"}, {"test": f"{mine},kinship/test/1.3:2"}):
        ClutrrRun(ClutrrConfig.check(shared | {"epochs": 1} | values)).record()
    ProofRun(ProofConfig.check(shared | {"proof": "np", "tokens": 300, "width": 6, "layers": 1})).record()
    return root / "runs"


def test_only_seeds_are_averaged_and_a_model_recorded_twice_counts_once(mixture):
    rows = Results(mixture).rows.query("length == 4 and task == 1")
    assert rows.groupby("system").size().to_dict() == {"composer": 8, "composer, rounds=1": 4, "gat": 4}
    assert rows["beyond"].all() and share(rows.query("system == 'gat'"))["high"] > 0.3


def test_retelling_a_pattern_does_not_narrow_a_perfect_scores_interval():
    rows = pd.DataFrame({"content": "a", "pattern": range(7), "seed": 0, "solved": True})
    assert share(pd.concat([rows] * 15))["low"] == share(rows)["low"] == pytest.approx(7 / (7 + 2.447**2), abs=1e-3)


def test_a_variant_is_named_even_when_it_is_alone(tmp_path):
    values = {"train": "kinship/train/1.2:5", "test": "kinship/all/1.2:2", "epochs": 1, "runs": str(tmp_path)}
    ClutrrRun(ClutrrConfig.check(values | {"system": "gat", "rounds": 1})).record()
    assert list(Results(tmp_path).runs["system"]) == ["gat, rounds=1"]


def test_two_files_of_one_name_stay_apart(tmp_path):
    for seed in (0, 1):
        write_puzzles(Generator(seed=seed).stream(1, 2, 5), path := tmp_path / "test.csv")
        values = {"train": "kinship/train/1.2:5", "test": str(path), "system": "rules", "runs": str(tmp_path)}
        ClutrrRun(ClutrrConfig.check(values)).record()
    assert Results(tmp_path).rows.groupby("source").size().tolist() == [5, 5]


# Of the stored runs, the composer solved three of four puzzles of three patterns, and the prover none.
KNOWN = {
    "clutrr_labels": ("derives the label of **18 of the 18**", "derives the label of **4 of the 4**"),
    "clutrr_length": ("composer 2 16 10648", "the composer scores 0.75 (0.06–0.99)"),
    "clutrr_noise": ("seeds a system: 1 to 2", "No run here was tested on two tasks of one length"),
    "proofs": ("No run here writes proofs", "complete proof sp 0.00 (0.00–0.86)"),
}


@pytest.mark.parametrize("name", KNOWN)
def test_a_report_reads_a_users_folder(name, mixture, monkeypatch):
    for folder, fact in zip((mixture, STORED / "runs"), KNOWN[name], strict=True):
        text = report(name, folder, monkeypatch)
        assert fact in as_read(text) and "<b>" not in text and not re.search(r"\bnan\b", text)


def test_the_noise_report_finds_what_was_planted(generator, tmp_path, monkeypatch):
    write_puzzles([each for task in (1, 3) for each in generator.stream(task, 2, 10)], mine := tmp_path / "mine.csv")
    run = ClutrrRun(
        ClutrrConfig(train="kinship/train/1.2:5", test=str(mine), system="gat", epochs=1, runs=str(tmp_path))
    )
    run.predictions["solved"] = [*[True] * 9, False, *[True] * 3, *[False] * 7]
    run.record()
    said = report("clutrr_noise", tmp_path, monkeypatch)
    assert "scores 0.90 on clean puzzles, and with noise from 0.30 (irrelevant)" in said


def test_stored_sweeps_still_name_their_records():
    for name in ("clutrr", "proofs"):
        assert Sweep(STORED / f"{name}.yml", STORED / "runs").listing().endswith("0 to run, 1 already recorded.")
    assert sorted(load_runs(STORED / "runs")["experiment"]) == ["clutrr_train", "proofs_train"]


def test_stored_rule_and_template_files():
    generator = Generator(rules=STORED / "rules.yml", templates=STORED / "templates.yml")
    assert re.fullmatch(
        r"(\[\w+\] raised \[\w+\], and is proud of h(im|er)\. ?){2}", next(generator.stream(1, 2)).story
    )


@pytest.mark.slow
def test_a_recorded_run_of_the_solver_comes_out_again(released, tmp_path):
    config = Sweep(ROOT / "book/studies/clutrr_labels.yml", tmp_path).cells[0].config
    run = ClutrrRun(config)
    assert run.metrics == read_record(ROOT / "book/results/clutrr_labels" / run.identity).summary["metrics"]
