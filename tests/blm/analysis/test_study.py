"""Cells, comparisons and verdicts, on invented records whose answers are known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from blmlib.blm.analysis import masking
from blmlib.blm.analysis.claims import CHECKS, CLAIMS
from blmlib.blm.analysis.study import Study, score_table
from blmlib.blm.analysis.verdicts import FAILS, HOLDS, MARGIN, OPEN, TOO_WIDE, overall
from blmlib.blm.config import TrainConfig
from blmlib.data.storage import digest
from blmlib.experiments.runs import write_record

BEATS_SEVEN = CLAIMS["Performance"][0]
ITEMS = np.arange(1000)


def labels(missed, error="WN1"):
    return np.where(missed, error, "Correct")


def invent(folder, misses, dev=0.5, content="", columns=None, **settings):
    """A run that gets the first `misses` of 1,000 problems wrong."""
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
        ([750, 751, 750], [900, 905, 900], HOLDS, "above 0"),
        ([850, 851, 850], [900, 905, 900], OPEN, "both fall below no-context"),
        ([100], [200], OPEN, "one run says nothing of other seeds"),
    ],
)
def test_the_headline_claim_on_known_studies(joint, continuous, verdict, reason, tmp_path):
    for system, runs in {"1x2+5": joint, "7": continuous}.items():
        for seed, misses in enumerate(runs):
            invent(tmp_path, misses, system=system, seed=seed)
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
    found = [overall(pd.DataFrame(each, columns=["verdict", "reason"])) for each in cases]
    assert found == [FAILS, HOLDS, OPEN, HOLDS, OPEN, OPEN]


def measured(start, folder):
    [claim] = [each for group in (*CLAIMS.values(), CHECKS) for each in group if each.text.startswith(start)]
    return claim.test(Study(folder))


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
