"""The system `prompt` in each study: its questions, its controls, its records, and the reports that read them."""

import numpy as np
import pytest
from support import as_read, report, run_cells, tiny_writer

import blmlib
from blmlib import InputError
from blmlib.blm.analysis.study import Study, score_table
from blmlib.blm.config import TrainConfig
from blmlib.blm.report import sweep_for
from blmlib.clutrr.config import ClutrrConfig
from blmlib.clutrr.experiment import ClutrrRun
from blmlib.clutrr.results import Results
from blmlib.experiments.prompt_files import own_prompt, read_wording
from blmlib.models.prompting import TIE, Choice, Prompter, Question
from blmlib.nli import report as nli_report
from blmlib.nli.config import NliConfig
from blmlib.nli.experiment import NliRun
from blmlib.nli.results import read_cells
from blmlib.runner.notebooks import Notebook

MATRICES = {"train": "spray-load/ALT-ATL/I:60", "folds": 5}
KINSHIP = {"train": "kinship/train/1.2:20", "test": "kinship/test/1.2-3:20", "test_limit": 6}
PAIRS = {"test_limit": 6, "permutations": 2}


@pytest.fixture
def prompted(writer, tmp_path):
    return {"system": "prompt", "encoder": writer, "runs": str(tmp_path / "runs")}


def test_a_prompt_is_laid_out_as_its_file_says_and_a_sentence_is_never_a_template():
    example = Question({"context": "1. One", "next": "2"}, ("Two", "Ten!"), 0)
    question = Question({"context": "1. {options} {0.__class__}", "next": "2"}, ("Yes", "No"), 1)
    option, letter = (read_wording("matrices", way) for way in ("option", "letter"))
    assert (
        option.as_one_text(question, [example])
        == f"{option.instruction}\n\n1. One\n2. Two.\n\n1. {{options}} {{0.__class__}}\n2."
    )
    assert option.answers(example) == ["Two.", "Ten!"] and letter.answers(example) == ["A", "B"]
    assert letter.as_one_text(question.rotated()).endswith("Candidates:\nA. No\nB. Yes\nAnswer:")
    assert question.rotated().correct == 0


def test_equal_scores_are_a_tie_and_the_mean_may_choose_otherwise():
    assert Choice(np.array([-1.0, -1.0, -2.0]), np.ones(3)).chosen == TIE
    choice = Choice(np.array([-2.0, -3.0]), np.array([1, 3]))
    assert (choice.chosen, choice.chosen_by_mean) == (0, 1)


@pytest.mark.parametrize("chat", [False, True])
def test_a_matrixs_scores_are_those_of_its_continuations(chat, prompted, writer):
    cell = blmlib.solve(**MATRICES, **prompted, test_limit=2, chat=chat)
    config = TrainConfig.check(MATRICES | prompted | {"test_limit": 2, "chat": chat})
    row, question = cell.with_sentences().iloc[0], next(iter(config.asked.values()))[0].intact
    shown = config.prompter.shown(question)
    assert all(sentence in shown for sentence in row["context"]) and shown.startswith("<s>user") == chat
    assert row["chosen"] == np.argmax(row["scores"]) and cell.summary["prompting"]["chat"] == chat
    if not chat:
        expected = blmlib.score_continuations(shown, [f" {answer}" for answer in row["answers"]], writer)
        np.testing.assert_allclose(row["scores"], expected, atol=1e-3)


def test_each_control_catches_the_reader_that_it_is_for(prompted, monkeypatch):
    config = TrainConfig.check(MATRICES | prompted | {"answer_by": "letter"})
    [problems], [asked] = config.data.tests.values(), config.asked.values()
    answer_after = {each.intact.slots["context"]: problem.answer for each, problem in zip(asked, problems, strict=True)}
    place_of = {frozenset(problem.answers): problem.correct for problem in problems}

    kept = []

    def scores(prefers):
        def choose(_, questions, device):
            rows = [[prefers(each, place) for place in range(len(each.options))] for each in questions]
            return [Choice(np.array(row, float), np.ones(len(row))) for row in rows]

        monkeypatch.setattr(Prompter, "choose", choose)
        [replies] = config.prompter.ask(config.asked).values()
        kept.append(replies.columns()["same_when_rotated"].mean())
        return [replies.solved(version).mean() for version in ("intact", "no_context", "shuffled_rows", "rotated")]

    assert scores(lambda each, place: each.options[place] == answer_after.get(each.slots["context"])) == [1, 0, 0, 1]
    assert scores(lambda each, place: each.options[place] in answer_after.values())[1:] == pytest.approx(
        [1, 1, 1], abs=0.2
    )
    assert scores(lambda each, place: place == place_of[frozenset(each.options)])[3] == 0
    assert (kept[0], kept[2]) == (1, 0)


def test_prompted_and_trained_systems_share_a_study_and_its_reports(prompted, writer, tmp_path, monkeypatch):
    blmlib.solve(**MATRICES, **prompted)
    blmlib.solve(**MATRICES, **prompted, answer_by="letter", shots=1, seed=[0, 1])
    blmlib.solve(**MATRICES, encoder=writer, pooling="mean", epochs=1, runs=prompted["runs"])
    study = Study(prompted["runs"])
    assert len(study.tasks) == 1 and sorted(len(cell.records) for cell in study.cells) == [1, 1, 2]
    names = list(score_table(study.cells).index)
    assert {"1x2+5", "no-context", "chance"} <= set(names) and sum(name.startswith("rotated") for name in names) == 1
    page = as_read(report("blm_report", prompted["runs"], monkeypatch))
    assert "We prompted tiny-writer with 1 solved example" in page and "joint latent" in page
    for chapter in ("performance", "errors"):
        assert "prompt" in report(chapter, prompted["runs"], monkeypatch)


def test_a_report_on_prompts_alone_speaks_of_no_training(prompted, monkeypatch):
    blmlib.solve(**MATRICES, **prompted)
    page = as_read(report("blm_report", prompted["runs"], monkeypatch))
    assert "We prompted" in page and not any(
        words in page for words in ("Adam", "We trained", "We embedded", "first look")
    )


def test_a_reports_sweep_gives_each_system_what_applies_to_it(writer, classifier):
    sweep = sweep_for("agreement/I:40", [writer], ["7", "prompt"], 3, True, {"answer_by": "letter", "lr": 0.1})
    trained, prompt = (sweep["parameters"] | grid for grid in sweep["grid"])
    assert (trained["seed"], trained["lr"], "answer_by" in trained) == ([0, 1, 2], 0.1, False)
    assert (prompt["seed"], prompt["answer_by"], "lr" in prompt, prompt["test_limit"]) == ([0], "letter", False, 200)
    grids = nli_report.sweep_for("examples/nli", [classifier, writer], changes={"chat": "false"})["grid"]
    assert grids == [{"encoder": classifier}, {"encoder": writer, "system": "prompt", "chat": "false"}]


@pytest.mark.parametrize("family", ["llama", "t5"])
def test_kinship_and_inference_are_recorded_as_their_trained_systems_are(family, prompted, tmp_path, monkeypatch):
    values = prompted | {"encoder": str(tiny_writer(tmp_path / "model", family)), "answer_by": "letter"}
    ClutrrRun(ClutrrConfig.check(KINSHIP | values)).record()
    ClutrrRun(ClutrrConfig.check(KINSHIP | {"system": "rules", "runs": values["runs"]})).record()
    rows = Results(values["runs"]).rows
    assert rows.groupby("system").size().to_dict() == {"rules": 12, "prompt, encoder=model": 12}
    assert (
        rows.query("system != 'rules'")[["no_context", "shuffled_rows", "rotated", "majority"]].notna().all(axis=None)
    )
    assert "prompt" in report("clutrr_length", values["runs"], monkeypatch)
    NliRun(NliConfig.check(PAIRS | values | {"train": "examples/nli", "shots": 2})).record()
    [cell] = read_cells(values["runs"])
    assert cell.model == "model, prompted" and {"no_context", "rotated", "majority"} <= set(cell.rows)
    assert (cell.rows.filter(regex="^as_").sum(axis=1) == 2).all()
    assert "We prompted model with 2 solved examples" in as_read(report("nli_report", values["runs"], monkeypatch))


def test_a_larger_sample_and_more_shots_add_to_the_smaller(prompted):
    small, large = (ClutrrConfig.check(KINSHIP | prompted | {"test_limit": n, "shots": n}) for n in (2, 5))
    assert all(large.data.tests[name][:2] == puzzles for name, puzzles in small.data.tests.items())
    assert large.prompter.examples[:2] == small.prompter.examples
    asked = next(iter(small.asked.values()))[0]
    story, shuffled = asked.intact.slots["story"], asked.shuffled_rows.slots["story"]
    assert "[" not in story and story != shuffled and sorted(story.split()) == sorted(shuffled.split())


def test_a_run_is_named_by_its_wording_and_not_by_its_file(prompted, tmp_path):
    def identity(text):
        (tmp_path / "mine.yml").write_text(text, "utf-8")
        return TrainConfig.check(MATRICES | prompted | {"prompt": tmp_path / "mine.yml", "test_limit": 1}).identity()

    ours = own_prompt("matrices").read_text("utf-8")
    assert (
        TrainConfig.check(MATRICES | prompted | {"test_limit": 1}).identity()
        == identity(ours)
        != identity(ours.replace("Write", "Say"))
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- a", "is a mapping"),
        ("format: 2", "Upgrade blmlib"),
        ("letter: {question: x}", "has no section option"),
        ("option: {question: '{contxt}'}", "Did you mean 'context'"),
        ("option: {question: 'Go on'}", r"lacks the slot \{context\}"),
        ("option: {question: '{context}', instruction: '{next}'}", "cannot have"),
        ("option: {question: '{context}', cue: x}", "cue is unknown"),
    ],
)
def test_a_faulty_prompt_file_is_named(text, message, tmp_path):
    (tmp_path / "mine.yml").write_text(text, "utf-8")
    with pytest.raises(InputError, match=message):
        read_wording("matrices", "option", str(tmp_path / "mine.yml"))


def test_what_cannot_work_is_refused_before_any_scoring(prompted, masked, tmp_path, monkeypatch):
    monkeypatch.setattr(Prompter, "choose", lambda *_: pytest.fail("it was scored"))
    narrow = str(tiny_writer(tmp_path / "narrow", window=300))
    for changes, message in [
        ({"encoder": narrow, "shots": 3}, r"problem \S+: .* past the window of narrow, 300.* fewer shots"),
        ({"encoder": masked}, "no head that continues a text"),
        ({"shots": 500}, "Parameter shots: 500 are asked for"),
        ({"lr": 0.1}, "lr does not apply to the system prompt"),
        ({"seed": 1}, "every seed would be the same run"),
        ({"system": "7", "shots": 1}, "shots does not apply to the system 7"),
    ]:
        with pytest.raises(InputError, match=message):
            blmlib.solve(**MATRICES | prompted | changes)
    with pytest.raises(InputError, match="train must be given for shots"):
        NliConfig.check(prompted | {"shots": 1})
    with pytest.raises(InputError, match="has no network"):
        blmlib.BlmSolver("prompt").fit(np.zeros((20, 9, 4)), np.arange(20) % 2)


@pytest.mark.parametrize(("name", "values"), {"train": MATRICES, "clutrr_train": KINSHIP, "nli": PAIRS}.items())
def test_each_notebook_runs_with_a_prompt(name, values, prompted, quiet_figures):
    run_cells(Notebook.find(name), values | prompted)
    assert set(blmlib.load_runs(prompted["runs"])["system"]) == {"prompt"}
