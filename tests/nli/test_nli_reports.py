from support import delimited, report, tiny_model

from blmlib import read_pairs
from blmlib.acceptability.shift_experiment import ShiftConfig, ShiftRun
from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run
from blmlib.nli.results import read_cells

ODD = "<b>$\\mine$"


def test_only_seeds_are_averaged_and_a_users_names_stay_text(run, tmp_path, monkeypatch):
    rows = [[pair.premise, pair.hypothesis, pair.label] for pair in read_pairs("examples/nli")]
    (mine := tmp_path / f"{ODD}.csv").write_text(delimited([["premise", "hypothesis", "label"], *rows]))
    words = zip(["The", "cat", "is", "in", "."], ["DET", "NOUN", "AUX", "ADP", "PUNCT"], strict=True)
    sentence = "".join(f"{n}\t{word}\t_\t{tag}\t_\t_\t0\tdep\t_\t_\n" for n, (word, tag) in enumerate(words, 1))
    (treebank := tmp_path / "tiny.conllu").write_text(f"{sentence}\n" * 10)
    trained = {"system": "finetuned", "train": "examples/nli", "epochs": 1}
    for values in (
        {"treebank": treebank},
        {"treebank": treebank, "test_limit": 3},
        trained,
        trained | {"seed": 1},
        trained | {"entropy_weight": 1},
    ):
        run(test=mine, **values).record()
    assert {cell.model: len(cell.rows) for cell in read_cells(tmp_path / "runs")} == {
        "tiny-nli": 18,
        "tiny-nli, test_limit=3": 3,
        "tiny-nli, fine-tuned": 36,
        "tiny-nli, fine-tuned, λ=1": 18,
    }
    results, entropy = (report(name, tmp_path / "runs", monkeypatch) for name in ("nli_results", "max_entropy"))
    assert "&lt;b&gt;" in results and "<b>" not in results and "changes its accuracy by" in entropy


def test_the_phase_report(tmp_path, monkeypatch):
    model = str(tiny_model(tmp_path / ODD, "gpt2", head="AutoModelForCausalLM"))
    (mine := tmp_path / "mine.csv").write_text(f"good,bad,phenomenon\na b,b a,{ODD}\nc d,d c,x\nc e,e c,x\n")
    for pin in (False, True):
        ShiftRun(
            ShiftConfig.check(
                {"test": mine, "encoder": model, "shifts": 9, "pin_first": pin, "runs": tmp_path / "runs"}
            )
        ).record()
    text = report("phase_results", tmp_path / "runs", monkeypatch)
    assert "first token pinned" in text and "of the 3 pairs" in text and "<b>" not in text


def test_the_bridge_report(small_run, monkeypatch):
    for system in ("1x2+2", "ffnn"):
        Run(TrainConfig.check(small_run | {"system": system, "disturb": "words,shift-3"})).record()
    text = report("bridge", small_run["runs"], monkeypatch)
    assert text.count("`spacing` (+0.00)") == 2 and "<th>z2</th>" in text


def test_runs_with_other_gold_labels_stay_apart(run, tmp_path):
    for classes in (None, "e=n,n=e"):
        run(classes=classes, test_limit=4).record()
    assert len(read_cells(tmp_path / "runs")) == 2
