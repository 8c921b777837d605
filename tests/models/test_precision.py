"""Half precision and large models, as far as a CPU shows them. tests/devices has the rest."""

import numpy as np
import pytest
import torch
from support import tiny_model

import blmlib
from blmlib.acceptability.shift_experiment import ShiftConfig, ShiftRun
from blmlib.experiments.runs import read_record
from blmlib.models import devices, logits, precision
from blmlib.models.embedding import EmbeddingSpec, embedding_error
from blmlib.models.memory import OutOfMemory, in_fitting_batches
from blmlib.models.scoring import masked_span_scores
from blmlib.models.training import Schedule, fit, seeded
from blmlib.pretraining.downstream import DownstreamConfig, DownstreamRun

pytestmark = pytest.mark.filterwarnings("ignore:This processor has no instructions")
SENTENCES = ["the cat was here", "the cats was here", "le chat dort sur la table", "a b"]


@pytest.fixture(scope="module", params=[("bert", "AutoModelForMaskedLM"), ("gpt2", "AutoModelForCausalLM")])
def language_model(request, tmp_path_factory):
    return str(tiny_model(tmp_path_factory.mktemp("model"), request.param[0], head=request.param[1]))


def test_a_run_in_bfloat16_is_another_run_and_records_the_error_that_a_plain_comparison_finds(small_run, monkeypatch):
    monkeypatch.setattr(precision, "SAMPLED", 10_000)
    [exact], [half] = (blmlib.solve(**small_run, precision=each).records for each in ("float32", "bfloat16"))
    sentences = list({text: 0 for each in blmlib.read_problems(small_run["train"]) for text in each.sentences})
    full, rounded = (
        blmlib.embed(sentences, small_run["encoder"], pooling="mean", precision=each)
        for each in ("float32", "bfloat16")
    )
    assert (
        exact.folder != half.folder
        and "rounding" not in exact.summary
        and half.summary["rounding"]["compared"] == len(full)
    )
    assert (
        0
        < half.summary["rounding"]["of_length"]
        == pytest.approx(float((rounded - full).norm() / full.norm()), rel=1e-3)
    )
    assert half.summary["rounding"]["of_spread"] == pytest.approx(
        float((rounded - full).norm() / (full - full.mean(0)).norm()), rel=1e-3
    )


def test_scores_in_bfloat16_are_cached_apart_and_their_error_is_recorded(language_model, tmp_path):
    exact, half = (
        blmlib.score_sentences(SENTENCES, language_model, precision=each) for each in ("float32", "bfloat16")
    )
    assert half == pytest.approx(exact, rel=0.02) and (half != exact).all()
    values = {"encoder": language_model, "shifts": "3", "per_paradigm": 1, "runs": str(tmp_path)}
    run = ShiftRun(ShiftConfig.check(values | {"precision": "bfloat16"}))
    run.record()
    error = read_record(run.folder).summary["rounding"]
    assert 0 < error["mean_nats"] < error["largest_nats"] < 2 and run.identity != ShiftConfig.check(values).identity()


def test_fine_tuning_in_mixed_precision_keeps_float32_weights(bert, tmp_path):
    values = {"encoder": bert, "epochs": 1, "limit": 20, "test_limit": 6, "permutations": 0, "runs": str(tmp_path)}
    exact, mixed = (
        DownstreamRun(DownstreamConfig.check(values | {"precision": each})) for each in ("float32", "bfloat16")
    )
    mixed.record()
    losses = [run.train().history[0]["loss"] for run in (exact, mixed)]
    assert losses[0] != losses[1] == pytest.approx(losses[0], rel=0.05)
    assert {weights.dtype for weights in mixed.trained[0].parameters()} == {torch.float32} and mixed.trained[
        0
    ].mixed_precision
    assert 0 < read_record(mixed.folder).summary["rounding"]["largest_probability"] < 0.1


def test_a_processor_without_bfloat16_is_named_and_rounds_as_pytorch_does(bert, monkeypatch):
    monkeypatch.setattr(devices, "_CPU_HAS_BFLOAT16", False)
    with pytest.warns(UserWarning, match="saves memory and costs time"):
        blmlib.embed(SENTENCES, bert, precision="bfloat16")
    operands = [torch.randn(shape).bfloat16() for shape in ((9, 64), (32, 64), (32,))]
    torch.testing.assert_close(devices.linear(*operands), torch.nn.functional.linear(*operands))


def test_an_error_that_rivals_the_differences_between_sentences_is_warned_of():
    exact = 100 + np.random.default_rng(0).normal(size=(30, 8))
    with pytest.warns(UserWarning, match=r"by \d\d% of what sets the sentences apart"):
        assert precision.compare_vectors(exact + 0.3, exact)["of_length"] == pytest.approx(0.003, rel=0.01)


def test_a_model_that_does_not_fit_in_float32_is_not_loaded_so(bert, monkeypatch):
    monkeypatch.setattr(precision.psutil, "virtual_memory", lambda: type("Memory", (), {"available": 1000}))
    with pytest.warns(UserWarning, match="was not measured"):
        assert embedding_error(SENTENCES, EmbeddingSpec.of(bert, precision="bfloat16"))["compared"] == 0


def test_no_more_logits_are_made_at_once_than_allowed(language_model, monkeypatch, tmp_path):
    spans = [("the cat was here", 4, 7), ("the dog was here", 4, 7), ("le chat", 0, 2)]

    def scores():
        gaps = (
            []
            if blmlib.models.encoders.find_encoder(language_model).is_causal
            else masked_span_scores(spans, language_model)
        )
        return [*blmlib.score_sentences(SENTENCES, language_model), *gaps]

    whole, rows, log_softmax = scores(), [], torch.Tensor.log_softmax
    monkeypatch.setenv("BLMLIB_CACHE", str(tmp_path / "other"))
    monkeypatch.setitem(logits.LOGITS_AT_ONCE, "cpu", 400)  # two rows
    monkeypatch.setattr(
        torch.Tensor, "log_softmax", lambda self, dim: (dim == 1 and rows.append(len(self)), log_softmax(self, dim))[1]
    )
    assert scores() == pytest.approx(whole, abs=1e-4) and max(rows) == 2


def test_batches_are_halved_until_they_fit_and_stay_so():
    tried = []

    def compute(batch):
        tried.append(len(batch))
        return torch.empty(2**50 if len(batch) > 2 or 99 in batch else 1)  # the CPU's own error

    assert [batch for batch, _ in in_fitting_batches([range(7), range(7, 11)], compute)] == [
        [0, 1],
        [2, 3],
        [4, 5],
        [6],
        [7],
        [8],
        [9],
        [10],
    ]
    assert tried[:3] == [7, 4, 2]
    with pytest.raises(OutOfMemory):
        list(in_fitting_batches([[1, 99]], compute))
    with pytest.raises(RuntimeError, match="negative dimension"):
        list(in_fitting_batches([[1, 2]], lambda _: torch.empty(-1)))


def trained_line(**options):
    inputs = torch.linspace(-1, 1, 23)[:, None]
    with seeded("weights"):
        model = torch.nn.Linear(1, 1)

    def loss(items):
        return {"loss": (model(inputs[items]) - inputs[items] ** 3).square().mean()}

    found = fit(
        model,
        23,
        loss,
        lambda: {"dev_score": 0, "dev_loss": 0},
        Schedule(2, lr=0.1, batch_size=10, clip=0.1, **options),
    )
    return [*(row["loss"] for row in found.history), model.weight.item()]


def test_a_batch_in_uneven_parts_gives_the_step_of_the_whole():
    assert trained_line(batch_parts=4) == pytest.approx(trained_line(), rel=1e-5)


def test_a_gpu_that_is_counted_and_unusable_does_not_stop_the_cpu(small_run, monkeypatch):
    def old_driver(*_, **__):
        raise RuntimeError("The NVIDIA driver on your system is too old")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    for name in ("_lazy_init", "get_rng_state"):
        monkeypatch.setattr(torch.cuda, name, old_driver)
    for seed, device in enumerate(("cpu", "auto")):
        assert blmlib.solve(**small_run, device=device, seed=seed).records[0].summary["device"]["type"] == "cpu"
    with pytest.raises(blmlib.InputError, match=r"no 'cuda:0' here. Choose from: auto, cpu\."):
        devices.pick_device("cuda:0")


def test_the_settings_for_repeatable_results_are_taken_back():
    def settings():
        return (
            torch.are_deterministic_algorithms_enabled(),
            torch.backends.cudnn.conv.fp32_precision,
            torch.backends.cuda.flash_sdp_enabled(),
        )

    before = settings()
    with devices.repeatable(torch.device("cuda")):
        assert settings() == (True, "ieee", False)
    assert settings() == before != (True, "ieee", False)
