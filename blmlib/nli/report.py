"""The runs behind `blmlib report nli`, and how long they will take."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from blmlib.experiments.prompt_options import PROMPT, PROMPT_FIELDS
from blmlib.models import heads
from blmlib.models.batching import batch_tokens
from blmlib.models.devices import pick_device, quicken
from blmlib.models.encoders import Encoder, find_encoder
from blmlib.models.finetune import Transformer
from blmlib.models.memory import moved
from blmlib.nli.config import NliConfig
from blmlib.nli.questions import every_version
from blmlib.nli.stimuli import Stimuli

_QUICK = {"test_limit": 30, "permutations": 20}
_SAMPLED_PAIRS = 20


def sweep_for(
    data: str, encoders: Sequence[str], quick: bool = False, changes: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """A sweep that tests each model on every pair in 100 orders, as in the paper. A generative model is prompted."""
    parameters = {"test": data, **(_QUICK if quick else {}), **(changes or {})}
    generative = [name for name in encoders if _is_generative(find_encoder(name))]
    if not generative:
        return {"format": 1, "notebook": "nli", "parameters": parameters, "grid": {"encoder": list(encoders)}}
    prompting = {name: parameters.pop(name) for name in PROMPT_FIELDS if name in parameters}
    grids = [{"encoder": name, **({"system": PROMPT, **prompting} if name in generative else {})} for name in encoders]
    return {"format": 1, "notebook": "nli", "parameters": parameters, "grid": grids}


def _is_generative(model: Encoder) -> bool:
    return heads.head_of(model) != "masked" and not heads.is_classifier(model)


def seconds_for(configs: Sequence[NliConfig]) -> float:
    """Estimate the seconds needed to classify every version of every pair, by timing one batch of each model."""
    seconds, first = 0.0, configs[0]
    for source in first.tests:
        sample = Stimuli.of(source, first.q, _SAMPLED_PAIRS, first.data_seed, first.language)
        pairs = min(first.test_limit or len(source.pairs), len(source.pairs) - sample.dropped)
        for config in configs:
            if config.is_prompted:
                asked = every_version(sample, config.outputs)
                seconds += config.prompter.seconds_for(asked, config.device) * pairs / len(sample.pairs)
                continue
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
