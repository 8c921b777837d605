"""Where a correction changes what a model gives, an older run is neither taken as done nor joined to new ones."""

import pytest
from models.families import CAUSAL, MASKED, build

import blmlib
from blmlib.acceptability.shift_experiment import ShiftConfig, ShiftRun
from blmlib.blm.building import load_solver
from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run
from blmlib.models import corrections
from blmlib.nli.config import NliConfig
from blmlib.nli.experiment import NliRun
from blmlib.pretraining.downstream import DownstreamConfig, DownstreamRun

PAIRS = [
    f"a b c d e {word},f g h i j {word},{label}\n"
    for word, label in zip("klmnopqrstuvwx", ["entailment", "neutral"] * 7, strict=True)
]
TRAINED = {"train": "train.csv", "test": "test.csv", "epochs": 1}
STUDIES = {
    "train": (TrainConfig, Run, "mamba", {"train": "agreement/I:72", "pooling": "mean", "system": "ffnn", "epochs": 1}),
    "phase_shift": (ShiftConfig, ShiftRun, "mamba", {"shifts": "0", "per_paradigm": 1}),
    "nli": (NliConfig, NliRun, "convbert", {"system": "finetuned", "permutations": 1, **TRAINED}),
    "downstream": (DownstreamConfig, DownstreamRun, "convbert", {"task": "mnli", "permutations": 1, **TRAINED}),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("study", STUDIES)
def test_a_run_from_before_a_correction_stays_apart(study, tmp_path, monkeypatch):
    config, run, family, settings = STUDIES[study]
    monkeypatch.chdir(tmp_path)
    for name, rows in (("train.csv", PAIRS[2:]), ("test.csv", PAIRS[:2])):
        (tmp_path / name).write_text("".join(["premise,hypothesis,label\n", *rows]))
    build(tmp_path / "model", family, CAUSAL if family == "mamba" else MASKED, max_position_embeddings=256)
    with monkeypatch.context() as before:
        for name in ("changes_vectors", "changes_logits"):
            before.setattr(corrections, name, lambda _: False)
        (older := run(config(encoder="model", **settings))).record()
    assert run(config(encoder="model", **settings)).record()
    assert {cell.name.endswith("correction 1") for cell in blmlib.load_results("runs")} == {False, True}
    assert set(blmlib.load_runs("runs")["correction"].fillna(0)) == {0, 1}
    if study == "train":
        with pytest.warns(UserWarning, match="since corrected"):
            load_solver(older.folder, "model")
