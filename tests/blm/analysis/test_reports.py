"""The report chapters on a user's folder. The book's build runs them on the book's own."""

import pytest
from support import ROOT, report

from blmlib import read_problems, write_problems
from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run

REPORTS = ["performance", "errors", "masking", "latents", "verdict", "matcher"]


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
    assert all(text and "<b>" not in text and " nan" not in text for text in texts.values())
    assert ("No run here is of the matcher" in texts["matcher"]) == (folder != "a mixture")
    assert ("No run here has a record of masking" in texts["masking"]) == (folder not in ("one run", "a mixture"))
    if folder != "a mixture":
        assert "support 0, contradict 0" in texts["verdict"] and "reads 1 run." in texts["performance"]
