import pytest
from support import SHARED

from blmlib.pretraining import perplexity
from blmlib.pretraining.config import PretrainConfig
from blmlib.pretraining.experiment import PretrainRun

TINY = {"layers": 1, "width": 16, "heads": 2, "steps": 6, "batch_size": 8, "vocabulary": 600, "device": "cpu"}


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """Parameters of a pre-training run that takes a moment."""
    monkeypatch.setattr(perplexity, "SENTENCES_A_DRAW", 4)
    return TINY | {"runs": str(tmp_path / "runs")}


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """A folder with `runs` of pre-training, and their `models`."""
    folder = tmp_path_factory.mktemp("study")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BLMLIB_CACHE", str(folder / "cache"))
        patch.setenv("BLMLIB_QUIET", "1")
        patch.setattr(perplexity, "SENTENCES_A_DRAW", 4)
        places = {"runs": str(folder / "runs"), "models": str(folder / "models"), "snapshots": "2"}
        for variant, seeds in {"natural": 2, "shuffle-1": 2, "no-positions": 1, "untrained": 1}.items():
            for seed in range(seeds):
                PretrainRun(PretrainConfig(**TINY, **places, variant=variant, seed=seed)).record()
    return folder


@pytest.fixture
def on(study, tmp_path):
    """The parameters that test one of the study's models."""
    return lambda name="natural-seed0": {"encoder": str(study / "models" / name), "runs": str(tmp_path / "runs")}


@pytest.fixture
def public(monkeypatch):
    if not (SHARED / "glue").is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    monkeypatch.setenv("BLMLIB_DATA", str(SHARED))
    return SHARED
