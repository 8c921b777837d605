import pytest
from support import delimited

from blmlib import read_problems
from blmlib.blm.analysis.mistakes import error_shares
from blmlib.blm.analysis.study import Study
from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run
from blmlib.blm.files.labels import kind_of, rules_of


@pytest.mark.parametrize("label", ["[+animate]", "+", "+WN1", "WN1+", "C++", "number+gender", "WN1+mine"])
def test_a_users_label_is_never_split(label):
    assert rules_of(label) == [label] and kind_of(label) == "other"


@pytest.mark.parametrize("name", ["agreement", "spray-load"])
def test_every_compound_of_the_built_in_sets_is_split(name):
    labels = {label for problem in read_problems(f"{name}/context-proof/I:30") for label in problem.labels}
    assert any("+" in label for label in labels) and all(rules_of(label) == label.split("+") for label in labels)


def test_errors_are_counted_under_labels_with_a_plus(small_run, tmp_path):
    header = ["Sent_1", *(f"Answer_{kind}{n}" for kind in ("", "value_", "label_") for n in (1, 2, 3))]
    answers = ["The gate opened.", "The guard opened.", "The gates opens.", "1", "0", "0"]
    rows = [[f"Door {n} opened.", *answers, "Correct", "[+animate]", "[+plural]"] for n in range(20)]
    (path := tmp_path / "plus_labels.csv").write_text(delimited([header, *rows]))
    run = Run(TrainConfig.check(small_run | {"train": str(path), "system": "ffnn"}))
    run.predictions["label"] = "[+animate]"
    run.record()
    shares = error_shares(Study(small_run["runs"]).cells)
    assert dict(zip(shares["rule"], shares["score"], strict=True)) == {"[+animate]": 1, "[+plural]": 0}
