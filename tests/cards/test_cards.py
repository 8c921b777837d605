"""A model's card: its schedule, its making, and the book's reference models."""

import json
import time

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, SHARED, tiny_writer

import blmlib
from blmlib import InputError
from blmlib.cards import making, pages
from blmlib.cards.card import DONE, SUMMARY, Card
from blmlib.cards.making import CardMaker
from blmlib.cards.schedule import Ladder, Schedule
from blmlib.cards.tests import CardTest, Model, card_tests
from blmlib.experiments.cells import config_class, defaults_of
from blmlib.experiments.runs import find_records
from blmlib.runner import workers
from blmlib.runner.jobs import Outcome
from blmlib.runner.notebooks import Notebook


def small_tests():
    """Two of the real tests, on data that needs no download, and one whose data cannot be had."""
    by_name = {test.name: test.model_dump() for test in card_tests()}
    pairs = by_name["BLiMP"] | {"parameters": {"test": "examples/minimal_pairs"}, "sizes": [3, 8], "book": 3}
    absent = by_name["Zorro"] | {"parameters": {"test": "absent.csv"}}
    kinship = by_name["kinship, stated"] | {"sizes": [4, 8], "book": 4}
    kinship["parameters"] = kinship["parameters"] | {"test": "kinship/test/6.2:20"}
    return [CardTest(**each) for each in (pairs, absent, kinship)]


@pytest.fixture
def small_card(monkeypatch):
    monkeypatch.setattr(making, "card_tests", small_tests)


@pytest.fixture
def in_this_process(small_card, monkeypatch, quiet_figures):
    """The names of the jobs that were done. Neither they nor the page get a kernel."""
    from support import run_cells

    done = []

    def run_job(job, _):
        done.append(job.name)
        run_cells(Notebook.find(job.notebook), job.values)
        return Outcome(job.name)

    def write_page(_, page, values, draft):
        run_cells(Notebook.find(page.notebook), {"card": str(values["card"]), "export": str(draft)})
        (draft / "index.html").touch()

    monkeypatch.setattr(workers, "run_job", run_job)
    monkeypatch.setattr(making.ReportFolder, "write_page", write_page)
    return done


def climb(costs, budget, slowness):
    ladders = [Ladder(str(cost), [1, 2, 4, 8, 16], lambda added, cost=cost: 1 + cost * added) for cost in costs]
    schedule = Schedule(ladders, budget)
    while step := schedule.next_step():
        ladder, size = step
        ladder.climbed(size, slowness * ladder.guess(size - ladder.size))
    return schedule


@given(st.lists(st.floats(0.1, 50), min_size=1, max_size=8), st.floats(1, 2000), st.floats(0.1, 10))
def test_a_schedule_keeps_its_budget_once_it_knows_the_speed(costs, budget, slowness):
    schedule = climb(costs, budget, slowness)
    assert schedule.left > -1e-6 or sum(ladder.size for ladder in schedule.ladders) == 1


def test_each_cheap_test_gets_a_score_before_any_grows_and_a_costly_one_waits():
    assert [ladder.size for ladder in climb([1, 2, 3, 90], 10, 1).ladders] == [1, 1, 1, 0]
    assert [ladder.size for ladder in climb([1, 2, 3, 90], 10_000, 1).ladders] == [16] * 4


def test_every_test_has_valid_parameters_for_each_model_that_it_takes(writer):
    encoder = Model.of(writer).encoder
    for test in card_tests():
        assert test.book in (None, *test.sizes) and test.sizes == sorted(test.sizes)
        for head in test.heads or [None]:
            for values in test.runs_of(Model(writer, encoder, head), test.sizes[0], {"precision": "bfloat16"}):
                assert config_class(test.notebook).check(values).precision == "bfloat16"


def test_a_card_says_what_it_skipped_and_a_longer_one_builds_on_a_shorter(in_this_process, writer, masked, tmp_path):
    out = tmp_path / "report"
    CardMaker([writer, masked], None, out).make()
    first = Card(out)
    summary = pd.read_csv(out / "tables/summary.csv").set_index(["model", "test"])
    assert list(first.summary().columns[:7]) == SUMMARY
    assert summary.loc[("tiny-masked", "kinship, stated"), "status"].endswith("and this is a masked model")
    assert "absent.csv" in summary.loc[("tiny-writer", "Zorro"), "status"]
    rows = first.results["tiny-writer", "BLiMP"].cell.predictions
    row = summary.loc[("tiny-writer", "BLiMP")]
    assert [row["score"], row["control"]] == pytest.approx(
        [rows["solved"].mean(), rows[["shorter", "trigram"]].mean().max()]
    )
    assert row["low"] < row["score"] < row["high"] and row["items"] == 12

    CardMaker([writer], 60, tmp_path / "longer").make()
    beside = Card(tmp_path / "longer").beside(first).set_index(["test", "rival"])
    assert Card(tmp_path / "longer").results["tiny-writer", "BLiMP"].rows.shape[0] == 32
    assert beside.loc[("BLiMP", "tiny-writer"), ["items", "lead"]].tolist() == [
        12,
        0,
    ]  # the same model, on the same items
    assert first.beside(Card()).query("test == 'BLiMP'").empty  # these pairs only have the name of the book's

    in_this_process.clear()
    before = (tmp_path / "longer/tables/summary.csv").read_bytes()
    CardMaker([writer], 60, tmp_path / "longer").make()
    assert in_this_process == [] and (tmp_path / "longer/tables/summary.csv").read_bytes() == before


def test_stages_of_one_training_give_curves(in_this_process, tmp_path):
    stages = [str(tiny_writer(tmp_path / f"checkpoint-{step}", seed=step)) for step in (1000, 20)]
    CardMaker(stages, None, tmp_path / "report").make()
    assert Card(tmp_path / "report").revisions() == {"checkpoints": ["checkpoint-20", "checkpoint-1000"]}
    assert (tmp_path / "report/figures/curves-1.pdf").is_file() and (
        tmp_path / "report/tables/differences.csv"
    ).is_file()


def test_a_run_that_fails_or_is_out_of_time_leaves_the_other_tests(in_this_process, writer, tmp_path, monkeypatch):
    def failing(job, share, run_job=workers.run_job):
        return (
            Outcome(job.name, f"KeyError: no luck in {tmp_path}/x.csv (see {job.out})")
            if "clutrr" in job.notebook
            else run_job(job, share)
        )

    monkeypatch.setattr(workers, "run_job", failing)
    with pytest.warns(UserWarning, match="failed for tiny-writer"):
        CardMaker([writer], 60, tmp_path / "report").make()
    seconds = json.loads((tmp_path / "report/card.json").read_text())["seconds"]
    with pytest.warns(UserWarning, match="failed for tiny-writer"):
        CardMaker([writer], 60, tmp_path / "report").make()
    assert json.loads((tmp_path / "report/card.json").read_text())["seconds"] == seconds
    statuses = Card(tmp_path / "report").summary().set_index("test")["status"]
    assert statuses[["BLiMP", "kinship, stated"]].tolist() == [DONE, "failed: no luck in x.csv"]
    monkeypatch.setattr(workers, "run_job", lambda job, _: time.sleep(0.5) or Outcome(job.name))
    with pytest.raises(blmlib.errors.BlmlibError, match="no test was finished"):
        CardMaker([writer], 0.001, tmp_path / "hurried").make()
    assert "Give more --minutes" in (tmp_path / "hurried/card.json").read_text()


def test_what_is_wrong_is_said_before_any_run(small_card, writer, bert, command, tmp_path):
    narrow = str(tiny_writer(tmp_path / "narrow", window=60))
    status, output = command("report", "model", bert, narrow, "--dry-run")
    assert status == 0 and "no usable head" in output and "past the window of narrow, 60" in output
    for arguments, message in [
        ([writer, writer], "are the same model"),
        ([writer, "-p", "shots", "3"], "cannot be set for a card"),
        ([writer, "-p", "opening", "<z>"], "has no token '<z>'"),
        ([writer, "-p", "within_word", "true"], "applies to masked models"),
        ([writer, "--minutes", "0"], "above 0"),
        ([writer, "--minutes", "3", "--book-sizes"], "not both"),
        (["-p", "chat", "false"], "Name at least one model"),
    ]:
        status, output = command("report", "model", *arguments)
        assert status == 2 and message in output
    assert not (tmp_path / "report").exists()
    with pytest.raises(InputError, match="holds no card"):
        Card(tmp_path)


@pytest.mark.slow
def test_the_whole_command_with_real_kernels(small_card, writer, command, tmp_path):
    status, output = command("report", "model", writer, "--minutes", "20")
    assert status == 0 and "kinship, stated" in output, output
    assert all(record.summary["sweep"] for record in find_records(tmp_path / "report/runs"))
    assert "What was not scored" in (tmp_path / "report/index.html").read_text("utf-8")
    assert (
        "0 to run, 1 already recorded"
        in command("sweep", "report/sweeps/blimp.yml", "--runs", "report/runs", "--dry-run")[1]
    )


@pytest.mark.slow
def test_a_test_of_vectors_stands_beside_its_encoder_controls(in_this_process, masked, tmp_path, monkeypatch):
    if not SHARED.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    monkeypatch.setenv("BLMLIB_DATA", str(SHARED))
    small = [test.model_dump() | {"sizes": [100], "book": 100} for test in card_tests() if test.depth]
    small[0]["parameters"] |= {"test_limit": 40, "epochs": 2}
    monkeypatch.setattr(making, "card_tests", lambda: [CardTest(**each) for each in small])
    CardMaker([masked], None, tmp_path / "report").make()
    card, runs = Card(tmp_path / "report"), find_records(tmp_path / "report/runs")
    scores = card.controls().set_index(["test", "control"])["score"]
    for experiment, test in zip(("train", "sentence_probe", "word_probe"), small, strict=True):
        own = [run for run in runs if run.summary["experiment"] == experiment]
        [twin] = [run for run in own if run.summary["embedding"]["model"].startswith("untrained:")]
        [bare] = [run for run in own if run.summary["config"]["layer"] == 0]
        found = scores[test["scores"][0]["name"]]
        expected = [run.predictions["solved"].mean() for run in (twin, bare)]
        assert [found["untrained model"], found["layer 0"]] == pytest.approx(expected)
    assert "best single row" in scores["matrices, trained matcher"]


def test_the_reference_records_are_the_runs_that_the_card_asks_for():
    card, by_name = Card(), {test.name: test for test in card_tests()}
    entries = json.loads((ROOT / "book/cards/card.json").read_text("utf-8"))["entries"]
    records = {record.folder.name: record.summary for record in find_records(ROOT / "book/cards")}
    assert len(card.models) >= 6 and {run for entry in entries for run in entry["runs"]} == set(records)
    for entry in (entry for entry in entries if entry["test"] in by_name):
        test, model = by_name[entry["test"]], Model(entry["model"], None, card.models[entry["model"]]["head"])
        assert (entry["status"] == DONE) == bool(test.book and not test.why_not(model)), entry
        for run in entry["runs"]:
            [values] = test.runs_of(model, test.book, {})
            planned = config_class(test.notebook).check(values).model_dump(exclude={"runs", "standardise"})
            defaults = defaults_of(records[run]["experiment"])  # a parameter may be newer than the record
            assert records[run]["sweep"] and planned.items() <= (defaults | records[run]["config"]).items()
    assert all(pages.methods(card).values())


@pytest.mark.slow
def test_a_new_card_has_the_items_of_the_reference_models(writer, monkeypatch, tmp_path):
    """A change to a generator or a reader would otherwise leave every comparison empty, or pair the wrong items."""
    if not SHARED.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    monkeypatch.setenv("BLMLIB_DATA", str(SHARED))
    card = Card()
    name = "openai-community/gpt2"
    model = Model.of(f"{name}@{card.models[name]['revision']}")
    for test in (test for test in card_tests() if test.book and not test.why_not(model)):
        [values] = test.runs_of(model, test.book, {})
        assert (
            config_class(test.notebook).check(values).identity()
            == card.results[name, test.name].cell.summary["identity"]
        )
