import pytest
from support import SHARED

from blmlib.nli.config import NliConfig
from blmlib.nli.experiment import NliRun


@pytest.fixture(scope="session")
def public():
    if not all((SHARED / name).is_dir() for name in ("mnli", "snli", "anli", "ocnli", "blimp", "ud_ewt")):
        pytest.skip("the public NLI, BLiMP and UD files are not in ../shared/data")
    return SHARED


@pytest.fixture
def run(classifier, tmp_path):
    usual = {"encoder": classifier, "permutations": 4, "runs": str(tmp_path / "runs")}
    return lambda **values: NliRun(NliConfig.check(usual | values))
