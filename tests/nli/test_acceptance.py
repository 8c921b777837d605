import numpy as np
import pandas as pd
import pytest

from blmlib.data.conllu_files import read_treebank
from blmlib.nli.acceptance import measures, omega_curve
from blmlib.nli.minitrees import MiniTrees, Tagger


def items(accepted, solved):
    return pd.DataFrame(
        {"accepted": accepted, "solved": solved, "item": range(len(accepted)), "premise": range(len(accepted))}
    )


def test_the_worked_example():
    found = measures(items([3, 3, 2, 4, 0, 6], [True, True, False, False, True, True]), q=6, classes=3)["score"]
    assert found[["omega_max", "omega_rand", "omega_all"]].tolist() == pytest.approx([5 / 6, 4 / 6, 1 / 6])
    assert found[["p_correct", "p_correct_all", "p_flipped"]].tolist() == pytest.approx([12 / 18, 12 / 24, 6 / 12])
    assert omega_curve([3, 3, 2, 4, 0, 6], 6).tolist() == pytest.approx(np.array([5, 5, 4, 2, 1, 1]) / 6)


@pytest.mark.parametrize(("classes", "least"), [(3, 34), (2, 51)])
def test_omega_rand_is_strictly_above_chance(classes, least):
    assert measures(items([least - 1, least], [True, True]), 100, classes).loc["omega_rand", "score"] == 0.5


def test_a_measure_of_no_items_is_not_a_number():
    found = measures(items([0, 5], [False, True]), 5, 3)
    assert np.isnan(found.loc["p_flipped", "score"]) and found.loc["p_flipped_all", "score"] == 0


def test_the_interval_of_a_mean_share_covers_the_truth():
    random, covered = np.random.default_rng(0), []
    for _ in range(150):
        found = measures(items(random.binomial(20, random.beta(1.4, 0.6, 50)), [True] * 50), 20, 3).loc["acceptance"]
        covered.append(found["low"] <= 0.7 <= found["high"])
    assert 0.9 <= np.mean(covered) < 1


class ByFirstLetter:
    tags = tuple("abcdef")

    def __call__(self, orders):
        return np.array([[self.tags.index(word[0].lower()) for word in words] for words in orders])


def test_the_overlap_of_minitrees_by_hand():
    trees = MiniTrees(ByFirstLetter(), [("a", "b", "C", "d", "e")])
    # In order, the words have 2, 3, 4, 3 and 2 neighbours.
    # Reordered, c keeps a and b, a b and c, b all three, d b and e, e d.
    assert trees.overlap([tuple("abcde"), tuple("cabde")]).tolist() == pytest.approx([14 / 20, 10 / 20])
    assert trees.overlap([("a1", "b1")]).tolist() == [0]


def test_the_tagger_learns_english(public):
    tagger = Tagger(read_treebank(public / "ud_ewt/en_ewt-ud-dev.conllu"))
    [tags] = tagger([("They", "will", "book", "a", "small", "room", ".")])
    assert tagger.accuracy > 0.88
    assert [tagger.tags[tag] for tag in tags] == ["PRON", "AUX", "VERB", "DET", "ADJ", "NOUN", "PUNCT"]
