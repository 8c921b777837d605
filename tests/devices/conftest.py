"""These tests run on the device that `--device` names. Nothing here is downloaded."""

import pytest
import torch
from devices import emulation
from support import tiny_model


def pytest_addoption(parser):
    parser.addoption("--device", choices=["emulated", "cuda"], default="emulated")


def pytest_configure(config):
    if config.getoption("--device") == "emulated":
        emulation.install()
    elif not torch.cuda.is_available():
        raise pytest.UsageError(
            "PyTorch finds no usable GPU here. make test-device runs these tests on an emulated one."
        )


@pytest.fixture(scope="session")
def is_emulated(request):
    return request.config.getoption("--device") == "emulated"


@pytest.fixture
def counts(is_emulated):
    if not is_emulated:
        pytest.skip("only the emulated device counts its operations, and can be given less memory")
    emulation.counts.clear()
    return emulation.counts


@pytest.fixture(scope="session")
def models(tmp_path_factory, classifier):
    """Without dropout, whose noise differs between devices."""
    folder, calm = tmp_path_factory.mktemp("models"), {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    masked = tiny_model(folder / "masked", "bert", head="AutoModelForMaskedLM", **calm)
    causal = tiny_model(folder / "causal", "gpt2", head="AutoModelForCausalLM")
    return {"MASKED": str(masked), "CAUSAL": str(causal), "NLI": classifier}
