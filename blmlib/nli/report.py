"""The runs behind `blmlib report nli`, and how long they will take."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from blmlib.models.batching import batch_tokens
from blmlib.models.devices import pick_device, quicken
from blmlib.models.finetune import Transformer
from blmlib.models.memory import moved
from blmlib.nli.config import NliConfig
from blmlib.nli.stimuli import Stimuli

_QUICK = {"test_limit": 30, "permutations": 20}
_SAMPLED_PAIRS = 20


def sweep_for(
    data: str, encoders: Sequence[str], quick: bool = False, changes: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """A sweep that tests each model on every pair in 100 orders, as in the paper. `changes` overrides parameters."""
    parameters = {"test": data, **(_QUICK if quick else {}), **(changes or {})}
    return {"format": 1, "notebook": "nli", "parameters": parameters, "grid": {"encoder": list(encoders)}}


def seconds_for(configs: Sequence[NliConfig]) -> float:
    """Estimate the seconds needed to classify every version of every pair, by timing one batch of each model."""
    seconds, first = 0.0, configs[0]
    for source in first.tests:
        sample = Stimuli.of(source, first.q, _SAMPLED_PAIRS, first.data_seed, first.language)
        pairs = min(first.test_limit or len(source.pairs), len(source.pairs) - sample.dropped)
        for config in configs:
            assert config.model
            model = moved(Transformer.trained(config.model, config.precision), pick_device(config.device))
            quicken(model)
            # Permutations are timed, since their spacing gives them more tokens than the pair as written.
            permuted = [versions[-1] for versions in sample.versions]
            lengths = torch.tensor(model.lengths(permuted))
            typical = int(lengths.median(0).indices)
            batch = [permuted[typical]] * max(1, batch_tokens(model.device) // int(lengths[typical]))
            with torch.no_grad():
                for _ in range(2):  # the first time warms up
                    started = time.perf_counter()
                    model(batch).cpu()
            per_token = (time.perf_counter() - started) / (len(batch) * int(lengths[typical]))
            seconds += per_token * float(lengths.double().mean()) * pairs * (first.q + 2)
    return seconds
