"""Every study with an encoder counts the items that its tokenizer makes equal, and the tokens that it does not know."""

from dataclasses import replace

import pandas as pd
import pytest
import tokenizers
import transformers
from support import tiny_model

import blmlib
from blmlib.acceptability.shift_experiment import ShiftRun
from blmlib.acceptability.verb_probes import VerbProbeRun
from blmlib.experiments.cells import CONFIGS, config_class
from blmlib.experiments.parameters import Experiment
from blmlib.experiments.runs import read_record
from blmlib.models.encoders import find_encoder
from blmlib.models.token_check import TokenCheck, check_choices

# The tiny tokenizer drops accents, knows no Chinese, and makes a token of each other letter.
PAIRS = [("il a mangé", "il a mange"), ("a 两 辆", "a 两 颗"), ("b c", "b d"), ("e f", "e g")]


@pytest.fixture(scope="module")
def masked(tmp_path_factory):
    return str(tiny_model(tmp_path_factory.mktemp("models") / "masked", "bert", head="AutoModelForMaskedLM"))


def saved(path, rows, columns):
    pd.DataFrame(rows, columns=columns.split()).to_csv(path, index=False)
    return str(path)


def only_check(notebook, **values):
    [check] = config_class(notebook).check(values).token_checks().values()
    return check


def test_every_study_with_an_encoder_checks_its_tokens():
    for name in CONFIGS:
        config = config_class(name)
        assert (config.token_checks is not Experiment.token_checks) == ("encoder" in config.model_fields), name


@pytest.mark.parametrize(("notebook", "run_class"), [("phase_shift", ShiftRun), ("verb_probe", VerbProbeRun)])
def test_pairs_with_the_same_tokens_are_counted_recorded_and_not_solved(notebook, run_class, masked, tmp_path):
    values = {"test": saved(tmp_path / "a.csv", PAIRS, "good bad"), "encoder": masked, "runs": tmp_path / "runs"}
    config = config_class(notebook).check(values | ({"shifts": "0"} if notebook == "phase_shift" else {}))
    said = r"In 2 of the 4 items of a.csv, masked gets the very same tokens.* 13.3% of the tokens of a.csv are unknown"
    with pytest.warns(UserWarning, match=said):
        run = run_class(config)
    run.record()
    record = read_record(run.folder)
    assert record.summary["tokens"] == {"a.csv": {"items": 4, "same_tokens": 2, "unknown_tokens": 0.1333}}
    assert not record.predictions["solved"][:2].any()
    with pytest.warns(UserWarning, match=said):
        blmlib.load_runs(tmp_path / "runs")


def test_a_pair_of_one_sentence_twice_is_counted(masked, tmp_path):
    path = saved(tmp_path / "a.csv", [("a b", "a b"), ("a b", "a c")], "good bad")
    assert only_check("phase_shift", test=path, encoder=masked, shifts="0") == (2, 1, 0)


def test_labelled_items_count_if_only_their_labels_differ(classifier, tmp_path):
    rows = [("p", "où", "entailment"), ("p", "ou", "not_entailment"), ("q", "où", "entailment"), ("q", "ou", "e")]
    path, other = (saved(tmp_path / f"{n}.csv", rows * n, "sentence1 sentence2 label") for n in (1, 3))
    assert only_check("nli", test=path, encoder=classifier) == (4, 2, 0)
    assert only_check("downstream", task="rte", train=other, test=path, encoder=classifier) == (4, 2, 0)


def test_a_matrix_counts_if_a_wrong_candidate_has_the_tokens_of_the_answer(bert):
    problems = blmlib.read_problems("agreement/I:24")
    one, two, three = (replace(each, correct=0, labels=("Correct", *"bcdef")) for each in problems[:3])
    tested = [
        replace(one, answers=("où", "ou", *one.answers[2:])),
        replace(two, answers=("a", "où", "ou", *two.answers[3:])),  # two wrong ones
        three,
    ]
    [check] = config_class("train")(train=problems[3:], test=tested, encoder=bert).token_checks().values()
    assert check[:2] == (3, 1)


def test_a_few_unknown_tokens_get_no_warning():
    assert TokenCheck(10, 0, 0.009).warning("m", "t") == ""
    assert TokenCheck(10, 0, 0.25).warning("m", "t") == "25.0% of the tokens of t are unknown to m."


def test_letters_that_a_tokenizer_drops_count_as_unknown(tmp_path):
    folder = tiny_model(tmp_path / "model", "gpt2")
    core = tokenizers.Tokenizer(tokenizers.models.BPE({"a": 0, "b": 1, "c": 2}, []))
    transformers.PreTrainedTokenizerFast(tokenizer_object=core).save_pretrained(folder)
    assert check_choices(find_encoder(folder), [["aкот", "bкит"]]) == TokenCheck(1, 0, 0.75)
