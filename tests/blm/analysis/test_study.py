"""Cells, comparisons and verdicts, on invented records whose answers are known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from blmlib.blm.analysis import masking
from blmlib.blm.analysis.claims import CHECKS, CLAIMS
from blmlib.blm.analysis.conditions import collapse_table
from blmlib.blm.analysis.evidence import mean_lead
from blmlib.blm.analysis.study import Study, score_table
from blmlib.blm.analysis.verdicts import FAILS, HOLDS, LIKE_GUESSING, MARGIN, NOT_REPRODUCED, OPEN, TOO_WIDE, overall
from blmlib.blm.config import TrainConfig
from blmlib.data.storage import digest
from blmlib.experiments.runs import write_record

BEATS_SEVEN = CLAIMS["Performance"][0]
ITEMS = np.arange(1000)
OFFERED = dict.fromkeys(["WNA", "WN1", "WN2", "AE", "Coord"], 1.0)
AS_PUBLISHED = {"train": "agrf/III", "test": "agrf/III"}


def labels(missed, error="WN1"):
    return np.where(missed, error, "Correct")


def invent(folder, misses, dev=0.5, content="", columns=None, details=None, **settings):
    """A run that gets the first `misses` of 1,000 problems wrong. `details` go into its summary."""
    config = TrainConfig(train="mine.csv").model_dump() | {"standardise": False} | settings
    test = config["test"] or "mine.csv"
    rows = {"test": test, "item": ITEMS.astype(str), "group": "", "label": labels(misses > ITEMS)}
    rows |= {"solved": misses <= ITEMS, "no_context": ITEMS % 4 == 0, "chance": 0.125, "lookup": 0.5, "central": 1.0}
    identity = digest([config, content])[:16]
    summary = {"experiment": "train", "identity": identity, "config": config, "seconds": 1, "method": 1}
    summary |= {
        "metrics": {test: {}},
        "history": [{"dev_score": dev}],
        "embedding": {"layer": 12, "revision": ""},
        "offered": {test: OFFERED},
        **(details or {}),
    }
    summary["data"] = {part: {"checksum": content} for part in ("train", f"test {test}")}
    write_record(folder / identity, summary, pd.DataFrame(rows | (columns or {})), {})


def test_only_runs_that_differ_in_seed_or_fold_are_averaged(tmp_path):
    for seed, misses in enumerate((100, 300)):
        invent(tmp_path, misses, seed=seed)
    invent(tmp_path, 500, lr=0.1)
    invent(tmp_path, 600, encoder="other/model")
    invent(tmp_path, 700, limit=50)
    found = {(cell.task, cell.name): cell.share()["score"] for cell in Study(tmp_path).cells}
    assert found == pytest.approx(
        {
            ("mine.csv, limit=None", "1x2+5"): 0.8,
            ("mine.csv, limit=None", "1x2+5, lr=0.1"): 0.5,
            ("mine.csv, model", "1x2+5"): 0.4,
            ("mine.csv, limit=50", "1x2+5"): 0.3,
        }
    )


def test_two_files_of_one_name_are_never_averaged(tmp_path):
    invent(tmp_path, 100, content="before")
    invent(tmp_path, 300, content="after", seed=1)
    assert sorted(cell.share()["score"] for cell in Study(tmp_path).cells) == [0.7, 0.9]


def test_every_table_has_the_controls(tmp_path):
    invent(tmp_path, 100)
    expected = {"1x2+5": 0.9, "no-context": 0.25, "chance": 0.125, "lookup": 0.5, "central": 1}
    assert score_table(Study(tmp_path).cells)["score"].to_dict() == expected


def test_a_comparison_uses_only_the_seeds_that_both_have(tmp_path):
    invent(tmp_path, 100)
    invent(tmp_path, 900, seed=1)
    invent(tmp_path, 150, system="7")
    [(joint, continuous)] = Study(tmp_path).pairs("1x2+5", "7")
    assert joint.minus(continuous).value == pytest.approx(0.05) == continuous.minus(joint, ["WN1"]).value


def test_the_best_row_is_chosen_on_development_data_and_on_equal_terms(tmp_path):
    invent(tmp_path, 900, dev=0.6, context_rows="1")
    invent(tmp_path, 900, dev=0.1, context_rows="1", seed=1)
    invent(tmp_path, 0, dev=0.5, context_rows="2")
    study = Study(tmp_path)
    assert study.best_on_development(study.cells).options["context_rows"] == "1"


@pytest.mark.parametrize(
    ("joint", "continuous", "verdict", "reason"),
    [
        ([100, 110, 105], [200, 215, 190], HOLDS, "above 0"),
        ([200, 215, 190], [100, 110, 105], FAILS, "the reverse is true"),
        ([100, 101, 100], [101, 100, 100], FAILS, "no difference"),
        ([100, 300, 100], [200, 150, 300], OPEN, "the interval is too wide"),
        ([1, 2, 1], [1, 1, 2], OPEN, "the rival is at the ceiling"),
        ([750, 751, 750], [751, 750, 750], OPEN, "neither beats no-context"),
        ([750, 751, 750], [900, 905, 900], OPEN, "neither beats no-context"),
        ([850, 851, 850], [900, 905, 900], OPEN, "both fall below no-context"),
        ([100], [200], OPEN, "one run says nothing of other seeds"),
    ],
)
def test_the_headline_claim_on_known_studies(joint, continuous, verdict, reason, tmp_path):
    for system, runs in {"1x2+5": joint, "7": continuous}.items():
        for seed, misses in enumerate(runs):
            invent(tmp_path, misses, system=system, seed=seed, **AS_PUBLISHED)
    assert BEATS_SEVEN.test(Study(tmp_path))[["verdict", "reason"]].values.tolist() == [[verdict, reason]]


@given(st.floats(-0.1, 0.1), st.floats(0, 0.1), st.sampled_from(["", "a ceiling"]))
def test_a_verdict_never_contradicts_its_interval(low, width, blocked):
    verdict, reason = BEATS_SEVEN.judge(low, high := low + width, blocked)
    assert (verdict == HOLDS) == (low > 0 and high >= MARGIN)
    assert verdict != FAILS or high < (0 if blocked else MARGIN)
    assert reason != "no difference" or -MARGIN < low <= high < MARGIN


def test_one_task_against_refutes_a_claim_and_no_task_proves_nothing():
    yes, no, wide, ceiling = (HOLDS, ""), (FAILS, ""), (OPEN, TOO_WIDE), (OPEN, "a ceiling")
    cases = ([yes, yes, no], [yes, yes, wide], [yes, wide], [yes, ceiling], [ceiling], [])
    cases += ([yes, (NOT_REPRODUCED, "")], [yes, yes, (NOT_REPRODUCED, "")], [yes, (OPEN, LIKE_GUESSING)])
    found = [overall(pd.DataFrame(each, columns=["verdict", "reason"])) for each in cases]
    assert found == [FAILS, HOLDS, OPEN, HOLDS, OPEN, OPEN, NOT_REPRODUCED, HOLDS, OPEN]


def measured(start, folder):
    [claim] = [each for group in (*CLAIMS.values(), CHECKS) for each in group if each.text.startswith(start)]
    return claim.test(Study(folder))


def tie(folder, **settings):
    """Three seeds in which the joint and the continuous latent are equal, and far above no-context."""
    for system in ("1x2+5", "7"):
        for seed in range(3):
            invent(folder, 100, system=system, seed=seed, **settings)


@pytest.mark.parametrize(
    ("change", "substitute"),
    [
        ({"train": "agreement/III", "test": "agreement/III"}, "other data"),
        ({"limit": 500}, "fewer problems"),
        ({"split": "lexical"}, "other split"),
        ({"encoder": "other/model"}, "other encoder"),
        ({"pooling": "mean"}, "other input"),
        ({"patience": 15}, "shorter training"),
        ({"test": "agrf/I"}, "type I test"),
    ],
)
def test_a_substitute_task_cannot_refute_a_claim_alone(change, substitute, tmp_path):
    tie(tmp_path, **AS_PUBLISHED | change)
    tests = BEATS_SEVEN.test(Study(tmp_path))
    assert list(tests["substitutes"]) == [[substitute]] and list(tests["reason"]) == ["no difference"]
    assert overall(tests) == NOT_REPRODUCED


def test_a_task_under_the_papers_conditions_outweighs_the_substitutes(tmp_path):
    tie(tmp_path, **AS_PUBLISHED)
    for test in ("one.csv", "two.csv"):
        for seed in range(3):
            invent(tmp_path, 100, train=test, test=test, seed=seed)
            invent(tmp_path, 300, train=test, test=test, seed=seed, system="7")
    tests = BEATS_SEVEN.test(Study(tmp_path))
    assert sorted(tests["verdict"]) == [FAILS, HOLDS, HOLDS] and overall(tests) == FAILS
    lead, tasks = mean_lead("1x2+5", "7", Study(tmp_path))
    assert (lead.value, tasks) == (pytest.approx(0.4 / 3), 3)


def discrete(nats, variance=0.2):
    return {"kl_per_unit": {"c1": nats, "z1": 1.0}, "latent": {"mine.csv": {"variance": {"c1": variance, "z1": 1.0}}}}


@pytest.mark.parametrize(
    ("units", "counts", "verdict"),
    [
        ([(0.3,), (0.06,), (0.5,)], [3, 0, 0], HOLDS),
        ([(0.3,), (0.04,), (0.0,)], [1, 2, 0], OPEN),
        ([(0.3,), (0.69, 0.0), (0.69, 0.0)], [1, 0, 2], OPEN),
    ],
    ids=["live", "at the prior", "stuck in one category"],
)
def test_a_collapsed_unit_voids_the_claims_about_it(units, counts, verdict, tmp_path):
    masked = {"masked_c": labels(ITEMS < 200), "masked_z1": labels(ITEMS < 700)}
    for seed, unit in enumerate(units):
        invent(tmp_path, 200, seed=seed, columns=masked, details=discrete(*unit))
        invent(tmp_path, 400, seed=seed, system="7")
    assert collapse_table(Study(tmp_path).cells)[["live", "at the prior", "stuck"]].values.tolist() == [counts]
    for claim in ("A joint latent beats a continuous", "On agreement, the continuous"):
        [test] = measured(claim, tmp_path).itertuples()
        assert test.verdict == verdict
        assert (test.reason == "the discrete part collapsed in 2 of 3 runs") == (verdict == OPEN)


def test_only_the_live_runs_are_measured(tmp_path):
    for seed, (misses, nats) in enumerate([(100, 0.3), (100, 0.3), (700, 0.0)]):
        invent(tmp_path, misses, seed=seed, details=discrete(nats))
        invent(tmp_path, 200, seed=seed, system="7")
    assert list(BEATS_SEVEN.test(Study(tmp_path))["value"]) == pytest.approx([0.1])


@pytest.mark.parametrize(
    ("errors", "share", "verdict", "reason"),
    [
        (["WNA", "WN1", "WN2", "AE", "Coord"], 0.6, OPEN, LIKE_GUESSING),
        (["WNA", "WN1", "WN2", "WN1", "Coord"], 0.8, HOLDS, "above 0"),
        (["WN1", "AE", "AE", "AE", "Coord"], 0.2, NOT_REPRODUCED, "the reverse is true"),
    ],
)
def test_a_share_of_the_errors_must_beat_guessing(errors, share, verdict, reason, tmp_path):
    for seed in range(3):
        invent(tmp_path, 500, seed=seed, columns={"label": labels(ITEMS < 500, np.resize(errors, 1000))})
    [test] = measured("Most agreement errors", tmp_path).itertuples()
    assert (test.value + 0.5, test.guessing + 0.5) == pytest.approx((share, 0.6))
    assert (test.verdict, test.reason) == (verdict, reason)


@pytest.mark.parametrize(("errors", "verdict"), [(list(OFFERED), OPEN), (["WN2"], HOLDS)], ids=["blind", "aimed"])
def test_masking_must_raise_an_error_more_than_blind_damage_would(errors, verdict, tmp_path):
    damaged = np.where(ITEMS < 100, "WN1", labels(ITEMS < 600, np.resize(errors, 1000)))
    for seed in range(3):
        invent(tmp_path, 100, seed=seed, columns={"masked_c": labels(ITEMS < 100), "masked_z1": damaged})
    [test] = measured("Masking a continuous", tmp_path).itertuples()
    assert test.low > 0 and (test.guessing, test.verdict) == (pytest.approx(0.5 / 5), verdict)


def test_a_lead_cannot_grow_where_there_is_none(tmp_path):
    for seed in range(3):
        for train, lead in {"set/I": -100, "set/III": 0}.items():
            invent(tmp_path, 200, train=train, test="set/III", seed=seed)
            invent(tmp_path, 200 + lead, train=train, test="set/III", seed=seed, system="7")
    [test] = measured("The joint latent's lead is greatest", tmp_path).itertuples()
    assert test.low > 0 and (test.verdict, test.reason) == (OPEN, "it has no clear lead on type III")


def test_the_best_shortcut_is_the_best_of_all_and_of_any_system_in_the_table(tmp_path):
    known = {"central": 0.1, "position": 0.2, "possible_answers": 0.6}
    invent(tmp_path, 100, columns=known)
    invent(tmp_path, 100, system="7", columns=known | {"answer_set_classifier": 0.7})
    continuous, joint = Study(tmp_path).cells
    assert (joint.best_shortcut, continuous.best_shortcut) == ("possible answers", "answer-set classifier")
    best = [score_table(cells).loc["best shortcut", "score"] for cells in ([joint], [joint, continuous])]
    assert best == pytest.approx([0.6, 0.7])


def test_the_growth_of_the_lead_compares_training_sets(tmp_path):
    for seed in range(3):
        for train, lead in {"set/I": 50, "set/III": 200, "other/I": 0}.items():
            invent(tmp_path, 100, train=train, test="set/III", seed=seed)
            invent(tmp_path, 100 + lead, train=train, test="set/III", seed=seed, system="7")
    [test] = measured("The joint latent's lead is greatest", tmp_path).itertuples()
    assert (test.value, test.verdict) == (pytest.approx(0.15), HOLDS)


@pytest.mark.parametrize(("misses", "verdict"), [(200, HOLDS), (3, OPEN)])
def test_kappa_decides_nothing_where_the_system_hardly_errs(misses, verdict, tmp_path):
    masked = {"masked_c": labels(misses > ITEMS), "masked_z1": labels(ITEMS < 700)}
    for seed in range(3):
        invent(tmp_path, misses, seed=seed, columns=masked)
    [test] = measured("On agreement, the continuous", tmp_path).itertuples()
    assert test.verdict == verdict and test.low < test.value < test.high
    assert list(measured("Masking a continuous", tmp_path)["value"]) == pytest.approx([0])  # these are WN1


def test_the_papers_error_claims_are_not_tested_on_other_answer_sets(tmp_path):
    invent(tmp_path, 200, columns={"label": labels(ITEMS < 200, "WN1+WNS")})
    assert measured("Most agreement errors", tmp_path).empty


def test_units_are_matched_across_runs_by_their_effect_and_not_their_index(tmp_path):
    idle, vital = labels(ITEMS < 100), labels(ITEMS < 600, "WN2")
    for seed, units in enumerate([(idle, vital), (vital, idle)]):
        invent(tmp_path, 100, seed=seed, columns=dict(zip(["masked_z1", "masked_z2"], units, strict=True)))
    for table in masking.choices(*Study(tmp_path).cells):
        assert masking.share_of(table["1st"], "WN2") == 0.6
        # They agree on 400 problems, and by chance on 0.9 * 0.4 of all.
        assert list(masking.kappa_matrix(table)["none"]) == pytest.approx([1, (0.4 - 0.36) / (1 - 0.36), 1])


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abd")), min_size=1))
def test_kappa_is_scikit_learns(pairs):
    first, second = map(pd.Series, zip(*pairs, strict=True))
    assert masking.kappa(first, second) == pytest.approx(
        1 if first.equals(second) else cohen_kappa_score(first, second)
    )
