"""What a system says about itself: how it is built, what it reads, its loss and its control."""

from typing import TYPE_CHECKING, Any, ClassVar, Literal

import torch
from torch import Tensor, nn

from blmlib.blm.solvers.batches import Batch
from blmlib.blm.solvers.recipes import RECIPES, loss_terms
from blmlib.blm.solvers.solving import loss_of
from blmlib.blm.solvers.systems import Prediction, Solver
from blmlib.blm.solvers.user_code import checksum_of, is_users, remember_sources
from blmlib.errors import InputError
from blmlib.models.tokens import Tokens
from blmlib.models.training import seeded

if TYPE_CHECKING:
    from blmlib.blm.solvers.settings import SolverSettings


class System:
    """One way to solve matrices. A subclass writes `network`, and may change anything else.

    :param settings: The run's checked settings, such as `seed` and `temperature`. blmlib passes them in, and your
        methods find them as `self.settings`.

    >>> import blmlib
    >>> import numpy as np
    >>> from torch import nn
    >>> class Linear(blmlib.System):
    ...     def network(self, rows, width):
    ...         return nn.Sequential(nn.Flatten(), nn.Linear(rows * width, width))
    >>> X = np.random.default_rng(0).normal(size=(50, 7 + 3, 16))
    >>> solver = blmlib.BlmSolver(Linear, epochs=2).fit(X, np.arange(50) % 3)
    >>> solver.predict(X).shape
    (50,)
    """

    #: `vectors` for one vector a sentence, `tokens` for every token's, or `either`.
    reads: ClassVar[Literal["vectors", "tokens", "either"]] = "vectors"
    #: The system that a report runs beside this one and compares it with. A control itself has None.
    control: ClassVar[str | None] = "no-context"
    #: Whether the vectors are standardised, where the parameter `standardise` leaves that open.
    standardises: ClassVar[bool] = False
    #: The problems in a batch, where the parameter `batch_size` leaves that open.
    batch_size: ClassVar[int] = 100

    def __init_subclass__(cls) -> None:
        if is_users(cls):  # its files may be edited while this process goes on with the old code
            remember_sources(cls)

    def __init__(self, settings: "SolverSettings") -> None:
        self.settings, self.recipe = settings, RECIPES[settings.recipe]
        self.kl_weight = settings.kl_weight or 0.0

    def network(self, rows: int, width: int) -> nn.Module:
        """A new module that turns contexts (batch, rows, width) into predicted answers (batch, width).

        :param rows: How many context sentences the system sees.
        :param width: The length of a sentence's vector.
        """
        raise InputError(f"{type(self).__name__} needs a method network(self, rows, width).")

    def build(self, context_length: int, rows: list[int] | None, training_vectors: Tensor) -> nn.Module:
        """The whole solver: `network`, behind the choice of `rows` and standardisation by `training_vectors`.

        Write it anew to read tokens, or to transform the candidates. The module gets a batch's contexts and
        candidates, and gives the predictions (batch, size) and the candidates (batch, candidates, size).

        :param context_length: How many context sentences a problem has.
        :param rows: Those that the system may see, counting from 0, or `None` for all.
        :param training_vectors: The vectors of the training sentences, as (sentences, width).
        """
        if self.reads != "vectors":
            raise InputError(f"{type(self).__name__} reads tokens, so it needs a method build of its own.")
        settings, width = self.settings, training_vectors.shape[1]
        network = self.network(len(rows) if rows else context_length, width)
        with seeded(settings.seed, "dimensions"):
            order = torch.randperm(width) if settings.shuffle_dimensions else None
        return Solver(network, rows, training_vectors if settings.standardises else None, order)

    def loss(self, prediction: Prediction, candidates: Tensor, batch: Batch) -> Tensor | dict[str, Tensor]:
        """A batch's mean loss, alone or as `loss` among named parts. By default it is the recipe's margin loss.

        :param prediction: What the network gave. `prediction.vector` is (batch, size).
        :param candidates: The candidates' vectors, as (batch, candidates, size).
        :param batch: The problems. `batch.correct` holds the answers' indices, and `batch.offered` is False where a
            problem has fewer candidates.
        """
        return loss_terms(self.recipe, self.kl_weight, prediction, candidates, batch.correct, batch.offered)

    def details(self, solver: Any) -> dict[str, Any]:
        """What the record says of a trained solver, as JSON values.

        :param solver: The module that `build` made, after training.
        """
        return {}

    def new_solver(self, context_length: int, rows: list[int] | None, training_vectors: Tensor) -> nn.Module:
        """`build`, with first weights that depend on the seed alone."""
        with seeded(self.settings.seed, "weights"):
            return self.build(context_length, rows, training_vectors)

    def terms(self, prediction: Prediction, candidates: Tensor, batch: Batch) -> dict[str, Tensor]:
        """`loss`, always as named parts."""
        found = self.loss(prediction, candidates, batch)
        terms = found if isinstance(found, dict) else {"loss": found}
        if "loss" not in terms or not all(isinstance(term, Tensor) and term.numel() == 1 for term in terms.values()):
            raise InputError(f"{type(self).__name__}.loss must give one number for the batch, such as its mean.")
        return terms

    @classmethod
    def describe(cls) -> dict[str, Any]:
        """For a record, so that a report never needs the class."""
        return {name: getattr(cls, name) for name in ("reads", "control", "standardises", "batch_size")}

    def code_checksum(self, context_length: int, rows: list[int] | None, width: int) -> str:
        """A hash of this class's code and of its network's, once they have managed a random batch."""
        with seeded("trial"):
            solver = self.new_solver(context_length, rows, torch.randn(9, width))
            sentences = [torch.randn(4, count, width) for count in (context_length, 3)]
            context, candidates = map(Tokens.of_vectors, sentences) if self.reads == "tokens" else sentences
            batch = Batch(context, candidates, torch.zeros(4, dtype=torch.long), torch.ones(4, 3, dtype=torch.bool))
            if not loss_of(solver, self, batch)["loss"].requires_grad:
                raise InputError(f"The loss of {type(self).__name__} depends on no weights, so it cannot be trained.")
        return checksum_of(self, solver)
