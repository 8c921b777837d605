"""Any system as a scikit-learn estimator, for problems that come as arrays."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted

from blmlib.blm.solvers.batches import ArrayProblems
from blmlib.blm.solvers.settings import SolverSettings
from blmlib.blm.solvers.solving import BATCH, Answers, predict, solve, train_solver
from blmlib.data import splits
from blmlib.errors import InputError
from blmlib.models.devices import pick_device
from blmlib.models.training import seeded


class BlmSolver(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Any system as a scikit-learn estimator, for problems that come as arrays of vectors.

    `X` is (problems, context_length + candidates, width), and `y` the index of each answer among its candidates.
    `fit` keeps a random fifth of the problems aside, to choose the best epoch. Nothing is recorded, and no control is
    run: for one, fit `BlmSolver("no-context")`. The settings are those of the `train` notebook, with its defaults.

    :param system: A latent such as `1x2+5`, another system's name, or a subclass of `blmlib.System`.
    :param context_length: How many of a problem's vectors are its context.
    :param epochs: The most passes over the training problems.
    :param patience: Stop after this many epochs without a better development F1. `None` never stops early.
    :param lr: The learning rate of Adam.
    :param batch_size: The problems in a batch. `None` is 100, or 10 for the matcher and the rule reader.
    :param standardise: Whether to scale each dimension by the training sentences' mean and deviation. `None` does so
        only for `no-context`, the matcher and the rule reader.
    :param shuffle_dimensions: Whether to permute the vector's dimensions, by the seed, before it is folded into an
        array.
    :param shape: The array that a vector is folded into, such as `32x24`. `None` takes the squarest one.
    :param kernel: The size of the convolution's window on that array, such as `15x15`. `None` scales it to the shape.
    :param temperature: The temperature of the Gumbel-softmax, which samples a discrete latent.
    :param recipe: How the system is trained and tested: `matched`, `paper` or `released`.
    :param kl_weight: The weight of the KL term in the loss. `None` is the recipe's: 5/768 for `matched`, 1 for `paper`,
        and the continuous size over 768 for `released`.
    :param kl_fade: For this many epochs at the start, the continuous units' KL term costs more, and a discrete unit
        pays for favouring one category, under any recipe. The weight falls from 1 towards 0.01. That puts a discrete
        unit to use.
    :param warmup: The share of all steps over which the learning rate climbs to `lr`, before it falls to 0. `None`
        keeps `lr`.
    :param candidate_weight: The weight of the matcher's loss on each candidate.
    :param seed: Decides the first weights, the order of the batches and the latent's noise.
    :param device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
    :param verbose: Whether to show a progress bar.

    >>> import numpy as np
    >>> from blmlib import BlmSolver
    >>> X = np.random.default_rng(0).normal(size=(300, 7 + 3, 16))
    >>> y = np.arange(300) % 3
    >>> X[np.arange(300), 7 + y] = X[:, 0]  # the answer repeats the first row
    >>> solver = BlmSolver("matcher", epochs=5).fit(X[:250], y[:250])
    >>> solver.score(X[250:], y[250:]) > 0.9
    True
    >>> solver.cosines(X[250:]).shape
    (50, 3)
    """

    def __init__(
        self,
        system: Any = "1x2+5",
        context_length: int = 7,
        *,
        epochs: int = 120,
        patience: int | None = None,
        lr: float = 0.001,
        batch_size: int | None = None,
        standardise: bool | None = None,
        shuffle_dimensions: bool = False,
        shape: str | None = None,
        kernel: str | None = None,
        temperature: float = 0.5,
        recipe: str = "matched",
        kl_weight: float | None = None,
        kl_fade: int = 0,
        warmup: float | None = None,
        candidate_weight: float = 1.0,
        seed: int = 0,
        device: str = "auto",
        verbose: bool = False,
    ) -> None:
        self.system, self.context_length = system, context_length
        self.epochs, self.patience, self.lr, self.batch_size = epochs, patience, lr, batch_size
        self.standardise, self.shuffle_dimensions = standardise, shuffle_dimensions
        self.shape, self.kernel, self.temperature = shape, kernel, temperature
        self.recipe, self.kl_weight, self.candidate_weight = recipe, kl_weight, candidate_weight
        self.kl_fade, self.warmup = kl_fade, warmup
        self.seed, self.device, self.verbose = seed, device, verbose

    def fit(self, X: Any, y: Any) -> Self:
        """Train from new weights. Afterwards `solver_` is the network, and `history_` has a row for each epoch.

        :param X: The vectors, as (problems, context_length + candidates, width).
        :param y: The index of each problem's answer among its candidates.
        """
        given = {name: getattr(self, name) for name in SolverSettings.model_fields}
        # A grid that was made with NumPy holds NumPy's scalars.
        settings = SolverSettings.check({name: np.asarray(value).tolist() for name, value in given.items()})
        vectors, system = self._vectors(X), settings.definition
        answers = self._answers_in(y, vectors)
        parts = splits.split(range(len(vectors)), settings.seed, None, what="problems")
        train, dev = (ArrayProblems(vectors[rows], answers[rows], self.context_length) for rows in parts[:2])
        solver = system.new_solver(self.context_length, None, train.vectors()).to(vectors.device)
        schedule = settings.schedule if self.verbose else replace(settings.schedule, title="")
        self.history_ = train_solver(solver, system, train, dev, schedule).history
        self.solver_, self.system_, self.shape_ = solver, system, tuple(vectors.shape[1:])
        self.classes_ = np.arange(vectors.shape[1] - self.context_length)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """(problems,): the index of the candidate with the highest cosine. A tie at the top is -1, and so a miss.

        :param X: Problems of the shape that `fit` was given.
        """
        return self._solved(X).chosen.numpy()

    def cosines(self, X: Any) -> np.ndarray:
        """(problems, candidates): each candidate's cosine with the prediction.

        :param X: Problems of the shape that `fit` was given.
        """
        return self._solved(X).cosines.numpy()

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of problems solved, which the book calls F1.

        :param X: Problems of the shape that `fit` was given.
        :param y: The index of each problem's answer among its candidates.
        :param sample_weight: A weight for each problem. `None` weighs them equally.
        """
        return super().score(X, self._answers_in(y, self._vectors(X)).numpy(), sample_weight)

    @torch.no_grad()
    def transform(self, X: Any) -> np.ndarray:
        """(problems, size): the latent, with its discrete part first. A system without one gives its prediction.

        :param X: Problems of the shape that `fit` was given.
        """
        problems, rows = self._unanswered(X), []
        with seeded(self.system_.settings.seed, "test"):
            for items in torch.arange(len(problems)).split(BATCH):
                prediction, _ = predict(self.solver_, problems[items])
                rows.append(prediction.code.values if prediction.code else prediction.vector)
        return torch.cat(rows).cpu().numpy()

    def _solved(self, X: Any) -> Answers:
        problems = self._unanswered(X)
        with seeded(self.system_.settings.seed, "test"):  # the released recipe samples at test time
            return solve(self.solver_, self.system_, problems)

    def _unanswered(self, X: Any) -> ArrayProblems:
        check_is_fitted(self)
        vectors = self._vectors(X)
        if (shape := tuple(vectors.shape[1:])) != self.shape_:
            raise InputError(f"X has problems of shape {shape}, and the solver was fitted on {self.shape_}.")
        return ArrayProblems(vectors, torch.zeros(len(vectors), dtype=torch.long), self.context_length)

    def _vectors(self, X: Any) -> torch.Tensor:
        array, rows = (
            check_array(X, dtype=np.float32, allow_nd=True, order="C", force_writeable=True),
            self.context_length,
        )
        if not isinstance(rows, int | np.integer) or rows < 1:
            raise InputError(f"Parameter context_length: give a whole number from 1, not {rows!r}.")
        if array.ndim != 3 or array.shape[1] < rows + 2:
            raise InputError(
                f"X has the shape {array.shape}. It must be (problems, context_length + candidates, width), "
                f"with {rows} context rows and at least two candidates."
            )
        return torch.from_numpy(array).to(pick_device(self.device))

    def _answers_in(self, y: Any, vectors: torch.Tensor) -> torch.Tensor:
        answers, candidates = np.asarray(y), vectors.shape[1] - self.context_length
        if answers.shape != (len(vectors),) or not np.isin(answers, range(candidates)).all():
            raise InputError(
                f"y must hold an index for each of the {len(vectors):,} problems, from 0 to {candidates - 1}. "
                "It counts the candidates only, and not the context."
            )
        return torch.from_numpy(answers.astype(np.int64))
