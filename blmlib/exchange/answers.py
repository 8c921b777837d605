"""Read another system's answers: a table of ids and answers, or the per-sample log of lm-evaluation-harness."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from string import ascii_lowercase
from typing import Any, NamedTuple

import numpy as np

from blmlib.data.corpora import Fields, read_entries, require_used
from blmlib.data.objects import holds_objects, read_objects
from blmlib.data.opening import require_file
from blmlib.data.reading import USUAL, Reading
from blmlib.data.textfiles import whole_number
from blmlib.errors import InputError, shorten
from blmlib.exchange.items import INTACT, Item

NO_ANSWER = -1
_FIELDS = Fields(
    {"id": ("id", "item"), "answer": ("prediction", "predicted", "response", "output", "choice", "answer")},
    required=[("id", "answer")],
)
_OTHER_EXPORT = "Give the export itself as DATA, or the options that it was made with."


class Reply(NamedTuple):
    """The place of an answer in its file, the item's id, and the index of the chosen option."""

    where: str
    id: str
    chosen: int


def read_answers(paths: Sequence[Path], items: Sequence[Item], reading: Reading = USUAL) -> dict[str, int]:
    """Each answered item's choice, by id. Every intact item needs one, and so does all of any version that is begun."""
    by_id, replies = {item.id: item for item in items}, dict[str, Reply]()
    by_id |= {item.id.rpartition("#")[0]: item for item in items}  # the data's own names will do too
    for file in (file for path in paths for file in _files_of(path)):
        for reply in _of_log(file, by_id) if _is_a_log(file, reading) else _of_table(file, by_id, reading):
            if (first := replies.setdefault(reply.id, reply)) is not reply:
                raise InputError(f"{reply.where}: the item {reply.id} is answered twice. It is also at {first.where}.")
    begun = {INTACT, *(by_id[name].version for name in replies)}
    if missing := [item.id for item in items if item.version in begun and item.id not in replies]:
        more = f", nor for {len(missing) - 1:,} more" if len(missing) > 1 else ""
        raise InputError(
            f"There is no answer for the item {missing[0]}{more}. Write - where the model gave none, which counts as "
            "wrong. To score only a sample, export it with --limit, and give that export as DATA."
        )
    return {name: reply.chosen for name, reply in replies.items()}


def _files_of(path: Path) -> list[Path]:
    if not path.is_dir():
        require_file(path)
        return [path]
    if not (logs := sorted(path.rglob("samples_*.jsonl"))):
        raise InputError(f"{path} holds no samples_*.jsonl. The harness writes them if it is given --log_samples.")
    return logs


def _is_a_log(path: Path, reading: Reading) -> bool:
    keys = set(next(read_objects(path, reading.encoding), ("", {}))[1]) if holds_objects(path) else set()
    if {"results", "configs"} <= keys:
        raise InputError(f"{path} has the harness's totals. Give the samples_*.jsonl that --log_samples writes.")
    return "filtered_resps" in keys


def _of_log(path: Path, by_id: Mapping[str, Item]) -> Iterator[Reply]:
    ties = 0
    for where, sample in read_objects(path):
        asked: dict[str, Any] = sample["doc"] if isinstance(sample.get("doc"), dict) else {}
        item = _item(str(asked.get("id")), by_id, where)
        if (asked.get("options"), asked.get("fields")) != (item.options, item.fields):
            raise InputError(f"{where}: the harness asked another question than the data's {item.id}. {_OTHER_EXPORT}")
        try:
            scores = np.array([float(likelihood) for likelihood, _ in sample["filtered_resps"]])
        except (KeyError, TypeError, ValueError):
            scores = np.empty(0)
        if len(scores) != len(item.choices) or np.isnan(scores).any():
            raise InputError(
                f"{where}: filtered_resps must hold a log-likelihood for each of {len(item.choices)} choices."
            )
        ties += int((scores == scores.max()).sum() > 1)
        yield Reply(where, item.id, int(scores.argmax()))
    if ties:
        message = (
            f"In {ties:,} items of {path.name}, the best choices tie. The first of them counts, as in the harness."
        )
        warnings.warn(message, stacklevel=1)


def _of_table(path: Path, by_id: Mapping[str, Item], reading: Reading) -> list[Reply]:
    entries = read_entries(path, _FIELDS, reading)
    require_used(reading.columns, entries[0].columns.values())
    if (
        entries[0].columns["answer"] == "answer"
        and holds_objects(path)
        and "blmlib_format" in next(read_objects(path))[1]
    ):
        raise InputError(f"{path} is the export, and its answer is the right one. Add the model's, as prediction.")
    replies = []
    for entry in entries:
        item = _item(entry.cells["id"], by_id, entry.where)
        replies.append(Reply(entry.where, item.id, _chosen(entry.cells["answer"], item, entry.where)))
    if entries[0].columns["answer"].lower() == "answer" and all(
        by_id[name].answer == pick for _, name, pick in replies
    ):
        advice = "If that is the export's own column, call the model's prediction."
        warnings.warn(f"In {path.name}, the column answer is right for every item. {advice}", stacklevel=1)
    numbers = [whole_number(entry.cells["answer"]) for entry in entries]
    if len(numbers) >= 20 and None not in numbers and 0 not in numbers:
        warnings.warn(
            f"No answer of {path.name} is 0. Numbers must count the options from 0, not from 1.", stacklevel=1
        )
    return replies


def _item(name: str, by_id: Mapping[str, Item], where: str) -> Item:
    if not (item := by_id.get(name) or by_id.get(str(whole_number(name)))):  # a spreadsheet may write 7 as 7.0
        raise InputError(f"{where}: the data has no item {shorten(name)}. {_OTHER_EXPORT}")
    return item


def _chosen(answer: str, item: Item, where: str) -> int:
    """An option's text, its letter, or its index from 0. Case and a last full stop matter only if they must."""

    def bare(text: str) -> str:
        return " ".join(text.casefold().split()).strip(" .()")

    if answer == "-":
        return NO_ANSWER
    for spelling in (str, bare):
        for names in (item.choices, item.options, ascii_lowercase[: len(item.options)]):
            if len(places := [place for place, name in enumerate(names) if spelling(name) == spelling(answer)]) == 1:
                return places[0]
    if (number := whole_number(answer)) is not None and number < len(item.options):
        return number
    cause = f"{shorten(answer)} is none of its options" if answer else "its answer is empty"
    raise InputError(
        f"{where}: for the item {item.id}, {cause}. Give an option's text, its letter, or its number from 0 to "
        f"{len(item.options) - 1}. Write - where the model gave no answer."
    )
