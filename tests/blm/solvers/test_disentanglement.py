"""Each score on codes whose answer is known."""

import numpy as np
import pytest

from blmlib.blm.solvers.disentanglement import all_scores, distinct_factors, mig, sap, shared_information
from blmlib.errors import InputError

RNG = np.random.default_rng(0)
FACTORS = RNG.integers(2, size=(1000, 2))
A, B = FACTORS.T
NOISE = RNG.normal(size=(1000, 2))


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (np.c_[A, B], {"mig": 1, "sap": 0.5, "disentanglement": 1, "completeness": 1, "informativeness": 1}),
        (np.c_[7 - 3 * B, NOISE[:, 0], A + NOISE[:, 1] / 20], {"mig": 1, "sap": 0.5, "completeness": 1}),
        (np.c_[A, A, B, B], {"mig": 0, "sap": 0, "disentanglement": 1, "completeness": 0.5, "informativeness": 1}),
        (np.c_[A + 2 * B, 0 * A], {"mig": 1, "disentanglement": 0, "completeness": 1, "informativeness": 1}),
        (np.c_[A + B, A - B], {"mig": 0, "disentanglement": 0, "completeness": 0, "informativeness": 1}),
        (np.zeros((1000, 3)), {"mig": 0, "sap": 0, "disentanglement": 0, "completeness": 0, "informativeness": 0.5}),
        (NOISE, {"mig": 0, "sap": 0, "disentanglement": 0, "completeness": 0, "informativeness": 0.5}),
    ],
    ids=["perfect", "scaled and noisy", "duplicated", "one unit for all", "rotated", "constant", "noise"],
)
def test_known_codes(code, expected):
    scores = all_scores(code, FACTORS)
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=0.06)


def test_a_score_that_is_not_defined_is_left_out():
    assert set(all_scores(np.c_[A], FACTORS)) == {"disentanglement", "informativeness"}
    assert "disentanglement" not in all_scores(np.c_[A, B], FACTORS[:, :1])


def test_shared_information_is_0_by_chance_even_for_a_factor_with_many_values():
    many = RNG.integers(50, size=1000)
    assert shared_information(np.c_[many % 2, NOISE[:, 0], 0 * A], many) == pytest.approx([1, 0, 0], abs=0.02)


def test_factors_that_are_constant_missing_or_implied_are_dropped():
    rows = [{"subject": s, "verb": s.upper(), "fixed": "x", "clause": c} for s in "sp" for c in "mr"]
    assert list(distinct_factors([rows[0] | {"rare": "1"}, *rows])) == ["subject", "clause"]
    assert distinct_factors([{}, {}]).shape[1] == 0


@pytest.mark.parametrize("gap", [mig, sap])
def test_a_gap_needs_two_units_and_tables_of_the_same_items(gap):
    with pytest.raises(InputError, match="the gap between the two best units, and this code has one"):
        gap(np.c_[A], FACTORS)
    for codes in (A, NOISE[:10]):
        with pytest.raises(InputError, match=r"Give codes as \(items, units\)"):
            gap(codes, FACTORS)
