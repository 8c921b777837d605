"""`solve`, on problems and vectors that are held in memory."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from support import run_cells

import blmlib
from blmlib import InputError, Problem, load_results, load_runs, read_problems, solve, write_problems
from blmlib.blm import experiment
from blmlib.blm.analysis.study import Study
from blmlib.blm.building import load_solver
from blmlib.blm.config import TrainConfig
from blmlib.blm.problems import distinct_sentences
from blmlib.runner.notebooks import Notebook

PROBLEMS = read_problems("agreement/I:72")
SENTENCES = distinct_sentences(PROBLEMS)
VECTORS = dict(zip(SENTENCES, np.random.default_rng(0).normal(size=(len(SENTENCES), 12)), strict=True))
QUICK = {"epochs": 1, "system": "ffnn"}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_list_a_name_and_the_notebook_give_the_same_predictions(small_run, quiet_figures):
    run_cells(Notebook.find("train"), small_run)
    [of_notebook] = load_results(small_run["runs"])
    of_name, of_list = solve(**small_run | {"runs": "a"}), solve(**small_run | {"runs": "b", "train": PROBLEMS})
    pd.testing.assert_frame_equal(of_name.predictions, of_notebook.predictions, check_exact=True)
    pd.testing.assert_frame_equal(*(cell.predictions.drop(columns="test") for cell in (of_list, of_name)))
    assert of_list.minus(of_notebook).value == 0 and of_list.score() == of_notebook.score()


def test_a_rule_in_a_users_own_problems_and_vectors_is_learnt_and_the_control_stays_at_chance():
    numbers = np.random.default_rng(0).integers(2, size=400)
    words = ("one", "many")
    problems = [
        Problem([f"row {n} {words[number]}"], [f"answer {n} {word}" for word in words], number)
        for n, number in enumerate(numbers)
    ]
    vectors = {text: np.eye(2)[int("many" in text)] for text in distinct_sentences(problems)}
    cell = solve(problems[:300], problems[300:], vectors=vectors, system="matcher", epochs=5, seed=[0, 1])
    assert cell.score()["score"] == 1 and cell.score("no_context")["high"] < 0.7
    assert cell.minus("no_context").interval()[0] > 0.3
    rows = cell.with_sentences()
    assert len(rows) == 200 and list(rows["chosen_answer"]) == list(rows["answer"])
    assert list(rows["context"]) == [tuple(problems[300 + int(item)].context) for item in rows["item"]]


def test_folds_test_every_problem_once_and_a_recorded_run_is_not_trained_again(monkeypatch):
    cell = solve(PROBLEMS, vectors=VECTORS, folds=4, fold=range(4), **QUICK)
    assert sorted(cell.predictions["item"]) == sorted(problem.id for problem in PROBLEMS)
    monkeypatch.setattr(experiment, "train_solver", pytest.fail)
    assert solve(PROBLEMS, vectors=VECTORS, folds=4, fold=range(4), **QUICK).score() == cell.score()
    assert [each.score() for each in load_results("runs")] == [cell.score()]


def test_a_seed_that_was_recorded_under_another_name_joins_the_cell():
    solve("agreement/I:72", vectors=VECTORS, seed=1, **QUICK)
    cell = solve(PROBLEMS, vectors=VECTORS, seed=[0, 1], **QUICK)
    assert cell.with_sentences().groupby("run").size().tolist() == [8, 8]


def test_test_sets_whose_names_were_swapped_are_not_mixed():
    for seeds, names in (([0], ["a.csv", "b.csv"]), ([0, 1], ["b.csv", "a.csv"])):
        write_problems(PROBLEMS[60:65], names[0])
        write_problems(PROBLEMS[65:], names[1])
        cells = solve(PROBLEMS[:60], names, vectors=VECTORS, seed=seeds, **QUICK)
    assert {cell.test: len(cell.with_sentences()) for cell in cells.values()} == {"b.csv": 10, "a.csv": 14}


def test_two_files_of_one_name_stay_apart_whichever_folds_they_ran():
    for problems, folds in ((PROBLEMS[:36], [0, 1, 2]), (PROBLEMS[36:], [2, 3])):
        write_problems(problems, "mine.csv")
        solve("mine.csv", vectors=VECTORS, folds=4, fold=folds, **QUICK)
    assert sorted(len(cell.records) for cell in load_results("runs")) == [2, 3] and len(Study("runs").tasks) == 2


def test_an_older_record_that_does_not_know_its_whole_set_joins_a_new_one():
    [older, _] = solve(PROBLEMS, vectors=VECTORS, fold=[0, 1], **QUICK).records
    for key in ("whole_set", "record_checksum", "file_checksums"):
        del older.summary[key]
    (older.folder / "run.json").write_text(json.dumps(older.summary | {"format": 2}))
    assert [len(cell.records) for cell in load_results("runs")] == [2]


def test_of_two_records_of_one_run_that_with_the_disturbances_counts():
    for disturb in (None, "rows"):
        solve(PROBLEMS, vectors=VECTORS, seed=range(3), disturb=disturb, **QUICK)
    [cell] = load_results("runs")
    assert cell.table("disturbed")["run"].nunique() == len(cell.records) == 3


def test_several_test_sets_give_a_cell_each(bert):
    cells = solve("agreement/I:72", ["agreement/I:72", "agreement/II:50"], encoder=bert, pooling="mean", **QUICK)
    assert {name: len(cell.predictions) for name, cell in cells.items()} == {"agreement/I:72": 8, "agreement/II:50": 5}


def test_training_is_one_call_after_which_no_result_trains(small_run, monkeypatch):
    run = experiment.Run(TrainConfig.check(small_run))
    untrained = {name: value.clone() for name, value in run.solver.state_dict().items()}
    fit = run.train()
    assert not any(torch.equal(value, untrained[name]) for name, value in run.solver.state_dict().items())
    monkeypatch.setattr(experiment, "train_solver", pytest.fail)
    assert run.train() is fit is run.fit and run.metrics and run.record()


def test_stored_predictions_find_their_sentences_under_the_lexical_split(bert):
    """The held-out problems are generated anew, so the whole set has others under their ids."""
    values = {"train": "agreement/III:100", "split": "lexical", "encoder": bert, "pooling": "mean", **QUICK}
    solve(**values)
    [tested] = TrainConfig.check(values).data.tests.values()
    assert list(load_results("runs")[0].with_sentences()["answer"]) == [problem.answer for problem in tested]


def test_predictions_are_never_joined_to_other_sentences():
    write_problems(PROBLEMS, "mine.csv")
    solve("mine.csv", vectors=VECTORS, **QUICK)
    [cell] = load_results("runs")
    shutil.move("mine.csv", "moved.csv")
    with pytest.raises(InputError, match=r"with_sentences\(train=.*mine.csv: no such file"):
        cell.with_sentences()
    write_problems([replace(problem, context=problem.context[::-1]) for problem in PROBLEMS], "mine.csv")
    with pytest.raises(InputError, match="not the problems"):
        cell.with_sentences()
    assert cell.with_sentences(train="moved.csv")["answer"].equals(cell.with_sentences(train=PROBLEMS)["answer"])


def test_own_vectors_give_what_their_encoder_gives_and_are_recorded_under_no_models_name(bert, tmp_path):
    vectors = blmlib.embed(SENTENCES, bert, pooling="mean")
    of_encoder = solve(PROBLEMS, encoder=bert, pooling="mean", epochs=2, runs="other")
    cached = sorted((tmp_path / "cache").rglob("*"))
    own = solve(PROBLEMS, vectors=dict(zip(SENTENCES, vectors, strict=True)), epochs=2)
    pd.testing.assert_frame_equal(own.predictions, of_encoder.predictions, check_exact=True)
    assert "roberta" not in json.dumps(own.summary) and sorted((tmp_path / "cache").rglob("*")) == cached
    [row] = load_runs("runs").to_dict("records")
    assert (row["encoder"], row["layer"], row["pooling"], len(row["revision"])) == ("own vectors", None, None, 32)
    with pytest.raises(InputError, match="your own vectors"):
        load_solver(own.records[0].folder)


def test_the_notebook_takes_a_file_of_own_vectors(quiet_figures):
    np.savez("mine.npz", sentences=SENTENCES, vectors=list(VECTORS.values()))
    run_cells(Notebook.find("train"), {"train": "agreement/I:72", "vectors": "mine.npz", "epochs": 1})
    assert load_runs("runs")[["encoder", "vectors"]].values.tolist() == [["own vectors", "mine.npz"]]


def test_own_vectors_are_known_by_their_content():
    np.savez("mine.npz", sentences=[f" {text}" for text in SENTENCES[::-1]], vectors=list(VECTORS.values())[::-1])
    same = {solve(PROBLEMS, vectors=each, **QUICK).summary["identity"] for each in (VECTORS, "mine.npz")}
    solve(PROBLEMS, vectors=VECTORS | {SENTENCES[0]: np.ones(12)}, seed=1, **QUICK)
    assert len(same) == 1 and [len(cell.records) for cell in load_results("runs")] == [1, 1]


FIRST, ROW = SENTENCES[0], np.ones(12)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"vectors": dict(list(VECTORS.items())[1:])}, r"train\[0\], Sent_1: .* has no vector for .* lacks 1 of"),
        ({"vectors": VECTORS | {FIRST: ROW * np.nan}}, "not finite"),
        ({"vectors": VECTORS | {"more": ROW[:5]}}, "has 5 numbers, and the first has 12"),
        ({"vectors": VECTORS | {"more": [ROW]}}, r"the shape \(1, 12\)"),
        ({"vectors": VECTORS | {"more": "text"}}, "not made of numbers"),
        ({"vectors": VECTORS | {f"{FIRST} ": ROW}}, "two different vectors"),
        ({"vectors": np.ones((3, 3))}, r"dict\(zip\(sentences, vectors\)\)"),
        ({"vectors": "pickled.npz"}, "pickled objects"),
        ({"vectors": "plain.npy"}, "not an .npz file"),
        ({"vectors": "short.npz"}, "Give a row for each"),
        ({"vectors": "newer.npz"}, "format version 2"),
        ({"encoder": "openai-community/gpt2"}, "encoder does not apply"),
        ({"disturb": "words"}, "disturb can only be rows"),
        ({"train": []}, "not empty"),
        ({"train": [{"context": ["a"]}]}, r"train\[0\] is .* not a blmlib.Problem"),
        ({"train": [Problem("abc", ("a", "b"), 0)]}, r"train\[0\].context: give a list"),
        ({"test": [Problem(("a",), ("a", None), 0)]}, r"test\[0\].answers\[1\]: None is not text"),
        ({"train": [Problem(("a",), ("a", "b"), 2)]}, "correct is 2.*from 0 to 1"),
        ({"train": [Problem(("a",), ("a", "b"), 0, ("x", "Correct"))]}, "labels"),
        ({"seed": []}, "seed: the list is empty"),
        ({"seed": [0, -1]}, "Parameter seed"),
        ({"epoch": 1}, "Did you mean 'epochs'"),
    ],
)
def test_bad_input_is_named_before_any_training(values, message, tmp_path):
    np.savez("pickled.npz", sentences=np.array(SENTENCES, object), vectors=list(VECTORS.values()))
    np.savez("short.npz", sentences=SENTENCES, vectors=[ROW])
    np.savez("newer.npz", sentences=[FIRST], vectors=[ROW], format=2)
    np.save("plain.npy", ROW)
    with pytest.raises(InputError, match=message):
        solve(**{"train": PROBLEMS, "vectors": VECTORS, **values})
    assert not (tmp_path / "runs").exists()
