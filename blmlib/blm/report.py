"""The runs behind `blmlib report blm`, and how long they will take."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from blmlib.blm.building import build_solver
from blmlib.blm.config import MATCHERS, TrainConfig
from blmlib.blm.inputs import naming_the_problem
from blmlib.blm.problems import Problem, distinct_sentences
from blmlib.blm.solvers.batches import EmbeddedProblems
from blmlib.blm.solvers.registry import find_system, usual_spelling
from blmlib.blm.solvers.solving import train_solver
from blmlib.data.storage import cache_folder
from blmlib.experiments.prompt_options import PROMPT, PROMPT_FIELDS
from blmlib.models.devices import pick_device
from blmlib.models.embedding import EmbeddingSpec, seconds_to_embed, tokenise
from blmlib.models.encoders import find_encoder
from blmlib.models.tokens import Tokens
from blmlib.models.training import Schedule

SYSTEMS, SEEDS = ("ffnn", "7", "1x2+5", *MATCHERS), 5
QUICK_SYSTEMS = ("1x2+5", "matcher")
# Unless the vectors are standardised, so short a run often learns nothing at all.
_QUICK = {"limit": 500, "test_limit": 200, "epochs": 30, "standardise": True}
_ON_TOKENS = {"epochs": 30, "patience": 5}
_TIMED_BATCHES, _SAMPLED_SENTENCES = 2, 500
NOTABLE_BYTES = 1e9


def sweep_for(
    data: str,
    encoders: Sequence[str],
    systems: Sequence[str] = (),
    seeds: int | None = None,
    quick: bool = False,
    changes: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """A sweep file's content: each system on each encoder, as the book's own study sets it up, but for `changes`."""
    chosen = [usual_spelling(system) for system in systems or (QUICK_SYSTEMS if quick else SYSTEMS)]
    # Every run trains no-context itself. Any other control needs runs of its own.
    controls = [control for system in chosen if (control := find_system(system).control) and control != "no-context"]
    chosen = list(dict.fromkeys([*chosen, *map(usual_spelling, controls)]))
    on_vectors = [system for system in chosen if find_system(system).reads == "vectors"]
    on_tokens = [system for system in chosen if system not in (*on_vectors, PROMPT)]
    shared = {"seed": [*range(seeds or (1 if quick else SEEDS))], "folds": 5, **(_QUICK if quick else {})}
    given, grids = dict(changes or {}), []
    prompting = _for_prompts(shared | given) if PROMPT in chosen else {}
    if prompting and len(chosen) > 1:
        given = {name: value for name, value in given.items() if name not in PROMPT_FIELDS}
    elif prompting:
        prompting |= given  # what does not apply to a prompt is then refused, and not ignored
    if given.get("vectors"):
        grids.append({"system": chosen, **shared, **given})
        encoders = []  # the user's vectors take their place
    for name in encoders:
        model = find_encoder(name)
        if on_vectors:
            pooling = "mean" if model.is_causal else "cls"
            grids.append({"encoder": name, "system": on_vectors, **shared, "pooling": pooling, **given})
        if on_tokens:
            own = {**_ON_TOKENS, "layer": round(model.layers * 2 / 3), **given, "pooling": "tokens"}
            grids.append({"encoder": name, "system": on_tokens, **shared, **own})
        if prompting:
            grids.append({"encoder": name, "system": PROMPT, **prompting})
    return as_sweep([{"train": data, **grid} for grid in grids])


def as_sweep(grids: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """A sweep file's content. A grid that is given twice stands once, and so do the settings that all grids share."""
    distinct = [grid for number, grid in enumerate(grids) if grid not in grids[:number]]
    fixed = {
        name: value
        for name, value in distinct[0].items()
        if name not in ("encoder", "system", "seed") and all(each.get(name) == value for each in distinct)
    }
    fixed = {name: value for name, value in fixed.items() if not isinstance(value, list)}
    varied = [{name: value for name, value in each.items() if name not in fixed} for each in distinct]
    return {"format": 1, "notebook": "train", "parameters": fixed, "grid": varied}


def _for_prompts(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Those that apply to a prompt. Seeds draw its examples, so without shots there is one run."""
    own = {name: value for name, value in settings.items() if name not in TrainConfig.training_fields}
    return own if str(own.get("shots", 0)) != "0" else own | {"seed": [0]}


def seconds_for(configs: Sequence[TrainConfig]) -> float:
    """To embed what the cache lacks, to train for every epoch and to prompt, from timing a little of each."""
    prompted, trained = (
        [each for each in configs if each.is_prompted],
        [each for each in configs if not each.is_prompted],
    )
    asking = sum(each.prompter.seconds_for(each.prompter.every_question(each.asked), each.device) for each in prompted)
    return asking + (_seconds_to_train(trained) if trained else 0)


def _seconds_to_train(configs: Sequence[TrainConfig]) -> float:
    specs: dict[tuple[Any, ...], list[EmbeddingSpec]] = defaultdict(list)
    for config in (config for config in configs if not config.vectors):
        specs[config.embedding.encoder, config.precision].append(config.embedding)
    problems, device = _problems_of(configs), pick_device(configs[0].device)
    with naming_the_problem(problems):
        sentences = distinct_sentences(problems)
        embedding = sum(seconds_to_embed(sentences, [*set(each)], device) for each in specs.values())
    timed: dict[tuple[Any, ...], float] = {}
    training = 0.0
    for config in configs:
        for each in (config, config.control):
            kind = each.system, each.vector_source.width, each.pooling, each.train, len(each.rows() or ())
            timed[kind] = timed.get(kind) or _seconds_an_epoch(each, config, device)
            training += timed[kind] * config.epochs
    return embedding + training


def room_needed(configs: Sequence[TrainConfig]) -> str:
    """A sentence on the cache's growth, if the runs' vectors take more than `NOTABLE_BYTES`."""
    specs = {config.embedding for config in configs if not config.vectors and not config.is_prompted}
    sentences = distinct_sentences(_problems_of(configs)) if specs else []
    sample, size = sentences[:: 1 + len(sentences) // _SAMPLED_SENTENCES], 0.0
    for spec in specs:
        lengths = map(len, tokenise(sample, spec.encoder).values()) if spec.pooling == "tokens" else [len(sample)]
        size += 4 * spec.width * sum(lengths) * len(sentences) / len(sample)
    if size < NOTABLE_BYTES:
        return ""
    return f"The vectors take up to {size / 1e9:,.1f} GB in {cache_folder()}."


def _problems_of(configs: Sequence[TrainConfig]) -> list[Problem]:
    partitions = {id(config.data): config.data for config in configs}
    return [problem for data in partitions.values() for problem in data.problems]


def _seconds_an_epoch(config: TrainConfig, run: TrainConfig, device: torch.device) -> float:
    """On random vectors, which cost what real ones do."""
    data, batch = run.data, run.schedule.batch_size
    train = data.train[: _TIMED_BATCHES * batch]
    dev = data.dev[: max(1, len(data.dev) * len(train) // len(data.train))]
    sentences = distinct_sentences([*train, *dev])
    table: Any = torch.randn(len(sentences), run.vector_source.width)
    if run.pooling == "tokens" and config.definition.reads != "vectors":
        lengths = torch.tensor([len(ids) for ids in tokenise(sentences, run.embedding.encoder).values()])
        table = Tokens(table.repeat_interleave(lengths, 0), lengths)
    row_of = {sentence: row for row, sentence in enumerate(sentences)}
    parts = [EmbeddedProblems(part, table.to(device), row_of) for part in (train, dev)]
    solver = build_solver(config, len(train[0].context), parts[0].vectors()).to(device)
    for _ in range(2):  # the first time warms up
        started = time.perf_counter()
        train_solver(solver, config.definition, parts[0], parts[1], Schedule(1, batch_size=batch, title=""))
    return (time.perf_counter() - started) * len(data.train) / len(train)
