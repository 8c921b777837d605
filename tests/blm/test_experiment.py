import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest
import torch

from blmlib import load_runs, read_problems, write_problems
from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run
from blmlib.blm.generate.templates import BUILT_IN
from blmlib.errors import InputError
from blmlib.experiments.runs import read_record

pytestmark = pytest.mark.filterwarnings("ignore:.*are also trained on")


@pytest.fixture
def run(small_run):
    return lambda **changes: Run(TrainConfig.check(small_run | changes))


def saved(problems, path):
    write_problems(problems, path)
    return str(path)


@pytest.mark.parametrize(
    ("system", "size", "units"), [("ffnn", 0, 0), ("no-context", 0, 0), (5, 5, 5), ("1x2", 2, 1), ("2x2+5", 9, 7)]
)
def test_every_system_trains_and_leaves_a_whole_record(system, size, units, run, tmp_path):
    (each := run(system=system)).record()
    record = read_record(each.folder)
    predictions, [row] = record.predictions, load_runs(tmp_path / "runs").to_dict("records")
    assert list(predictions["item"]) == [problem.id for problem in each.data.tests["agreement/I:72"]]
    assert row["f1"] == (predictions["chosen"] == predictions["correct"]).mean() and row["system"] == str(system)
    assert row["f1_low"] <= row["f1"] <= row["f1_high"] and row["sentences_seen"] < row["words_seen"] < 1
    assert {len(latent) for latent in predictions["latent"]} == {size} and len(record.summary["kl_per_unit"]) == units
    assert list(record.history["epoch"]) == [1, 2] and set(predictions.query("solved")["label"]) <= {"Correct"}
    fresh = run(system=system).solver
    fresh.load_state_dict(record.weights)
    assert all(torch.equal(a, b) for a, b in zip(fresh.parameters(), each.solver.parameters(), strict=True))


@pytest.mark.parametrize("recipe", ["matched", "released"])
def test_the_same_seed_gives_the_same_predictions_and_another_gives_other_weights(recipe, run):
    first, again, other = (run(seed=seed, recipe=recipe, system=5) for seed in (0, 0, 1))
    pd.testing.assert_frame_equal(first.predictions, again.predictions, check_exact=True)
    assert list(other.predictions["item"]) == list(first.predictions["item"])
    assert not any(torch.equal(a, b) for a, b in zip(first.solver.parameters(), other.solver.parameters(), strict=True))


@pytest.mark.slow
def test_a_real_encoder_of_another_width_learns_from_the_context(run, tmp_path):
    eight_seeds = (BUILT_IN / "agreement.csv").read_text("utf-8").splitlines(keepends=True)[:9]
    (lexicon := tmp_path / "few.csv").write_text("".join(eight_seeds), "utf-8")
    encoder = "sentence-transformers/all-MiniLM-L6-v2"
    each = run(train="agreement/I", lexicon=lexicon, encoder=encoder, standardise=True, epochs=40)
    [metrics] = each.metrics.values()
    assert each.config.layout().shape == (24, 16) and metrics["f1"] > metrics["no_context"] + 0.25


def test_the_control_in_a_record_is_the_no_context_system(run):
    assert list(run().predictions["no_context"]) == list(run(system="no-context").predictions["solved"])


def test_ties_are_never_solved_though_the_answer_is_always_first(run, tmp_path):
    twins = [
        replace(p, answers=(p.answer,) * 6, correct=0, source_labels=(), labels=("Correct", *"abcde"))
        for p in read_problems("agreement/I:30")
    ]
    [metrics] = (each := run(test=saved(twins, tmp_path / "twins.csv"))).metrics.values()
    assert (metrics["f1"], metrics["ties"]) == (0, 30) and set(each.predictions["label"]) == {"Tie"}


def test_problems_with_fewer_candidates_never_choose_a_missing_one(run, tmp_path):
    problems = read_problems("agreement/I:100")
    pairs = [
        replace(
            p,
            answers=(p.answer, p.answers[p.correct - 1]),
            correct=0,
            source_labels=("Correct", "x"),
            answer_factors=(),
        )
        for p in problems[:60]
    ]
    predictions = run(
        train=(path := saved(pairs + problems[60:], tmp_path / "a.jsonl")), test=shutil.copy(path, tmp_path / "b.jsonl")
    ).predictions
    assert predictions["cosines"].map(len).value_counts().to_dict() == {2: 60, 6: 40}
    assert (predictions["chosen"] < predictions["cosines"].map(len)).all()


def test_test_problems_have_no_part_in_training(run, tmp_path):
    files = [
        saved(read_problems(name), tmp_path / f"{n}.csv")
        for n, name in enumerate(["agreement/II:9", "spray-load/ALT-ATL/I:9"])
    ]
    runs = [run(test=path, standardise=True) for path in files]
    assert runs[0].fit.history == runs[1].fit.history


def test_runs_on_files_of_one_name_can_be_told_apart_and_corrected_factors_make_a_new_run(run, tmp_path):
    problems = read_problems("agreement/I:30")
    for version in (problems, [replace(problem, factors={"clause": "mine"}) for problem in problems]):
        run(train=saved(version, tmp_path / "data.csv"), system="no-context").record()
    table = load_runs(tmp_path / "runs")
    assert list(table["train"]) == ["data.csv"] * 2 and table["train_checksum"].nunique() == 2


def test_a_record_holds_no_path_and_no_sentence(run, tmp_path):
    problems = read_problems("agreement/I:40")
    (each := run(train=saved(problems, tmp_path / "train.csv"), test=saved(problems, tmp_path / "test.csv"))).record()
    record = read_record(each.folder)
    text = json.dumps(record.summary, ensure_ascii=False) + record.predictions.to_csv()
    assert str(tmp_path.parent) not in text and not any(problem.answer in text for problem in problems)
    assert record.summary["metrics"]["test.csv"]["problems_seen"] == 1


def test_the_identity_follows_content_and_settings_but_not_places(run, tmp_path, bert):
    problems = read_problems("agreement/I:72")
    moved = {"train": saved(problems, tmp_path / "moved.xlsx"), "encoder": shutil.copytree(bert, tmp_path / "renamed")}
    same = [
        {},
        moved,
        {"runs": tmp_path / "elsewhere", "device": "cpu"},
        {"layer": 3, "lr": "1e-3", "standardise": "false"},
    ]
    assert len({run(**changes).identity for changes in same}) == 1
    edited = saved(
        [replace(problems[0], context=("Autre.", *problems[0].context[1:])), *problems[1:]], tmp_path / "e.csv"
    )
    different = {
        "train": edited,
        "seed": 1,
        "data_seed": 1,
        "system": 7,
        "epochs": 3,
        "recipe": "paper",
        "split": "lexical",
    }
    different |= {
        "layer": 2,
        "pooling": "last",
        "standardise": True,
        "shape": "6x8",
        "kernel": "2x2",
        "lr": 0.01,
        "fold": 1,
    }
    different |= {
        "temperature": 1,
        "kl_weight": 0,
        "patience": 1,
        "limit": 30,
        "context_rows": 7,
        "test": "agreement/II:20",
    }
    assert (
        len({run().identity, *(run(**{name: value}).identity for name, value in different.items())})
        == len(different) + 1
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"epoch": 3}, "Parameter epoch is unknown. Did you mean 'epochs'"),
        ({"epochs": "many"}, "Parameter epochs: .* integer.*'many'"),
        ({"epochs": 2.5}, "Parameter epochs: "),
        ({"epochs": 0}, "Parameter epochs: .* greater than 0"),
        ({"seed": True}, "Parameter seed: True is a truth value"),
        ({"lr": "nan"}, "Parameter lr: "),
        ({"system": "vae"}, "Parameter system: 'vae' is no latent.*ffnn, no-context, matcher"),
        ({"recipe": "mached"}, "Parameter recipe: .*'matched'"),
        ({"standardise": "perhaps"}, "Parameter standardise: "),
        ({"shape": "32x24"}, "Parameter shape: 32x24 is not the encoder's width, 48"),
        ({"kernel": "9x2"}, "Parameter kernel: 9x2 does not fit in 8x6"),
        ({"context_rows": 8}, "Parameter context_rows: .* no row 8"),
        ({"fold": 10}, "Parameter fold: with 10 folds it is 0 to 9"),
        ({"device": "gpu"}, "Parameter device: "),
        ({"test": "agreement/II:20,agreement/II:20"}, "listed twice"),
        ({"train": "nowhere.csv"}, "nowhere.csv: no such file"),
    ],
)
def test_a_bad_parameter_is_named_before_anything_is_embedded(changes, message, run, tmp_path):
    with pytest.raises(InputError, match=message):
        run(**changes)
    assert not (tmp_path / "cache").exists()


def test_a_sentence_too_long_for_the_encoder_is_found_in_its_file(run, tmp_path):
    problems = read_problems("agreement/I:20")
    problems[3] = replace(problems[3], context=(problems[3].context[0], "mot " * 99, *problems[3].context[2:]))
    with pytest.raises(
        InputError, match=r"long\.csv, row 5, Sent_2: the sentence .* has 299 tokens; tiny-bert takes 160"
    ):
        run(train=saved(problems, tmp_path / "long.csv")).record()


def test_one_context_row_is_all_that_the_system_sees(run):
    each = run(context_rows=7)
    batch = each.embedded(each.data.dev)[torch.arange(5)]
    blanked = torch.cat([torch.zeros_like(batch.context[:, :6]), batch.context[:, 6:]], 1)
    whole, partial = (each.solver.eval()(context, batch.candidates)[0].vector for context in (batch.context, blanked))
    assert torch.equal(whole, partial) and not torch.equal(whole[0], whole[1])
