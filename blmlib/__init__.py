"""What sentence encoders know about grammar, and whether they know it systematically."""

import sys
from importlib import import_module
from typing import Any

from blmlib._moved import OldPathFinder, old_attribute

__version__ = "0.1.0"

# Loaded on first use, so that `import blmlib` does not import torch.
_HOMES = {
    "BlmSolver": "blmlib.blm.solvers.estimator",
    "InputError": "blmlib.errors",
    "Problem": "blmlib.blm.problems",
    "System": "blmlib.blm.solvers.system",
    "audit": "blmlib.blm.sets.audit",
    "embed": "blmlib.models.embedding",
    "load_results": "blmlib.experiments.grouping",
    "load_runs": "blmlib.experiments.runs",
    "permutations": "blmlib.data.permute",
    "read_minimal_pairs": "blmlib.acceptability.pair_sets",
    "read_pairs": "blmlib.nli.pairs",
    "read_problems": "blmlib.blm.sets.datasets",
    "read_puzzles": "blmlib.clutrr.kinship.datasets",
    "register_system": "blmlib.blm.solvers.registry",
    "score_continuations": "blmlib.models.continuations",
    "score_sentences": "blmlib.models.scoring",
    "solve": "blmlib.blm.solve",
    "surprisal": "blmlib.models.surprisal",
    "write_problems": "blmlib.blm.sets.writing",
    "write_puzzles": "blmlib.clutrr.kinship.files",
}
__all__ = list(_HOMES)

sys.meta_path.append(OldPathFinder())


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        return old_attribute(__name__, name)
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
