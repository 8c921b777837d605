"""From problems to a scored cell in one call, by the same run as the `train` notebook's."""

from collections.abc import Iterable
from itertools import product
from typing import Any

from blmlib.blm.config import TrainConfig
from blmlib.blm.inputs import held_in_memory
from blmlib.blm.prompted import new_run
from blmlib.blm.sets.datasets import Problems
from blmlib.errors import InputError
from blmlib.experiments.cells import Cell
from blmlib.experiments.planned import MOST_TOGETHER
from blmlib.experiments.runs import has_record, read_record


def solve(train: Problems, test: Problems | None = None, **parameters: Any) -> Any:
    """Train a system on matrices, test it beside `no-context` and the shortcuts, and give a cell.

    Each run is recorded under `runs`. One that is recorded already is read, and not trained again.

    :param train: A data set's name, a path, or a list of `Problem`.
    :param test: The same. Without it, a part of `train` is held out. For several names, the result is a dict with a
        cell for each.
    :param parameters: Those of the `train` notebook, such as `system`, `encoder` and `epochs`. `seed` and `fold` may
        be lists, whose runs share the cell. An encoder-decoder's seeds are trained together. `vectors` may be a mapping
        from each sentence to your own vector for it.

    >>> import blmlib
    >>> encoder = "sentence-transformers/all-MiniLM-L6-v2"
    >>> cell = blmlib.solve("agreement/I:20", encoder=encoder, pooling="mean", epochs=2, seed=[0, 1])
    >>> list(cell.score())  # the share solved, and its interval
    ['score', 'low', 'high']
    >>> len(cell.predictions)  # two held-out problems for each seed
    4
    """
    values = {"train": train, "test": test, **parameters}
    values |= held_in_memory(values)
    repeats = {name: _listed(values[name], name) for name in TrainConfig.cell_rules.repeats if name in values}
    configs = [TrainConfig.check(values | dict(zip(repeats, each, strict=True))) for each in product(*repeats.values())]
    TrainConfig.share_work(configs)
    planned = {config.identity(): config for config in configs}  # every run is checked before any is trained
    _record_all([config for identity, config in planned.items() if not has_record(config.record_folder(identity))])
    records = [read_record(config.record_folder(identity).absolute()) for identity, config in planned.items()]
    sources = {name: values.get(name) for name in ("train", "test", "lexicon")}
    tests = enumerate(configs[0].data.tests)
    cells = {name: Cell(records, name, configs[0].system, sources, place) for place, name in tests}
    return cells if len(cells) > 1 else cells.popitem()[1]


def _listed(value: Any, name: str) -> list[Any]:
    values = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not values:
        raise InputError(f"Parameter {name}: the list is empty.")
    return values


def _record_all(configs: list[TrainConfig]) -> None:
    while configs:
        first, *others = configs
        company = [each for each in others if each.company == first.company][: MOST_TOGETHER - 1]
        run = new_run(first)
        run.train_with([each.seed for each in company])
        run.record()
        del run  # its vectors, before the next run's are read
        for config in company:
            new_run(config).record()
        configs = [each for each in others if all(each is not done for done in company)]
