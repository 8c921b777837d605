"""The runs behind `blmlib report pairs`, and how long they will take."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from blmlib.acceptability.minimal_pairs import EXAMPLES
from blmlib.acceptability.pair_config import PairsConfig
from blmlib.acceptability.suites import suite_files
from blmlib.data.public import public_sets
from blmlib.errors import InputError
from blmlib.models import heads
from blmlib.models.batching import shared_tokenizer
from blmlib.models.encoders import Encoder, find_encoder, token_limit
from blmlib.models.positions import UNSHIFTED, why_not_shiftable
from blmlib.models.precision import sample_of
from blmlib.models.scoring import encode_for_scoring, scores_by_place

ENGLISH_CORPUS = "wikitext-2/wiki.train.tokens"
SHIFT = 100
_QUICK = {"per_paradigm": 10}
_ONLY_FOR = {"opening": "causal", "within_word": "masked"}


def sweep_for(
    data: str, encoders: Sequence[str], quick: bool = False, changes: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """A sweep of each model over the items, with the position test where it applies. `changes` overrides parameters."""
    is_public = any(
        f"{file.place}/".startswith(f"{data.rstrip('/')}/") for each in public_sets() for file in each.files
    )
    parameters = {"test": data, **({"corpus": ENGLISH_CORPUS} if is_public else {}), **(_QUICK if quick else {})}
    parameters |= changes or {}
    models, has_pairs = {name: find_encoder(name) for name in encoders}, data == EXAMPLES or not suite_files(data)
    grids: dict[str, dict[str, Any]] = {name: {"encoder": name} for name in models}
    for option, head in _ONLY_FOR.items():  # one that suits none of the models stays, and is refused
        if option in parameters and (suited := [name for name in models if heads.head_of(models[name]) == head]):
            value = parameters.pop(option)
            for name in suited:
                grids[name][option] = value
    for name, model in models.items():
        if has_pairs and "shift" not in parameters and grids[name].get("opening") != "none" and _can_move(model):
            grids[name]["shift"] = SHIFT
    return {"format": 1, "notebook": "minimal_pairs", "parameters": parameters, "grid": list(grids.values())}


def seconds_for(configs: Sequence[PairsConfig]) -> float:
    """To score every sentence whole, from timing a few with each model. A model with no head is refused here."""
    seconds = 0.0
    for config in configs:
        sentences = list(dict.fromkeys(config.sentences))
        encoded, mask = encode_for_scoring(sample_of(sentences), config.model, UNSHIFTED, config.opening)
        batches = scores_by_place(encoded, mask, config.model, UNSHIFTED, config.device, config.precision)
        started = time.perf_counter()
        timed = sum(len(batch) for batch, _ in batches)
        seconds += (time.perf_counter() - started) * len(sentences) / timed * (2 if config.shift else 1)
    return seconds


def _can_move(model: Encoder) -> bool:
    """Whether the model can be shifted, and half of its window is then left for the sentences."""
    try:
        return not why_not_shiftable(model, pin_first=True) and token_limit(model, shared_tokenizer(model)) >= 2 * SHIFT
    except InputError:  # the plan will say what is wrong with it
        return False
