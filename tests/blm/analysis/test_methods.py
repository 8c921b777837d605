"""What a report on matrices says of its runs."""

import pytest

from blmlib.blm.analysis import captions
from blmlib.blm.analysis.captions import DataNames
from blmlib.blm.analysis.methods import methods
from blmlib.blm.analysis.study import Study
from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run
from blmlib.display.prose import CITATION, data_names


@pytest.fixture
def cells_of(small_run):
    def run(*changes):
        for change in changes:
            Run(TrainConfig.check(small_run | {"train": "agreement/I:50", "epochs": 1} | change)).record()
        return Study(small_run["runs"]).cells

    return run


def test_the_methods_describe_what_ran_and_nothing_else(cells_of):
    cells = cells_of({"system": "ffnn", "lr": 0.01, "context_rows": "7"})
    text = " ".join(methods(cells, DataNames()).values())
    groups = cells[0].predictions["group"].nunique()
    facts = ["subject-verb agreement in French", "model-written lexicon", "context of 7 sentences", "from 6 candidates"]
    facts += ["36 problems for training, 9 problems for development and 5 problems for testing"]
    facts += ["once (seed 0) for 1 epoch, with a learning rate of 0.01", "context_rows=7", f"{groups} lexical groups"]
    facts += ["the mean of a sentence's token vectors at layer 3 of tiny-bert", "does not cover the variation between"]
    assert [fact for fact in facts if fact not in text] == []
    assert [word for word in ("matcher", "latent", "encoder-decoder", "masking", "sample", "[") if word in text] == []
    assert set(CITATION.findall(text)) == {"merlo2023", "an2023", "nastase2023"}
    assert captions.describe_tests(cells, DataNames()) == (
        "5 test problems of agreement/I:50 (random split, 36 training problems)"
    )
    assert "not of the seed" in captions.intervals_cover(cells)


def test_folds_are_pooled_and_the_matcher_is_described_when_it_ran(cells_of):
    cells = cells_of(*({"system": "matcher", "pooling": "tokens", "fold": fold, "limit": 30} for fold in (0, 1)))
    text = " ".join(methods(cells, DataNames()).values())
    facts = ["8 attention heads", "for 2 of 10 folds", "a random sample of 30 problems", "over the training runs"]
    assert [fact for fact in facts if fact not in text] == [] and "matcher-no-context" not in text
    assert captions.describe_tests(cells, DataNames()).startswith("6 test problems")
    assert "a mean over 2 training runs" in captions.intervals_cover(cells)


def test_a_name_has_a_folder_only_to_tell_it_from_another(tmp_path):
    paths = [tmp_path / name for name in ("fr/data.csv", "it/data.csv", "it/more.csv", "it/mine.yml")]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.touch()
    sources = [*map(str, paths[:3]), f"{paths[3]}/I:50", "agrf/I"]
    assert data_names(sources) == ["fr/data.csv", "it/data.csv", "more.csv", "mine.yml/I:50", "agrf/I"]


def test_captions_carry_the_warnings_that_an_author_must_pass_on(cells_of):
    [cell] = cells_of({"system": "1x2+5", "kl_weight": 100.0, "epochs": 20, "lr": 0.01})
    assert "collapsed in 1 of 1 run of 1x2+5" in " ".join(captions.collapses({"tiny": [cell]}).split())
    said = " ".join(captions.best_shortcuts([cell], DataNames()).split())
    assert said.startswith("The best shortcut is “central” on agreement/I:50.") and "does not show" in said
    assert captions.NO_MISS in captions.intervals_cover([cell])
    assert "The temperature of the Gumbel-softmax is 0.5." in methods([cell], DataNames())["Systems"]
    assert captions.error_key([cell], ["Correct", "AE", "Mine"]) == (
        "AE: the verb disagrees with the subject. [Say here what is meant by Mine.]"
    )


def test_a_hard_set_and_a_system_with_no_discrete_part_get_no_warning(cells_of):
    [cell] = cells_of({"system": "7", "train": "agreement/context-proof/I:100"})
    assert captions.collapses({"tiny": [cell]}) == "" and captions.NO_MISS not in captions.intervals_cover([cell])
    assert "does not show" not in captions.best_shortcuts([cell], DataNames())
