"""The report chapters on a user's folder. The book's build runs them on the book's own."""

import numpy as np
import pytest
from support import ROOT, as_read, delimited, report, run_cells

from blmlib import read_problems, write_problems
from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run
from blmlib.display import pages
from blmlib.runner.notebooks import Notebook

REPORTS = ["performance", "errors", "masking", "latents", "verdict", "matcher", "encoder_controls"]


@pytest.fixture(scope="module")
def folders(bert, tmp_path_factory):
    root = tmp_path_factory.mktemp("reports")
    write_problems(read_problems("spray-load/ALT-ATL/I:60"), mine := root / "<b>$\\mine$.csv")
    plans = {
        "one run": [{"train": "agreement/I:150", "folds": 3}],
        "one run with no latent": [{"train": str(mine), "system": "ffnn"}],
        "a mixture": [
            *({"train": str(mine), "system": system, "seed": seed} for system in ("1x2+5", 7) for seed in (0, 1)),
            {"train": str(mine), "system": "1x2"},
            {"train": str(mine), "system": "matcher", "pooling": "tokens"},
            {"train": str(mine), "system": "matcher", "context_rows": 1, "pooling": "tokens"},
            {"train": str(mine), "system": "matcher"},
        ],
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BLMLIB_CACHE", str(root / "cache"))
        for name, runs in plans.items():
            for values in runs:
                shared = {"encoder": bert, "pooling": "mean", "epochs": 1, "runs": str(root / name)}
                Run(TrainConfig.check(shared | values)).record()
    return {name: root / name for name in plans} | {"format 1": ROOT / "tests/formats/v1/runs"}


@pytest.mark.parametrize("folder", ["one run", "one run with no latent", "a mixture", "format 1"])
def test_every_report_reads_a_users_folder(folder, folders, monkeypatch):
    texts = {name: report(name, folders[folder], monkeypatch) for name in REPORTS}
    assert all("<b>" not in text and " nan" not in text for text in texts.values())
    assert ("No run here is of the matcher" in texts["matcher"]) == (folder != "a mixture")
    assert ("No run here has a record of masking" in texts["masking"]) == (folder not in ("one run", "a mixture"))
    assert ("No task here has lexical errors" in texts["errors"]) == (folder in ("one run", "format 1"))
    assert ("No run here has a record of its latent" in texts["latents"]) == (folder not in ("one run", "a mixture"))
    if folder != "a mixture":
        assert (
            "support 0, contradict 0, and do not reproduce 0" in texts["verdict"]
            and "reads 1 run." in texts["performance"]
        )


@pytest.fixture(scope="module")
def planted(bert, tmp_path_factory):
    """Two seeds of three systems on 100 problems, whose outcomes are planted."""
    root, place = tmp_path_factory.mktemp("planted"), np.arange(100)

    def labels(solved, error):
        return np.where(place < solved, "Correct", error)

    shared = {"train": "spray-load/ALT-ATL/I:200", "folds": 2, "encoder": bert, "pooling": "mean", "epochs": 1}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BLMLIB_CACHE", str(root / "cache"))
        for system, solved, error in (("1x2+5", 90, "SSM"), ("7", 60, "LexPrep"), ("matcher", 97, "SSM")):
            for seed in (0, 1):
                run = Run(TrainConfig(**shared, system=system, seed=seed, runs=str(root / "runs")))
                rows = run.predictions
                rows["solved"], rows["label"], rows["no_context"] = place < solved, labels(solved, error), place < 20
                for column in rows.filter(regex="^(masked|swapped)_"):
                    rows[column] = labels(40, "SSM") if column == "masked_c" else rows["label"]
                for inspection in run.inspections.values():
                    variance = dict.fromkeys(inspection.latent.unit_names, 0.0) | {"z1": 1.0, "z2": 1.0}
                    variance |= {"c1": 0.2} if system == "1x2+5" else {}
                    contents = inspection.contents() | {"variance": variance}
                    inspection.contents = contents.copy
                run.variance_per_unit |= {"c1": 0.2} if system == "1x2+5" else {}
                run.kl_per_unit |= {"c1": 0.3} if system == "1x2+5" else {}
                run.record()
    return root / "runs"


KNOWN = {
    "performance": ["I:200 7 2 0.60 ", "I:200 1x2+5 2 0.90 ", "type I, matched 2 0.300 "],
    "errors": ["7 0.00 0.40 (0.30–0.51) 1.00", "1x2+5 0.10 0.00 (0.00–0.04) 0.00", "In 1 of these 3 rows"],
    "masking": [
        "discrete part, masked 0.50 ",
        "discrete part, swapped 0.00 ",
        "continuous part, masked 0.00 ",
        "has collapsed in 0 of these 2 runs",
    ],
    "latents": ["type I 1x2+5 2 2 2", "The discrete part is active in 2 of these 2 runs"],
    "verdict": [
        "beats a continuous one of the same size. holds 1 / 0 / 0",
        "fewer LexPrep errors. holds 1 / 0 / 0",
        "Masking the discrete part raises SSM errors. holds 1 / 0 / 0",
        "the runs support 5, contradict 0",
    ],
    "matcher": [f"it has {49 * 40 + 33 * 16 + 7 + 16:,} weights. It reads layer 3 of tiny-bert"],
    "blm_report": [
        "matcher 0.97 (0.91–0.99)",
        "(1x2+5) no-context 0.70 (0.60–0.80)",
        "matcher SSM 0.03",
        "3 of 3 cases",
    ],
}


@pytest.mark.parametrize("name", KNOWN)
def test_a_report_finds_what_was_planted(name, planted, monkeypatch):
    text = as_read(report(name, planted, monkeypatch))
    assert [fact for fact in KNOWN[name] if fact not in text] == []


def test_performance_gives_every_layer_of_a_sweep(small_run, monkeypatch):
    for layer in range(4):
        Run(TrainConfig.check(small_run | {"layer": layer, "train": "agreement/I:30", "epochs": 1})).record()
        tokens = {"system": "matcher", "pooling": "tokens", "train": "agreement/I:30", "epochs": 1}
        Run(TrainConfig.check(small_run | tokens | {"layer": layer})).record()
    shown, left_out = as_read(report("performance", small_run["runs"], monkeypatch)).split("This page leaves out 4 of")
    assert shown.partition("Every score")[2].partition("The state of")[0].count("agreement/I:30 1x2+5") == 4
    assert left_out.startswith(" the study's 8 cells") and left_out.count("agreement/I:30 matcher") == 4


def test_a_users_report_audits_the_file_as_the_runs_read_it(small_run, tmp_path, monkeypatch, quiet_figures):
    """The file needs two options. The tiny model drops accents, so its candidates have the same tokens."""
    header = ["first", "Answer_1", "Answer_2", "Answer_value_1", "Answer_value_2"]
    rows = [[f"Кот {n}.", f"Il a {n}.", f"Il à {n}.", "1", "0"] for n in range(30)]
    (path := tmp_path / "mine.csv").write_bytes(delimited([header, *rows]).replace("à", "a\u0300").encode("utf-16-le"))
    options = {"train": str(path), "columns": "Sent_1=first", "encoding": "utf-16-le", "system": "ffnn"}
    with pytest.warns(UserWarning, match="same tokens"):
        Run(TrainConfig.check(small_run | options)).record()
    shown = []
    monkeypatch.setattr(pages, "display", lambda output: shown.append(output.data))
    run_cells(Notebook.find("blm_report"), {"runs": small_run["runs"], "data": str(path)})
    text = as_read(" ".join(shown))
    facts = ["Problems read: 30. Rows left out: none.", "In 3 of the 3 items of mine.csv, tiny-bert gets the very same"]
    facts += ["The best shortcut is “position”", "best shortcut 1.00", "treat problems as independent"]
    assert [fact for fact in facts if fact not in text] == []


def test_the_report_shows_a_rule_readers_variables_and_one_answer(small_run, monkeypatch, quiet_figures):
    Run(TrainConfig.check(small_run | {"system": "rule-reader", "pooling": "tokens"})).record()
    shown = []
    monkeypatch.setattr(pages, "display", lambda output: shown.append(output.data))
    run_cells(Notebook.find("blm_report"), {"runs": small_run["runs"], "data": small_run["train"]})
    text = as_read(" ".join(shown))
    facts = (
        "What did the rule reader find?",
        "true to name",
        "with no tie to break",
        "; so row 8 is",
        "13 attention heads",
    )
    assert [fact for fact in facts if fact not in text] == []
