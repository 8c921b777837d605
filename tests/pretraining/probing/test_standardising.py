"""A probe's score must not depend on the mean or the units of the vectors."""

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from blmlib.models.tokens import Tokens
from blmlib.models.training import Schedule, seeded
from blmlib.pretraining.probing import probes
from blmlib.pretraining.probing.probes import Linear, Part, Perceptron, SentEval, Setting, search
from blmlib.pretraining.probing.standardising import Standardiser
from blmlib.pretraining.probing.treebanks import word_vectors
from blmlib.pretraining.probing.word_probes import WordProbeConfig, WordProbeRun


def far_from_zero(seed):
    """As in Pythia's last layer, the common mean is a hundred times the rest."""
    with seeded(seed):
        signal = torch.randn(300, 6)
    vectors = Tokens.of_vectors(signal * torch.tensor([0.1, 1, 3, 1, 1, 30]) + 300)
    return Part(vectors, Tokens(signal[:, :3].argmax(1), vectors.lengths))


def searched(kind, parts):
    return search(kind, [Setting()], parts, 3, Schedule(10, lr=0.05), torch.device("cpu"), "key")[0]


def regression(train, train_labels, test, test_labels):
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    return model.fit(train.vectors.numpy(), train_labels).score(test.vectors.numpy(), test_labels)


@pytest.mark.parametrize("kind", [Perceptron, Linear, SentEval])
def test_a_huge_common_mean_hides_nothing(kind):
    train, _, test = parts = [far_from_zero(seed) for seed in range(3)]
    expected = regression(train.vectors, train.targets.vectors, test.vectors, test.targets.vectors)
    assert expected > 0.9 and searched(kind, parts)["test"][0] == pytest.approx(expected, abs=0.05)


def test_only_the_training_vectors_set_the_scale(monkeypatch):
    given, parts = [], [far_from_zero(seed) for seed in range(3)]
    monkeypatch.setattr(probes, "Standardiser", lambda vectors: given.append(vectors) or Standardiser(vectors))
    searched(SentEval, parts)
    assert len(given) == 1 and torch.equal(given[0], parts[0].vectors.vectors)


def test_a_dimension_that_only_rounding_moves_becomes_zero():
    standardiser = Standardiser(torch.tensor([[1, 5, 300], [3, 5, 300.00003]]))
    assert standardiser(Tokens.of_vectors(torch.tensor([[4.0, 9, 301]]))).vectors.tolist() == [[2, 0, 0]]


@pytest.mark.slow
def test_tags_on_pythia_are_read_as_well_as_by_logistic_regression(public, tmp_path):
    """300 training sentences, and the first 200 of the other two files. Run it with -s to see the figures."""
    files = {"train": "ud_ewt/en_ewt-ud-train.conllu"}
    for role in ("dev", "test"):
        sentences = (public / f"ud_ewt/en_ewt-ud-{role}.conllu").read_text("utf-8").split("\n\n")
        (path := tmp_path / f"{role}.conllu").write_text("\n\n".join(sentences[:200]), "utf-8")
        files[role] = str(path)
    config = WordProbeConfig(encoder="EleutherAI/pythia-160m", task="pos", limit=300, runs=str(tmp_path), **files)
    run = WordProbeRun(config)
    found = run.predictions["solved"].mean()
    train, test = (
        (word_vectors(part, config.embedding), np.concatenate([each.tags for each in part]))
        for part in (run.train, run.test)
    )
    expected = regression(*train, *test)
    print(f"probe {found:.3f}, logistic regression {expected:.3f}")
    assert expected > 0.75 and found == pytest.approx(expected, abs=0.05)
