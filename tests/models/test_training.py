import re
import sys
from pathlib import Path

import pytest
import torch

from blmlib.models import training
from blmlib.models.devices import deconvolve, pick_device
from blmlib.models.training import Schedule, TrainingDiverged, fit, seeded

INPUTS = torch.linspace(-1, 1, 50)[:, None]


def train(schedule, dev=None, checkpoint=None, fail_at=None, loss_scale=1.0):
    """A noisy line fit. `dev` scripts each epoch's development score and loss. Also gives each epoch's weight."""
    with seeded("weights"):
        model = torch.nn.Linear(1, 1)
    weights = []

    def loss(items):
        noisy = INPUTS[items] + torch.randn(len(items), 1)
        return {"loss": (model(noisy) - 3 * INPUTS[items]).square().mean() * loss_scale}

    def check():
        if len(weights) + 1 == fail_at:
            raise KeyboardInterrupt
        weights.append(model.weight.item())
        score, dev_loss = dev[len(weights) - 1] if dev else (-abs(model.weight.item() - 0.3), 0.0)
        return {"dev_score": score, "dev_loss": dev_loss}

    return fit(model, len(INPUTS), loss, check, schedule, checkpoint), model, weights


def test_the_best_score_wins_and_then_the_lowest_loss():
    result, model, weights = train(Schedule(5), [(0.2, 1.0), (0.9, 3.0), (0.9, 2.0), (0.9, 2.5), (0.5, 0.1)])
    assert result.best_epoch == 3 and model.weight.item() == weights[2] != weights[4] and not model.training


def test_patience_counts_epochs_without_a_better_score():
    result, _, _ = train(Schedule(9, patience=2), [(0.1, 9.0), (0.1, 8.0), (0.3, 7.0), (0.2, 6.0), (0.3, 5.0)])
    assert len(result.history) == 5


def test_the_seed_decides_the_run_and_the_callers_stream_is_untouched():
    state = torch.get_rng_state()
    first, again, other = (train(Schedule(3, seed=seed, batch_size=8))[2] for seed in (0, 0, 1))
    assert first == again != other and torch.equal(state, torch.get_rng_state())


def test_a_loss_that_is_not_finite_stops_the_run():
    with pytest.raises(TrainingDiverged, match="epoch 1, batch 1, is inf"):
        train(Schedule(3), loss_scale=float("inf"))


@pytest.mark.parametrize("damaged", [False, True])
def test_a_resumed_run_equals_an_undisturbed_one(damaged, tmp_path, monkeypatch, recwarn):
    monkeypatch.setattr(training, "CHECKPOINT_EVERY_SECONDS", 0)
    schedule, checkpoint = Schedule(8, lr=0.05, batch_size=8), tmp_path / "checkpoint.safetensors"
    whole, whole_model, _ = train(schedule)
    with pytest.raises(KeyboardInterrupt):
        train(schedule, checkpoint=checkpoint, fail_at=6)
    if damaged:
        content = checkpoint.read_bytes()
        checkpoint.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    resumed, model, weights = train(schedule, checkpoint=checkpoint)
    assert len(weights) == (8 if damaged else 3)
    assert any("damaged" in str(warning.message) for warning in recwarn) == damaged
    assert (resumed.history, resumed.best_epoch) == (whole.history, whole.best_epoch)
    assert torch.equal(model.weight, whole_model.weight)


@pytest.mark.parametrize(("cuda", "mps", "chosen"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")])
def test_auto_prefers_cuda_and_then_mps(cuda, mps, chosen, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert pick_device("auto").type == chosen


def test_warmup_and_clipping_shape_each_step():
    model, steps = torch.nn.Linear(1, 1, bias=False), []

    def batch_loss(_):
        steps.append(model.weight.item())
        return {"loss": 100 * model.weight.sum()}

    schedule = Schedule(2, lr=1, batch_size=1, warmup=0.5, clip=2)
    fit(model, 2, batch_loss, lambda: {"dev_score": len(steps), "dev_loss": 0}, schedule)
    # With a constant gradient, Adam moves by exactly the rate.
    moves = -torch.tensor([*steps, model.weight.item()]).diff()
    assert moves.tolist() == pytest.approx([0.25, 0.75, 0.75, 0.25], abs=1e-5)
    assert model.weight.grad.item() == pytest.approx(2)


def resident_bytes(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak of memory from /proc")
def test_saving_a_checkpoint_copies_no_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_EVERY_SECONDS", 0)
    model, before = torch.nn.Linear(3000, 3000), []
    model.register_parameter("tied", model.weight)

    def check():
        Path("/proc/self/clear_refs").write_text("5")  # the peak is measured from here
        before.append(resident_bytes("VmRSS"))
        return {"dev_score": -len(before), "dev_loss": 0.0}

    fit(model, 1, lambda _: {"loss": model(torch.ones(3000)).sum()}, check, Schedule(2), tmp_path / "saved")
    assert (tmp_path / "saved").stat().st_size > 4 * model.weight.nbytes
    assert resident_bytes("VmHWM") - before[-1] < model.weight.nbytes


def test_on_mps_a_deconvolution_takes_two_dimensions_and_gives_the_same(monkeypatch):
    class OnMps(torch.Tensor):
        is_mps = True

    layer, maps = torch.nn.ConvTranspose3d(4, 1, (1, 3, 5)), torch.randn(2, 4, 1, 6, 7)
    expected = deconvolve(layer, maps)
    monkeypatch.setattr(torch.nn.functional, "conv_transpose3d", lambda *_: pytest.fail("it needs torch 2.8"))
    torch.testing.assert_close(deconvolve(layer, maps.as_subclass(OnMps)).as_subclass(torch.Tensor), expected)
