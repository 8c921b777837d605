"""The explorer as one piece of HTML. The browser runs the decoder itself, so it needs no kernel and no other host."""

import base64
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from torch import Tensor

from blmlib.blm.analysis.explanation import Explanation, explain
from blmlib.blm.analysis.explorer import SLIDER_REACH, Reading, checked_latent, require_problems
from blmlib.blm.building import Trained
from blmlib.blm.problems import Problem
from blmlib.blm.solvers.rule_reader import RuleReader, with_confidence

MOST_PROBLEMS = 12  # each adds about 25 kB
SHOWN_CANDIDATES = 6  # of a rule reader, whose sets have many


def static_explorer(trained: Trained, problems: Sequence[Problem]) -> str:
    """HTML in which a reader chooses one of the first `problems`, moves or masks the latent, and sees the ranking."""
    if isinstance(trained.solver, RuleReader):
        require_problems(problems)
        found = ((each, explain(trained, each.context, each.answers)) for each in problems[:MOST_PROBLEMS])
        return rule_explorer([replace(explanation, problem=problem) for problem, explanation in found])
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
    return _embedded(data, "static_explorer.js", "blm-explorer")


def rule_explorer(explanations: Sequence[Explanation]) -> str:
    """HTML in which a reader chooses a problem, reads the rule reader's reasons, and sets its variables."""
    first = explanations[0]
    data = {
        "shown": SHOWN_CANDIDATES,
        "variables": [
            {"title": first.title(place), "levels": [first.level(place, value) for value in range(len(values))]}
            for place, (_, values) in enumerate(first.meanings)
        ],
        "problems": [
            {
                "context": each.problem.context,
                "candidates": each.problem.answers,
                "correct": each.problem.correct,
                "reasons": each.in_words(),
                "units": [*map(int, each.units.values())],
                "closeness": with_confidence(each.probabilities.double()).round(decimals=9).tolist(),
            }
            for each in explanations
        ],
    }
    return _embedded(data, "static_rules.js", "blm-rules")


def _embedded(data: dict[str, Any], script_file: str, kind: str) -> str:
    script = Path(__file__).with_name(script_file).read_text(encoding="utf-8")
    stored = json.dumps(data).replace("<", "\\u003c")  # so that no sentence can end the script
    return (
        f'<div class="{kind} tex2jax_ignore mathjax_ignore"><noscript>The explorer needs JavaScript.</noscript>'
        f'<script type="application/json">{stored}</script></div><script>{script}</script>'
    )


def _packed(values: Tensor) -> str:
    return base64.b64encode(values.detach().cpu().numpy().astype("<f4").tobytes()).decode()
