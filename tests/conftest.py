import sys

import pytest
from hypothesis import HealthCheck, settings
from support import SHARED, tiny_model, tiny_writer

from blmlib.cli import main
from blmlib.startup import start_quickly

start_quickly()
settings.register_profile(
    "quick", max_examples=30, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """Every test starts with an empty cache and none of the user's data."""
    monkeypatch.setenv("BLMLIB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("BLMLIB_QUIET", "1")
    monkeypatch.delenv("BLMLIB_DATA", raising=False)


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    return str(tiny_model(tmp_path_factory.mktemp("models") / "tiny-bert", "bert"))


@pytest.fixture(scope="session")
def classifier(tmp_path_factory):
    folder, head = tmp_path_factory.mktemp("models") / "tiny-nli", "AutoModelForSequenceClassification"
    labels = dict(enumerate(["CONTRADICTION", "NEUTRAL", "ENTAILMENT"]))
    return str(tiny_model(folder, "bert", head=head, id2label=labels))


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Run blmlib in this process, in an empty folder, and give its exit status and output."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["blmlib", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, "".join(capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def authors():
    if not (SHARED / "blm").is_dir():
        pytest.skip("the authors' BLM files are not in ../shared/data/blm")
    return SHARED / "blm"


@pytest.fixture
def small_run(bert, tmp_path):
    """Parameters of a run that takes a moment."""
    return {"train": "agreement/I:72", "encoder": bert, "pooling": "mean", "epochs": 2, "runs": str(tmp_path / "runs")}


@pytest.fixture
def quiet_figures(monkeypatch):
    """For a notebook that runs in this process."""
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: plt.close("all"))


@pytest.fixture(scope="session")
def writer(tmp_path_factory):
    """A causal model with rotary positions, a byte-level tokenizer, a chat template and room for a prompt."""
    return str(tiny_writer(tmp_path_factory.mktemp("models") / "tiny-writer"))


@pytest.fixture(scope="session")
def masked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "tiny-masked"
    return str(tiny_model(folder, "bert", head="AutoModelForMaskedLM", max_position_embeddings=512))
