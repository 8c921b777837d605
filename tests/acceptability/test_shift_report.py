"""The page `phase_results` on a user's records: no finding without a test, and no two samples under one name."""

import re
import string

import pandas as pd
import pytest
from support import as_read, report, tiny_model

from blmlib.acceptability.results import change_in_words, for_showing, read_shifts
from blmlib.acceptability.shift_experiment import ShiftConfig, ShiftRun, by_shift


@pytest.fixture(scope="module")
def causal(tmp_path_factory):
    return str(tiny_model(tmp_path_factory.mktemp("models") / "tiny", "gpt2", head="AutoModelForCausalLM"))


@pytest.fixture
def record(causal, tmp_path):
    """Record a run on a file that is always called blimp, with a pair for each of some letters."""

    def run(letters, more="", **values):
        pairs = "".join(f"the {letter},{letter} the\n" for letter in letters)
        (path := tmp_path / "blimp.csv").write_text(f"good,bad\n{pairs}{more}", "utf-8")
        usual = {"test": path, "encoder": causal, "shifts": "0", "runs": tmp_path / "runs"}
        ShiftRun(ShiftConfig.check(usual | values)).record()

    return run


@pytest.fixture
def page(tmp_path, monkeypatch):
    return lambda: as_read(report("phase_results", tmp_path / "runs", monkeypatch))


def test_with_only_shift_0_there_is_no_finding(record, page):
    record(string.ascii_lowercase[:12])
    text = page()
    assert "of the 12 pairs at k = 0. No shift was run, so no change was tested." in text
    assert not re.search("clearly|falls|rises|a change of", text)


def test_two_samples_of_one_name_are_two_rows_with_their_sizes(record, page, tmp_path):
    record("abc")
    record("abcde")
    assert {name: len(rows) for name, rows in read_shifts(tmp_path / "runs").items()} == {
        "tiny, 3 pairs": 3,
        "tiny, 5 pairs": 5,
    }
    assert re.findall(r"tiny, (\d) pairs \S*blimp\S* (\d)", page()) == [("3", "3"), ("5", "5")]


def test_samples_of_one_name_and_size_differ_in_name_even_under_different_models(record, tmp_path):
    record("abc")
    record("xyz", encoder=str(tiny_model(tmp_path / "other", "gpt2", seed=1, head="AutoModelForCausalLM")))
    assert len({name.partition(", sample ")[2] for name in read_shifts(tmp_path / "runs")}) == 2


def test_the_page_repeats_the_token_check(record, page):
    with pytest.warns(UserWarning, match="very same tokens"):
        record("abc", more="the 猫,the 犬\n")
    text = page()
    assert "In 1 of the 4 items" in text and "12.5% of the tokens" in text


def outcomes(pairs, before, after):
    """The table of `by_shift` for a model that solves so many pairs before and after a shift of 50."""
    fixed = {"good_score": -1.0, "good_tokens": 1, "shorter": 0.5}
    return by_shift(
        pd.DataFrame(
            fixed | {"shift": shift, "item": item, "solved": item < solved}
            for shift, solved in ((0, before), (50, after))
            for item in range(pairs)
        )
    )


@pytest.mark.parametrize(
    ("counts", "start"),
    [
        ((40, 36, 10), "falls: 0.900 at k = 0 and 0.250 at k = 50, a change of -0.650"),
        ((40, 10, 36), "rises: 0.250"),
        ((10, 5, 4), "does not clearly change: 0.500"),
        ((9, 9, 0), "scores 1.000 at k = 0 and 0.000 at k = 50. That is 9 and 0 of the 9 pairs, which are too few"),
    ],
)
def test_a_change_in_words(counts, start):
    found = outcomes(*counts)
    assert change_in_words(found).startswith(start)
    assert for_showing(found)["change_low"].isna().all() == (counts[0] < 10)
