"""What a tokenizer hides is said before a run's work, kept in its record, and said again to whoever reads that."""

import json
import warnings

import pandas as pd
import pytest
from support import ROOT, tiny_model

from blmlib import load_results, load_runs
from blmlib.acceptability.shift_experiment import ShiftConfig, ShiftRun
from blmlib.experiments.runs import read_record, write_record


def heard(read, folder):
    with warnings.catch_warnings(record=True, action="always") as caught:
        read(folder)
    return [str(each.message) for each in caught]


def test_a_run_warns_of_equal_tokens_and_records_them(tmp_path):
    # The tokenizer strips accents, has a token for each letter, and knows no Greek.
    pairs = [("a é", "a e"), ("a α", "a β"), ("a b", "a c")]
    lines = [json.dumps({"sentence_good": good, "sentence_bad": bad}) for good, bad in pairs]
    (tmp_path / "mine.jsonl").write_text("\n".join(lines))
    model = tiny_model(tmp_path / "tiny", "gpt2", head="AutoModelForCausalLM")
    values = {"test": tmp_path / "mine.jsonl", "encoder": model, "shifts": "0,1", "runs": tmp_path / "runs"}
    with pytest.warns(UserWarning, match=r"In 2 of the 3 items .* 16\.7% of the tokens") as caught:
        run = ShiftRun(ShiftConfig.check(values))
    run.record()
    assert list(read_record(run.folder).summary["tokens"].values()) == [
        {"items": 3, "same_tokens": 2, "unknown_tokens": 0.1667}
    ]
    assert heard(load_runs, tmp_path / "runs") == heard(load_results, tmp_path / "runs") == [str(caught[-1].message)]


@pytest.mark.parametrize("read", [load_runs, load_results])
def test_many_records_give_one_short_warning_and_older_ones_none(read, tmp_path):
    for number in range(10):
        config = {"encoder": f"model{number // 2}", "seed": number % 2}
        summary = {"experiment": "mine", "identity": str(number), "config": config, "metrics": {"t": {}}, "seconds": 0}
        summary["tokens"] = {"t": {"items": 9, "same_tokens": 1, "unknown_tokens": 0}}
        write_record(tmp_path / str(number), summary, pd.DataFrame({"item": [1], "solved": [True]}), {})
    [warning] = heard(read, tmp_path)
    assert warning.count("In 1 of the 9 items") == 3 and "2 more" in warning
    assert not heard(read, ROOT / "tests/formats/v2/runs")
