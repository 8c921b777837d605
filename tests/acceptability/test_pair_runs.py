"""Minimal pairs and suites: their readers, formulas, baselines, runs and report."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from support import SHARED, as_read, delimited, report

import blmlib
from blmlib import InputError
from blmlib.acceptability import comparison, formulas
from blmlib.acceptability.formulas import Region
from blmlib.acceptability.pair_config import PairsConfig
from blmlib.acceptability.pair_experiment import PairsRun, holds
from blmlib.acceptability.report import sweep_for
from blmlib.acceptability.suites import Claim, read_suites
from blmlib.acceptability.trigrams import Trigrams
from blmlib.models.surprisal import Divided

FORMULA = "[(2;%good%) < (2;%bad%)] & [(*;%good%) > 0]"


def suite(path, formula=FORMULA, **changes):
    def condition(name, *regions):
        return {
            "condition_name": name,
            "regions": [{"region_number": n, "content": text} for n, text in enumerate(regions, 1)],
        }

    items = [
        {
            "item_number": n,
            "conditions": [
                condition("good", noun, "are", "", "here", "."),
                condition("bad", noun, "is", "", "here", "."),
            ],
        }
        for n, noun in enumerate(["The keys", "The cats", "Two dogs"], 1)
    ]
    content = {"meta": {"metric": "sum"}, "predictions": [{"type": "formula", "formula": formula}], "items": items}
    path.write_text(json.dumps(content | changes), "utf-8")
    return str(path)


def run_of(tmp_path, **values):
    return PairsRun(PairsConfig.check(values | {"runs": tmp_path / "runs"}))


@pytest.mark.parametrize(
    "header",
    [
        ["sentence_good", "sentence_bad", "linguistics_term"],
        ["good_sentence", "bad_sentence", "phenomenon"],
        ["sen", "wrong_sen", "phenomenon"],
        ["source_sentence", "target_sentence", "PID"],
    ],
)
def test_the_columns_of_blimps_relatives(header, tmp_path):
    (path := tmp_path / "pairs.csv").write_text(delimited([header, ["Кошки спят.", "Кошки спит.", "number"]]), "utf-8")
    assert blmlib.read_minimal_pairs(path).loc[0, ["good", "bad", "paradigm"]].tolist() == [
        "Кошки спят.",
        "Кошки спит.",
        "number",
    ]


def test_a_file_of_translations_is_not_taken_for_pairs(tmp_path):
    (path := tmp_path / "pairs.csv").write_text("source_sentence,target_sentence\nA cat.,Un chat.\n", "utf-8")
    with pytest.raises(InputError, match="no header"):
        blmlib.read_minimal_pairs(path)


@pytest.mark.skipif(not SHARED.is_dir(), reason="the public data sets are not in ../shared/data")
def test_the_public_sets_need_no_options():
    zorro, gulordava = (blmlib.read_minimal_pairs(SHARED / name) for name in ("zorro", "agreement/gulordava"))
    assert (len(zorro), zorro["phenomenon"].nunique(), zorro["paradigm"].nunique()) == (46_000, 13, 23)
    assert zorro["good"][0].endswith("thing .") and zorro["bad"][0].endswith("things .")
    assert (len(gulordava), gulordava["group"].nunique()) == (410, 41)
    _, rows = read_suites(str(SHARED / "syntaxgym"))
    assert (rows["group"].nunique(), rows["phenomenon"].nunique()) == (842, 6)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("(1;%a%) - (2;%a%) - 1 < 2", True),  # from the left: 5 - 3 - 1
        ("(1;%a%) - [(2;%a%) - 1] < 2", False),
        ("((1;%a%)+(2;%a%)) = 8.0005", True),
        ("(1;%a%) < 1 & (1;%a%) > 1 | (2;%a%) > -1", True),
        ("[(1;%a%) > 1] & [(2;%a%) > 3]", False),
    ],
)
def test_a_formulas_value(formula, expected):
    values = {Region(1, "a"): 5.0, Region(2, "a"): 3.0}
    assert formulas.value_of(formulas.parse(formula), values.get) == expected


@pytest.mark.parametrize(
    "formula",
    [
        "",
        "(1;%a%)",
        "1 < 2",
        "(1;%a%) <",
        "[(1;%a%) < 2",
        "(1;%a%) < 2 < 3",
        "(1;%a%) & 1",
        "print(1) < (1;%a%)",
        "[" * 999,
    ],
)
def test_what_is_no_formula_is_refused(formula):
    with pytest.raises(InputError, match="the formula"):
        formulas.parse(formula)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"formula": "(9;%good%) < (2;%bad%)"}, "item 1 has no region 9"),
        ({"formula": "(2;%god%) < 1"}, "in a condition 'god'"),
        ({"formula": "(2;%good%) <"}, "prediction 1: the formula"),
        ({"meta": {"metric": "mean"}}, "its metric is 'mean'"),
        ({"predictions": []}, "predictions"),
    ],
)
def test_a_faulty_suite_is_named(changes, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_suites(suite(tmp_path / "suite.json", **changes))


def test_a_baseline_that_ties_earns_what_a_guess_does():
    claim = Claim("(1;%a%) < (1;%b%) & (1;%c%) < (1;%d%)", {key: {1: "word"} for key in "abcd"})
    assert holds(claim, dict.fromkeys("abcd", np.ones(1))) == 0
    assert holds(claim, dict.fromkeys("abcd", np.ones(1)), noise=1e-6) == pytest.approx(0.25, abs=0.04)


def test_trigrams_give_the_textbooks_numbers_and_sum_to_one():
    model = Trigrams(["a b", "A c"])  # with the marks of a start and of an unknown word, five words have 9 counts
    unigram = 2 / 9
    bigram = (1 + 2 * unigram) / (2 + 2)
    assert model.surprisal_by_part(Divided("a b", [1, 3]))[1] == pytest.approx(-math.log((1 + 2 * bigram) / (2 + 2)))
    chances = {word: math.exp(-model.surprisal_by_part(Divided(f"a {word}", [1, 3]))[1]) for word in "abcz"}
    assert sum(chances.values()) + chances["z"] == pytest.approx(1)  # the mark of a start is as likely as z


def test_the_trigrams_never_learn_the_item_that_they_judge(writer, tmp_path):
    rows = [["good", "bad"], *([f"w{n} x{n}", f"x{n} w{n}"] for n in range(20))]
    (path := tmp_path / "pairs.csv").write_text(delimited(rows))
    (corpus := tmp_path / "corpus.txt").write_text("\n".join(good for good, _ in rows[1:]))
    assert set(run_of(tmp_path, test=path, encoder=writer).predictions["trigram"]) == {0.5}
    assert set(run_of(tmp_path, test=path, encoder=writer, corpus=corpus).predictions["trigram"]) == {1}


@pytest.mark.parametrize("kind", ["writer", "masked"])
def test_a_suites_regions_are_the_sums_of_their_words(kind, request, tmp_path):
    model = request.getfixturevalue(kind)
    run = run_of(tmp_path, test=suite(tmp_path / "suite.json"), encoder=model)
    assert run.config.sentences[:2] == ["The keys are here.", "The keys is here."]
    words = blmlib.surprisal(run.config.sentences, model, correct_boundaries=False)
    good, bad = words.query("place == 2")["surprisal"].to_numpy().reshape(3, 2).T
    assert run.predictions["solved"].tolist() == (good < bad).tolist()
    np.testing.assert_allclose(run.regions.query("region == '2' and condition == 'bad'")["surprisal"], bad, atol=1e-3)
    assert run.record() and blmlib.load_runs(tmp_path / "runs")["problems"].tolist() == [3]


def test_pairs_score_as_sentences_do_and_the_opening_token_is_recorded(writer, tmp_path):
    run = run_of(tmp_path, encoder=writer, opening="eos", shift=50, per_paradigm=3)
    for column, shift in {"solved": 0, "shifted": 50}.items():
        good, bad = (
            blmlib.score_sentences(run.items[side], writer, shift, True, opening="eos") for side in ("good", "bad")
        )
        assert run.predictions[column].tolist() == (good > bad).tolist()
    run.record()
    [cell] = blmlib.load_results(tmp_path / "runs")
    assert cell.summary["scoring"]["opening"] == "</s>"
    larger = run_of(tmp_path, encoder=writer, opening="</s>", shift=50, per_paradigm=5)
    assert set(run.items["item"]) < set(larger.items["item"])


def test_a_report_compares_models_item_by_item(writer, masked, tmp_path, monkeypatch):
    sweep = sweep_for("examples/minimal_pairs", [writer, masked], changes={"opening": "eos", "within_word": "true"})
    assert [set(grid) - {"encoder"} for grid in sweep["grid"]] == [{"opening", "shift"}, {"within_word", "shift"}]
    runs = [run_of(tmp_path, **sweep["parameters"], **grid) for grid in sweep["grid"]]
    assert all(run.record() for run in runs)
    cells = sorted(comparison.read_cells(tmp_path / "runs"), key=lambda cell: cell.name, reverse=True)
    lead = comparison.differences(cells).iloc[-1]
    expected = runs[0].predictions["solved"].mean() - runs[1].predictions["solved"].mean()
    assert (lead["model"], lead["against"], lead["difference"]) == (
        "tiny-writer",
        "tiny-masked",
        pytest.approx(expected),
    )
    page = as_read(report("pairs_report", tmp_path / "runs", monkeypatch))
    assert "</s> for tiny-writer" in page and "later tokens of its word" in page and "flipped" in page


def test_a_model_with_no_head_is_refused_before_any_run(bert, command, tmp_path):
    status, output = command("report", "pairs", "examples/minimal_pairs", "--encoder", bert)
    assert status == 2 and "no usable head" in output and not (tmp_path / "report").exists()


@pytest.mark.slow
def test_the_whole_command_on_a_suite(writer, masked, command, tmp_path):
    status, output = command("report", "pairs", suite(tmp_path / "suite.json"), "--encoder", writer, masked)
    assert status == 0, output
    assert set(pd.read_csv(tmp_path / "report/tables/scores.csv")["model"]) == {"tiny-writer", "tiny-masked"}
    assert "also sees the later regions" in (tmp_path / "report/index.html").read_text("utf-8")


def test_pairs_with_one_grammatical_sentence_are_one_group_and_hide_from_the_trigrams(writer, tmp_path):
    rows = [[f"a{n} b{n} c{n}", bad] for n in range(6) for bad in (f"b{n} a{n} c{n}", f"a{n} c{n} b{n}")]
    (path := tmp_path / "pairs.csv").write_text(delimited([["good", "bad"], *rows]))
    found = run_of(tmp_path, test=path, encoder=writer).predictions
    assert found["group"].nunique() == 6 and set(found["trigram"]) == {0.5}


def test_a_word_keeps_its_vowel_signs():
    hindi, latin = (Trigrams([text]).surprisal_by_part(Divided(text, [len(text)])) for text in ("लड़की किताब", "ab cd"))
    assert hindi == latin
