"""Encoder controls, a report's first paragraphs and the trial's gate, on invented records."""

import pytest
from blm.analysis.test_study import invent
from support import as_read

from blmlib.blm.analysis import trial
from blmlib.blm.analysis.contrast import scores_by_input
from blmlib.blm.analysis.headline import first_screen
from blmlib.blm.analysis.report_runs import ReportRuns
from blmlib.blm.analysis.study import Study
from blmlib.blm.analysis.verdicts import HOLDS, NOT_REPRODUCED, OPEN
from blmlib.experiments.runs import find_records
from blmlib.models.untrained import twin_revision


def run(folder, misses, dev=0.5, layer=8, twin=False, **settings):
    embedding = {"layer": layer, "revision": twin_revision("abc") if twin else "abc"}
    details = {"embedding": embedding, "model": {"context_length": 7}}
    encoder = "untrained:model" if twin else "model"
    for seed in (0, 1):
        invent(folder, misses, dev, details=details, layer=layer, encoder=encoder, seed=seed, **settings)


def said(folder):
    report = ReportRuns(find_records(folder))
    return as_read(" ".join(first_screen(report, report.names)))


def test_layers_and_rows_are_chosen_on_development_scores_and_the_strongest_control_on_test_scores(tmp_path):
    run(tmp_path, 100, dev=0.9)
    run(tmp_path, 0, dev=0.8, layer=4)
    run(tmp_path, 700, dev=1.0, layer=0, pooling="mean")
    run(tmp_path, 600, dev=0.4, layer=4, twin=True)
    run(tmp_path, 500, dev=0.3, twin=True)
    run(tmp_path, 650, dev=0.4, context_rows="2")
    run(tmp_path, 300, dev=0.3, context_rows="5")
    run(tmp_path, 0, dev=1.0, twin=True, lr=0.5)  # the twin of no run here
    report = ReportRuns([record for record in find_records(tmp_path) if record.summary["config"]["lr"] != 0.5])
    [(cell, controls)] = report.controls.items()
    assert cell.layer == 8 and len(report.curves()) == 3 + 2
    assert report.curves().query("chosen")[["weights", "layer"]].values.tolist() == [["trained", 8], ["untrained", 4]]
    assert "layers 0, 4 and 8" in report.layer_choices() and "layer 4 for the joint" in report.layer_choices()
    assert {kind: each.gain_of(cell).value for kind, each in controls.items()} == pytest.approx(
        {"untrained encoder": 0.5, "layer 0": 0.6, "best single row": 0.55, "no context": 0.65}
    )
    assert len(ReportRuns(find_records(tmp_path)).tasks) == 2


@pytest.mark.parametrize(
    ("misses", "phrases", "warnings"),
    [
        (800, ["the gain over the strongest control is 0.65", "the control with no context scores 0.25"], 0),
        (300, ["the gain over the strongest control is 0.20", "Surface cues go far"], 1),
        (100, ["there is no gain over the strongest control", "Surface cues solve this set"], 1),
        (0, ["there is no gain over the strongest control", "The difference is -0.10"], 1),
    ],
)
def test_the_headline_follows_the_strongest_control(misses, phrases, warnings, tmp_path):
    run(tmp_path, 100)
    run(tmp_path, misses, layer=0, pooling="mean")
    text = said(tmp_path)
    assert all(phrase in text for phrase in phrases) and text.count("Warning") == warnings


@pytest.mark.parametrize(("misses", "verdict"), [(700, "do help"), (105, "do not clearly help")])
def test_the_headline_says_what_the_encoder_adds_where_one_row_is_the_strongest_control(misses, verdict, tmp_path):
    run(tmp_path, 100)
    run(tmp_path, 50, context_rows="1")
    run(tmp_path, misses, twin=True)
    text = said(tmp_path)
    assert "there is no gain" in text and f"trained layers {verdict}" in text
    assert f"on an untrained encoder is {(misses - 100) / 1000:.2f} (" in text


def test_a_weaker_systems_control_counts_against_the_best_system(tmp_path):
    run(tmp_path, 100, dev=0.9)
    run(tmp_path, 500, system="7")
    run(tmp_path, 50, system="7", twin=True)
    assert "there is no gain" in said(tmp_path) and "continuous latent (7) on an untrained encoder" in said(tmp_path)


@pytest.mark.parametrize(
    ("joint_misses", "dev", "variances", "verdict", "gate", "runs"),
    [
        ([200] * 4, 0.8, [0.3] * 4, NOT_REPRODUCED, "", 4),
        ([100, 100, 100, 900], 0.8, [0.3, 0.3, 0.3, 0], HOLDS, "", 3),
        ([210, 220, 200, 190], 0.8, [0.3] * 4, OPEN, "", 4),
        ([100] * 4, 0.8, [0.3, 0.3, 0, 0], OPEN, "the discrete unit collapsed", 4),
        ([100] * 4, 0.6, [0.3] * 4, OPEN, "F1 below 0.70", 4),
        ([100] * 4, 0.96, [0.3] * 4, OPEN, "F1 above 0.95", 4),
    ],
)
def test_only_runs_that_pass_the_gate_give_a_verdict(joint_misses, dev, variances, verdict, gate, runs, tmp_path):
    for seed, (misses, variance) in enumerate(zip(joint_misses, variances, strict=True)):
        units = {"kl_per_unit": {"c1": 0.6}, "variance_per_unit": {"c1": variance}}
        invent(tmp_path, misses, dev, details=units, seed=seed)
        invent(tmp_path, 200, dev, system="7", seed=seed)
    [found] = trial.leads(Study(tmp_path)).itertuples()
    assert (found.verdict, found.gate, found.runs) == (verdict, gate, runs)


def test_only_the_seeds_that_both_systems_have_count_towards_the_gate(tmp_path):
    for seed in range(5):
        invent(tmp_path, 100, 0.8, seed=seed)
    invent(tmp_path, 200, 0.8, system="7")
    [found] = trial.leads(Study(tmp_path)).itertuples()
    assert (found.verdict, found.gate, found.runs) == (OPEN, "too few runs", 1)


def test_the_contrast_has_one_row_for_each_solver_and_input(tmp_path):
    tokens = {"system": "matcher", "pooling": "tokens", "standardise": True}
    run(tmp_path, 0, **tokens)
    run(tmp_path, 900, **tokens, lr=0.5)
    run(tmp_path, 800, **tokens, context_rows="2")
    run(tmp_path, 700, layer=12)
    run(tmp_path, 400, pooling="mean", standardise=True)
    run(tmp_path, 300, pooling="mean", standardise=True, system="matcher")
    assert list(scores_by_input(Study(tmp_path).cells)["score"].round(2).items()) == [
        (("1x2+5", "first token of layer 12"), 0.3),
        (("1x2+5", "mean of layer 8, standardised"), 0.6),
        (("matcher", "mean of layer 8, standardised"), 0.7),
        (("matcher", "all tokens of layer 8, standardised"), 1.0),
    ]
