import pandas as pd
import pytest
from support import ROOT, as_read, delimited, report, tiny_model

from blmlib import read_pairs
from blmlib.acceptability.shift_experiment import ShiftConfig, ShiftRun
from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run
from blmlib.nli.results import against_published, in_print, measures_in_print, read_cells, shown_measures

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
    assert "&lt;b&gt;" in results and "<b>" not in results and "accuracy differs from the twin" in entropy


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
    assert "only respaced 0.00 0.00" in as_read(text) and "<th>z2</th>" in text


def test_runs_with_other_gold_labels_stay_apart(run, tmp_path):
    for classes in (None, "e=n,n=e"):
        run(classes=classes, test_limit=4).record()
    assert len(read_cells(tmp_path / "runs")) == 2


def test_under_ten_premises_give_counts_and_no_interval():
    """Twelve premises, of which nine are solved with 3 of 4 permutations accepted, and three failed with 1."""
    solved = pd.Series([True] * 9 + [False] * 3)
    rows = pd.DataFrame({"item": range(12), "premise": range(12), "solved": solved, "accepted": 1 + 2 * solved})
    texts, found = measures_in_print(rows, 4, 3), shown_measures(rows, 4, 3)
    assert texts[["p_correct", "p_flipped"]].tolist() == ["0.75 (27 of 36; 9 premises)", "0.25 (3 of 12; 3 premises)"]
    assert found["low"].notna()[["accuracy", "p_correct"]].tolist() == [True, False]
    seeds = pd.concat([rows.assign(seed=0), rows.assign(seed=1, solved=True)], ignore_index=True).assign(premise=0)
    assert in_print(seeds, seeds["solved"]) == "0.88 (9–12 of 12; 1 premise)"


def test_published_figures_are_compared_only_where_they_can_be():
    cells = {(cell.model, cell.test): cell for cell in read_cells(ROOT / "book/results/nli_transformers")}
    figures = pd.Series({"accuracy": 0.4, "omega_max": 0.99, "p_correct": 0.8})
    files = {"mnli": "mnli/dev_matched.jsonl", "anli": "anli/R1/dev.jsonl"}
    places = {key: against_published(cells["roberta-large-mnli", files[key]], figures)["place"] for key in files}
    assert places["mnli"].tolist() == ["outside", "inside", "inside"]
    # On ANLI a pair has 20 permutations, and Pᶜ rests on six premises.
    assert places["anli"].tolist() == ["inside", "not compared", "not compared"]


def test_the_nli_pages_test_nothing_on_few_premises_and_repeat_the_token_check(run, tmp_path, monkeypatch):
    premises = [f"the {noun} ran to a big red {place}" for noun, place in [("cat", "猫"), ("cat", "犬"), ("ox", "hut")]]
    rows = zip(premises, ["an animal ran off to some place"] * 3, ["entailment", "neutral", "neutral"], strict=True)
    (mine := tmp_path / "mine.csv").write_text(delimited([["premise", "hypothesis", "label"], *rows]), "utf-8")
    with pytest.warns(UserWarning, match="very same tokens"):
        run(test=mine).record()
    own, results = (as_read(report(name, tmp_path / "runs", monkeypatch)) for name in ("nli_report", "nli_results"))
    assert all("In 2 of the 3 items of" in text and "are unknown to" in text for text in (own, results))
    assert "The premises are too few to test" in own and "of 3; 3 premises)" in own and "clearly" not in own
    assert "are not tested: 1 of 1" in results and "clearly" not in results


def test_two_test_files_of_one_name_stay_apart_though_no_model_ran_on_both(run, tmp_path):
    rows = [[pair.premise, pair.hypothesis, pair.label] for pair in read_pairs("examples/nli")]
    for size, values in ((4, {}), (5, {"system": "finetuned", "train": "examples/nli", "epochs": 1})):
        (mine := tmp_path / "mine.csv").write_text(delimited([["premise", "hypothesis", "label"], *rows[:size]]))
        run(test=mine, **values).record()
    assert len({cell.model.partition(", test file ")[2] for cell in read_cells(tmp_path / "runs")}) == 2
