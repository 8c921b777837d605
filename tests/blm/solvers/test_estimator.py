import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

from blmlib import BlmSolver, InputError
from blmlib.blm.solvers.settings import SolverSettings


def matrices(count=240, candidates=3):
    """Each problem has one of three kinds. Its context shows the kind, and the answer is the candidate of that kind."""
    rng = np.random.default_rng(0)
    kinds, kind = rng.normal(size=(candidates, 12)), rng.integers(candidates, size=count)
    order = rng.random((count, candidates)).argsort(1)
    X = kinds[np.hstack([np.tile(kind[:, None], 3), order])] + rng.normal(size=(count, 3 + candidates, 12)) / 10
    return X, (order == kind[:, None]).argmax(1), kind


X, y, KIND = matrices()
QUICK = {"context_length": 3, "epochs": 8, "batch_size": 20, "lr": 0.01}


def test_its_defaults_are_the_notebooks_and_a_clone_is_untrained():
    assert SolverSettings().model_dump().items() <= BlmSolver().get_params().items()
    twin = clone(solver := BlmSolver("ffnn", **QUICK).fit(X, y))
    assert twin.get_params() == solver.get_params() and not hasattr(twin, "solver_")
    with pytest.raises(NotFittedError):
        twin.predict(X)
    assert np.array_equal(twin.fit(torch.tensor(X), list(y)).cosines(X), solver.cosines(X))


@pytest.mark.parametrize("system", ["1x2+5", "matcher"])
def test_cross_validation_finds_the_rule(system):
    assert cross_val_score(BlmSolver(system, **QUICK), X, y, cv=3, scoring="accuracy").min() > 0.95


def test_a_grid_search_prefers_the_system_that_sees_the_context():
    grid = {"system": ["no-context", 5], "epochs": np.array([8])}
    search = GridSearchCV(BlmSolver(**QUICK), grid, cv=2, error_score="raise").fit(X, y)
    assert search.best_params_["system"] == 5
    assert search.cv_results_["mean_test_score"] == pytest.approx([1 / 3, 1], abs=0.1)


def test_the_latent_holds_the_kind_and_feeds_a_pipeline():
    solver = BlmSolver("1x2+5", **QUICK).fit(X, y)
    latents = solver.transform(X)
    assert latents.shape == (240, 7) and set(latents[:, :2].sum(1)) == {1}
    assert LogisticRegression().fit(latents, KIND).score(latents, KIND) > 0.95
    assert make_pipeline(BlmSolver("ffnn", **QUICK), LogisticRegression()).fit(X, y).predict(X).shape == (240,)


def test_equal_candidates_are_a_miss_even_if_the_answer_is_always_first():
    solver, twins = BlmSolver("ffnn", **QUICK).fit(X, y), X[:, [0, 1, 2, 3, 3, 3]]
    assert set(solver.predict(twins)) == {-1} and solver.score(twins, np.zeros(240, int)) == 0


@pytest.mark.parametrize(
    ("parameters", "arrays", "message"),
    [
        ({}, (X[:, 0], y), r"shape \(240, 12\)"),
        ({"context_length": 7}, (X, y), "7 context rows and at least two candidates"),
        ({"context_length": 0}, (X, y), "context_length"),
        ({}, (X, y + 3), "from 0 to 2. It counts the candidates only"),
        ({}, (X, y[1:]), "each of the 240 problems"),
        ({}, (X * np.nan, y), "NaN"),
        ({"system": "vae"}, (X, y), "The other systems are"),
        ({"epochs": 0}, (X, y), "Parameter epochs"),
    ],
)
def test_bad_input_is_named(parameters, arrays, message):
    with pytest.raises(ValueError, match=message):
        BlmSolver(**QUICK | parameters).fit(*arrays)


@pytest.mark.parametrize("other", [X[..., :6], X[:, [0, *range(6)]]], ids=["narrower", "a row more"])
def test_problems_of_another_shape_are_refused(other):
    with pytest.raises(InputError, match=r"the solver was fitted on \(6, 12\)"):
        BlmSolver("no-context", **QUICK).fit(X, y).predict(other)
