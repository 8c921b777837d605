"""The parameters that decide a solver and its training, whatever the data."""

import re
from typing import Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
)

from blmlib.blm.solvers.latents import LatentSpec
from blmlib.blm.solvers.registry import LatentSystem, find_system, name_of, usual_spelling
from blmlib.blm.solvers.system import System
from blmlib.blm.solvers.systems import ArrayLayout
from blmlib.experiments.parameters import Parameters
from blmlib.models.training import Schedule


class SolverSettings(Parameters):
    """The `train` notebook and `BlmSolver` share these, and a system reads them as its `settings`."""

    standardise: bool | None = None
    """Whether to scale each dimension by the training sentences' mean and deviation. `None` does so only for
    `no-context`, the matcher and the rule reader.
    """
    shuffle_dimensions: bool = False
    """Whether to permute the vector's dimensions, by the seed, before it is folded into an array."""

    system: str = Field("1x2+5", validate_default=True)
    """A latent (`5`, `1x2`, `1x2+5`), `ffnn`, `no-context`, or the authors' later `two-level` and `sentence-vae`.
    blmlib's own solvers are `matcher`, with its twin `matcher-no-context`, and `rule-reader`. `prompt` [asks a language
    model](prompting.md). For your own system, write `module:Class`.
    """
    shape: str | None = None
    """The array that a vector is folded into, such as `32x24`. `None` takes the squarest one."""
    kernel: str | None = None
    """The size of the convolution's window on that array, such as `15x15`. `None` scales it to the shape."""
    temperature: PositiveFloat = 0.5
    """The temperature of the Gumbel-softmax, which samples a discrete latent."""

    recipe: Literal["matched", "paper", "released"] = "matched"
    """How the system is trained and tested: `matched`, `paper` or `released`."""
    kl_weight: NonNegativeFloat | None = None
    """The weight of the KL term in the loss. `None` is the recipe's: 5/768 for `matched`, 1 for `paper`, and the
    continuous size over 768 for `released`.
    """
    kl_fade: NonNegativeInt = 0
    """For this many epochs at the start, the continuous units' KL term costs more, and a discrete unit pays for
    favouring one category, under any recipe. The weight falls from 1 towards 0.01. That puts a discrete unit to use.
    """
    candidate_weight: NonNegativeFloat = 1.0
    """The weight of the matcher's loss on each candidate."""
    batch_size: PositiveInt | None = None
    """The problems in a batch. `None` is 100, or 10 for the matcher and the rule reader."""
    lr: PositiveFloat = 0.001
    """The learning rate of Adam."""
    warmup: float | None = Field(None, gt=0, lt=1)
    """The share of all steps over which the learning rate climbs to `lr`, before it falls to 0. `None` keeps `lr`."""
    epochs: PositiveInt = 120
    """The most passes over the training problems."""
    patience: PositiveInt | None = None
    """Stop after this many epochs without a better development F1. `None` never stops early."""
    seed: NonNegativeInt = 0
    """Decides the first weights, the order of the batches and the latent's noise."""

    @field_validator("system", mode="before")
    @classmethod
    def _name_of_a_class(cls, system: Any) -> Any:
        return name_of(system) if isinstance(system, type) else system

    @field_validator("system")
    @classmethod
    def _fits_its_input(cls, system: str, info: ValidationInfo) -> str:
        reads, on_tokens = find_system(system).reads, info.data.get("pooling") == "tokens"
        if on_tokens and reads == "vectors":
            raise ValueError(f"{system} takes one vector a sentence, and only the matcher can use pooling=tokens")
        if not on_tokens and reads == "tokens":
            raise ValueError(f"{system} reads every token's vector, so it needs an encoder and pooling=tokens")
        if info.data.get("shuffle_dimensions") and reads != "vectors":
            raise ValueError(f"{system} folds no array, so shuffle_dimensions does not apply to it")
        return usual_spelling(system)

    @field_validator("shape", "kernel")
    @classmethod
    def _two_sides(cls, sides: str | None) -> str | None:
        if sides is not None and not re.fullmatch(r"[1-9]\d*x[1-9]\d*", sides):
            raise ValueError(f"{sides!r} is not a height and a width, such as 32x24")
        return sides

    @property
    def definition(self) -> System:
        """What builds the system and gives its loss."""
        return find_system(self.system)(self)

    @property
    def latent(self) -> LatentSpec | None:
        """The latent, where the system is the paper's encoder-decoder."""
        return definition.latent if isinstance(definition := self.definition, LatentSystem) else None

    @property
    def standardises(self) -> bool:
        """Left open, the system decides. The paper's do not standardise; the matcher and the control do."""
        return self.definition.standardises if self.standardise is None else self.standardise

    @property
    def schedule(self) -> Schedule:
        """Left open, the batch size is the system's: the paper's 100 problems, and 10 for the matcher."""
        batch_size = self.batch_size or self.definition.batch_size
        return Schedule(
            self.epochs, self.seed, self.lr, batch_size, self.patience, warmup=self.warmup, fade=self.kl_fade
        )

    @property
    def control(self) -> Self:
        """The settings of the `no-context` system that every run trains beside its own."""
        changes = {"system": "no-context", "standardise": None, "shuffle_dimensions": False, "recipe": "matched"}
        return self.model_copy(update=changes)

    def layout_for(self, width: int) -> ArrayLayout:
        """The array shape and kernel for vectors of that width."""
        shape, kernel = (_sides(text) if text else None for text in (self.shape, self.kernel))
        return ArrayLayout.for_width(width, shape, kernel)


def _sides(text: str) -> tuple[int, int]:
    height, width = text.split("x")
    return int(height), int(width)
