"""The explorer as one piece of HTML. The browser runs the decoder itself, so it needs no kernel and no other host."""

import base64
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from torch import Tensor

from blmlib.blm.analysis.explorer import SLIDER_REACH, Reading, checked_latent
from blmlib.blm.building import Trained
from blmlib.blm.problems import Problem

MOST_PROBLEMS = 12  # each adds about 25 kB


def static_explorer(trained: Trained, problems: Sequence[Problem]) -> str:
    """HTML in which a reader chooses one of the first `problems`, moves or masks the latent, and sees the ranking."""
    latent, problems = checked_latent(trained, problems), problems[:MOST_PROBLEMS]
    readings = [Reading(trained, problem.context, problem.answers) for problem in problems]
    system = readings[0].system
    data: dict[str, Any] = {
        "units": {name: [columns.start, columns.stop] for name, columns in latent.unit_columns.items()},
        "reach": SLIDER_REACH,
        "shape": system.shape,
        "maps": system.map_shape,
        "weights": _packed(system.from_latent.weight),
        "biases": _packed(system.from_latent.bias),
        "kernels": _packed(system.deconvolution.weight),
        "offset": _packed(system.deconvolution.state_dict()["bias"]),
        "problems": [
            {
                "context": problem.context,
                "candidates": problem.answers,
                "labels": problem.labels,
                "correct": problem.correct,
                "units": reading.units,
                "vectors": _packed(reading.candidate_vectors),
            }
            for problem, reading in zip(problems, readings, strict=True)
        ],
    }
    script = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    stored = json.dumps(data).replace("<", "\\u003c")  # so that no sentence can end the script
    return (
        '<div class="blm-explorer tex2jax_ignore mathjax_ignore"><noscript>The explorer needs JavaScript.</noscript>'
        f'<script type="application/json">{stored}</script></div><script>{script}</script>'
    )


def _packed(values: Tensor) -> str:
    return base64.b64encode(values.detach().cpu().numpy().astype("<f4").tobytes()).decode()
