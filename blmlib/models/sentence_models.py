"""A sentence-transformers model has its own pooling, and sometimes layers after it. blmlib runs neither."""

from collections.abc import Callable
from pathlib import Path

from blmlib.data.textfiles import read_json
from blmlib.errors import InputError

_OUR_NAMES = {"cls_token": "cls", "mean_tokens": "mean", "lasttoken": "last"}
_HARMLESS = ("Transformer", "Pooling", "Normalize")  # the last changes only a vector's length


def own_steps(find_file: Callable[[str], Path | None]) -> tuple[str | None, list[str]]:
    """The model's own pooling if it names one, and its further layers. `find_file` gives one of the model's files."""
    if not (listing := find_file("modules.json")):
        return None, []
    try:
        modules = {each["type"].rpartition(".")[2]: each["path"] for each in read_json(listing)}
        settings = find_file(f"{modules['Pooling']}/config.json") if "Pooling" in modules else None
        modes: list[str] = []
        for key, value in (read_json(settings) if settings else {}).items():
            if key == "pooling_mode":
                modes += value if isinstance(value, list) else [value]
            elif key.startswith("pooling_mode_") and value:
                modes.append(key.removeprefix("pooling_mode_"))
        pooling = " and ".join(_OUR_NAMES.get(mode, mode) for mode in modes)
    except (TypeError, KeyError, AttributeError):
        raise InputError(f"{listing} does not list modules as sentence-transformers writes them.") from None
    return pooling or None, [kind for kind in modules if kind not in _HARMLESS]


def difference_from_own(find_file: Callable[[str], Path | None], pooling: str) -> str | None:
    """Why the last layer under `pooling` is not the model's own sentence vector. None if it is, or if it has none."""
    own, further = own_steps(find_file)
    advice = "For the model's own vectors, compute them with sentence-transformers and give them as vectors."
    if further:
        return f"It has a {further[0]} layer after its pooling, which blmlib does not run. {advice}"
    if own in (None, pooling):
        return None
    if own in _OUR_NAMES.values():
        advice = f"For the model's own, use pooling={own!r}."
    return f"Its own pooling is {own}, and these vectors have the pooling {pooling}. {advice}"
