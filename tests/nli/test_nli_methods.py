"""What a report on permuted pairs says of its runs."""

import pandas as pd
from support import ROOT

from blmlib.nli import methods
from blmlib.nli.acceptance import NAMES
from blmlib.nli.results import read_cells


def test_the_methods_define_every_measure_and_count_the_pairs_of_a_public_set():
    cells = read_cells(ROOT / "book/results/nli_transformers")
    [cell] = [cell for cell in cells if (cell.model, cell.test) == ("roberta-large-mnli", "mnli/dev_matched.jsonl")]
    paragraphs = methods.methods([cell])
    assert list(methods.DEFINITIONS) == list(NAMES) and "1/3 of them" in paragraphs["Measures"]
    assert "do not compare" not in paragraphs["Measures"] and "seeds" not in paragraphs["Intervals"]
    assert f"a random sample of {len(cell.rows):,} of" in paragraphs["Data"]
    assert methods.describe_tests([cell]).startswith(f"{len(cell.rows):,} pairs of mnli/dev_matched.jsonl (")


def test_a_control_is_listed_once_unless_it_differs_between_the_models():
    rows = [("a", "the model", "0.9"), ("a", "bag of words", "0.5"), ("a", "random guesser", "0.3")]
    rows += [("b", "the model", "0.9"), ("b", "bag of words", "0.5"), ("b", "random guesser", "0.4")]
    systems = [model if kind == "the model" else kind for model, kind, _ in rows]
    found = methods.controls_once(pd.DataFrame(rows, columns=["model", "answers of", "accuracy"]), systems)
    assert found.to_numpy().tolist() == [
        *(["a", "0.9"], ["b", "0.9"], ["bag of words", "0.5"]),
        *(["random guesser, beside a", "0.3"], ["random guesser, beside b", "0.4"]),
    ]
