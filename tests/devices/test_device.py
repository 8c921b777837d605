"""What a GPU needs beyond right results: few launches, few waits, and a way out when memory runs short."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import torch
from devices import emulation
from support import ROOT, run_command

import blmlib
from blmlib.benchmarks import bench_device, bench_memory, bench_training
from blmlib.benchmarks.bench_training import Runs
from blmlib.benchmarks.timing import empty_cache
from blmlib.experiments.runs import find_records
from blmlib.models import devices
from blmlib.models.embedding import EmbeddingSpec, _pooler
from blmlib.models.encoders import find_encoder
from blmlib.models.finetune import Labelled, Transformer, finetune
from blmlib.models.memory import OutOfMemory
from blmlib.models.training import Schedule, seeded

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SENTENCES = [f"{first} {second} c d e f" for first in "abcdefgh" for second in "abcdefgh"]


@pytest.fixture
def device():
    return devices.pick_device("auto")


@pytest.fixture
def hooks(is_emulated, tmp_path, monkeypatch):
    """Every Python that is started gets the emulated device too, as soon as it imports blmlib's own devices."""
    (tmp_path / "hooks").mkdir()
    (tmp_path / "hooks/sitecustomize.py").write_text(
        "import sys\n"
        "if 'blmlib.runner.job_process' not in sys.orig_argv:\n"
        "    from devices import emulation\n"
        "    emulation.install()\n"
        "    import atexit, pathlib\n"
        "    note = pathlib.Path('launches of ' + sys.orig_argv[sys.orig_argv.index('-m') + 1])\n"
        "    atexit.register(lambda: note.write_text(str(emulation.counts['launches'])))\n"
    )
    if is_emulated:
        monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path / "hooks"), str(ROOT / "tests")]))
        monkeypatch.syspath_prepend(tmp_path / "hooks")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "slip",
    [
        lambda there: there + torch.ones(2),
        lambda there: torch.ones(2)[there.long()],
        lambda there: there.double(),
        lambda there: there.numpy(),
        lambda there: there.index_add(0, there.long(), there),
        lambda there: torch.nn.functional.conv1d(there[None], there[None, None]),
    ],
)
def test_the_emulated_device_catches_a_slip(slip, counts, device):
    with pytest.raises((RuntimeError, TypeError), match=r"two devices|float64|another order|TF32|numpy"):
        slip(torch.ones(2, device=device))


def test_stacked_seeds_learn_what_they_learn_alone(device):
    runs = Runs(48, 2, device)
    for together, alone in zip(runs.together(), runs.in_turn(), strict=True):
        assert together.together == 5 and len(together.history) == 2
        assert [row["loss"] for row in together.history] == pytest.approx(
            [row["loss"] for row in alone.history], rel=1e-3
        )


def test_stacked_seeds_share_their_launches(counts, device):
    runs, launches = Runs(48, 2, device), []
    for train in (runs.in_turn, runs.together):
        counts.clear()
        train()
        launches.append(counts["launches"])
    assert launches[1] < launches[0] / 2


def test_a_training_step_never_waits_for_the_device(counts, device, monkeypatch):
    waits = []
    for problems in (100, 600):
        monkeypatch.setattr(bench_training, "RUN_SIZES", (problems, 20))
        runs = Runs(48, 1, device)
        counts.clear()
        runs.one()
        waits.append(counts["waits"])
    assert waits[0] == waits[1] > 0


@pytest.mark.parametrize(
    ("call", "model"), [("embed", "MASKED"), ("score_sentences", "MASKED"), ("score_sentences", "CAUSAL")]
)
def test_a_batch_that_does_not_fit_is_cut(call, model, models, counts):
    def results(**options):
        with empty_cache():
            return np.array(getattr(blmlib, call)(SENTENCES, models[model], **options).tolist())

    with emulation.memory_for(40_000):
        np.testing.assert_allclose(results(), results(device="cpu"), atol=1e-3)
    assert counts["refusals"] > 0
    with (
        emulation.memory_for(500),
        pytest.raises(OutOfMemory, match="not enough memory for the model and one sentence"),
    ):
        results()


def test_fine_tuning_accumulates_its_gradients_when_a_batch_does_not_fit(models, counts, device):
    def trained():
        with seeded("weights"):
            model = Transformer.with_new_head(find_encoder(models["MASKED"]), ["no", "yes"]).to(device)
        data = Labelled([(text,) for text in SENTENCES], torch.arange(len(SENTENCES)) % 2)
        return finetune(model, data, data, Schedule(2, batch_size=64))

    whole = trained()
    with emulation.memory_for(40_000), pytest.warns(UserWarning, match="did not fit in memory"):
        cut = trained()
    assert (whole.batch_parts, cut.batch_parts) == (1, 4)
    assert [row["dev_loss"] for row in cut.history] == pytest.approx(
        [row["dev_loss"] for row in whole.history], rel=1e-3
    )


@pytest.mark.parametrize("model", ["MASKED", "CAUSAL"])
def test_only_the_layers_in_use_reach_the_device_and_in_the_precision_asked_for(model, models, device):
    def weights(layer):
        return list(
            _pooler([EmbeddingSpec.of(models[model], layer, "mean", "bfloat16")], [[5, 6]], device).model.parameters()
        )

    assert {(each.device.type, each.dtype) for each in weights(1)} == {(device.type, torch.bfloat16)}
    half, exact = (blmlib.embed(SENTENCES, models[model], 2, "mean", precision=p) for p in ("bfloat16", "float32"))
    assert 0 < (half - exact).norm() < 0.05 * exact.norm()
    assert len(weights(3)) - len(weights(2)) == len(weights(2)) - len(weights(1)) > 0


def test_a_sweep_stacks_its_seeds_and_its_parent_leaves_the_device_alone(models, hooks, is_emulated):
    parameters = {"encoder": models["MASKED"], "train": "agreement/I:40", "pooling": "mean", "epochs": 2}
    Path("study.yml").write_text(
        json.dumps({"notebook": "train", "parameters": parameters, "grid": {"seed": [0, 1, 2]}})
    )
    done = run_command("sweep", "study.yml")
    assert done.returncode == 0, done.stdout + done.stderr
    records = sorted(find_records("runs"), key=lambda record: record.summary["config"]["seed"])
    assert [record.summary["device"]["seeds_together"] for record in records] == [3, 3, 3]
    assert (
        not list(Path("runs/study/.checkpoints").glob("[!.]*"))
        and len(list(Path("runs/study/notebooks").iterdir())) == 3
    )
    [alone] = blmlib.solve(**parameters, seed=2, runs="alone", device="cpu").records
    assert list(records[2].history["loss"]) == pytest.approx(list(alone.history["loss"]), rel=1e-3)
    if is_emulated:
        assert Path("launches of blmlib").read_text() == "0" != Path("launches of blmlib.runner.apart").read_text()


def test_the_benchmark(command, hooks, is_emulated, monkeypatch):
    """On a real GPU it runs at its full size, and leaves its record in _build."""
    record = Path("record.json") if is_emulated else ROOT / "_build/benchmark_gpu.json"
    record.unlink(missing_ok=True)
    if is_emulated:
        small = {"width": 64, "layers": 2, "vocabulary": 2000}
        sizes = {
            "MASKED_SIZES": small,
            "CAUSAL_SIZES": small,
            "EMBEDDED": 8,
            "SCORED": 2,
            "WIDTH": 48,
            "EPOCHS": 1,
            "ROUNDS": 1,
        }
        for name, size in sizes.items():
            monkeypatch.setattr(bench_device, name, size)
        for name, size in {"SIZES": small, "SENTENCES": 2, "LONG_TEXT": 20}.items():
            monkeypatch.setattr(bench_memory, name, size)
    status, output = command("bench", "--device", "cuda", "--record", record)
    found = json.loads(record.read_text())
    assert status == 0 and len(found["tasks"]) == 4, output
    assert found["tasks"]["embedding"]["forms"]["float32"]["difference"] < 1e-3
    found["tasks"]["training"]["forms"]["together"] |= {"agrees": False, "repeats": False}
    assert bench_device.describe_device(found).count("FAILED: training, together") == 2
