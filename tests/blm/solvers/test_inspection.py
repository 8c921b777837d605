"""Masking, traversals and the explorer, on one small run."""

import pytest
import torch

from blmlib import read_problems, write_problems
from blmlib.blm.analysis.explorer import Explorer, Reading
from blmlib.blm.building import load_solver
from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run
from blmlib.blm.solvers.inspection import donors
from blmlib.errors import InputError
from blmlib.experiments.runs import read_record


@pytest.fixture
def run(small_run):
    changes = {"train": "agreement/I:150", "folds": 3, "system": "1x2+2", "standardise": True}
    (run := Run(TrainConfig.check(small_run | changes | {"shuffle_dimensions": True}))).record()
    return run


@pytest.fixture
def problems(run):
    return next(iter(run.data.tests.values()))


def label_by_hand(run, problem, code):
    candidates = run.solver.view(run.embedded([problem])[torch.tensor([0])].candidates[0])
    cosines = torch.cosine_similarity(run.solver.system.decode(torch.tensor([code])), candidates)
    return problem.labels[cosines.argmax()]


def test_masked_and_swapped_answers_are_those_of_the_edited_latent(run, problems):
    rows = read_record(run.folder).predictions
    codes = [code.tolist() for code in rows["latent"]]
    for column, edit in {
        "label": lambda own, _: own,
        "masked_c": lambda own, _: [0.0, 0.0, *own[2:]],
        "masked_z1": lambda own, _: [*own[:2], 0.0, own[3]],
        "masked_z": lambda own, _: [*own[:2], 0.0, 0.0],
        "swapped_z": lambda own, other: own[:2] + other[2:],
    }.items():
        edited = map(edit, codes, [codes[other] for other in donors(len(codes))])
        assert list(rows[column]) == [label_by_hand(run, *pair) for pair in zip(problems, edited, strict=True)]
    assert (rows["masked_z"] != rows["label"]).any()
    assert rows["unit_z2"].to_numpy(float) == pytest.approx([code[3] for code in codes], abs=0.01)


def test_a_swap_takes_from_another_problem_that_is_alike_only_by_chance():
    own, other = torch.arange(1000), donors(1000)
    assert (own != other).all() and other.sort().values.equal(own)
    assert (own % 2 == other % 2).double().mean().item() == pytest.approx(0.5, abs=0.05)


def test_a_discrete_part_that_flips_on_even_odds_is_not_active(run, problems):
    head, [inspection] = run.solver.system.to_latent, run.inspections.values()
    head.weight.data[:2] *= 1e-3
    head.bias.data[:2] = 0
    faint = type(inspection)(run.solver, problems, run.embedded(problems), inspection.latents)
    assert faint.unit_values[:, 0].var() > 0.1 and faint.contents()["variance"]["c1"] < 1e-4


def test_a_traversal_decodes_to_the_nearest_of_all_candidates(run, problems):
    record = read_record(run.folder)
    step = record.table("traversals").query("unit == 'z1' and value == 2").iloc[0]
    code = torch.tensor(record.predictions["latent"][0]).index_fill(0, torch.tensor(2), 2)
    vectors = run.solver.view(run.embedded(problems)[torch.arange(len(problems))].candidates).flatten(0, 1)
    best = torch.cosine_similarity(run.solver.system.decode(code[None]), vectors).argmax()
    assert step["nearest"] == [text for problem in problems for text in problem.answers][best]
    [contents] = record.summary["latent"].values()
    assert {"mig", "sap", "completeness"} <= set(contents["scores"]) == set(contents["shuffled"])


def test_a_record_quotes_no_sentence_of_a_users_file(small_run, tmp_path):
    write_problems(read_problems("agreement/I:40"), path := tmp_path / "mine.csv")
    (run := Run(TrainConfig.check(small_run | {"train": str(path)}))).record()
    assert read_record(run.folder).table("traversals")["nearest"].isna().all()


def test_stored_weights_rank_as_the_run_did(run, problems, bert):
    row, trained = read_record(run.folder).predictions.iloc[0], load_solver(run.folder, bert)
    reading = Reading(trained, problems[0].context, problems[0].answers)
    assert list(reading.ranking()["cosine"].sort_index()) == pytest.approx(list(row["cosines"]), abs=1e-5)
    assert problems[0].labels[reading.ranking({"z1": None, "z2": None}).index[0]] == row["masked_z"]
    for changes, message in (({"z3": 0}, "no unit 'z3'"), ({"c1": 2}, "0 to 1, not 2")):
        with pytest.raises(InputError, match=message):
            reading.ranking(changes)


def test_weights_are_refused_for_another_encoder(run, classifier):
    with pytest.raises(InputError, match="is not the encoder"):
        load_solver(run.folder, classifier)


def test_the_widgets_re_rank_and_take_a_typed_problem_as_text(run, problems, bert):
    explorer = Explorer(load_solver(run.folder, bert), problems)
    shown = [explorer.result.value]
    assert "Correct" in shown[0] and explorer.changes == explorer.reading.units
    for control, value in ((explorer.values["z1"], 3), (explorer.masks["c1"], True), (explorer.choice, 1)):
        control.value = value
        shown.append(explorer.result.value)
    assert len(set(shown)) == 4 and not explorer.masks["c1"].value
    explorer.context.value = "Une seule phrase."
    explorer.solve.click()
    explorer.masks["z1"].value = True
    assert "contexts of 7 sentences, not 1" in explorer.result.value
    explorer.context.value, explorer.candidates.value = "Il dort.\n" * 7, f"<img src=x>\n\n{problems[1].answer}"
    explorer.solve.click()
    assert "&lt;img src=x&gt;" in explorer.result.value and "Correct" not in explorer.result.value
