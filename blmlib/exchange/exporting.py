"""Write items as JSON Lines, or as tasks for lm-evaluation-harness."""

import re
from collections.abc import Sequence
from pathlib import Path

import yaml

from blmlib.data.storage import whole_or_nothing, write_file
from blmlib.exchange.items import FORMAT, INTACT, Item


def write_lines(items: Sequence[Item], path: Path) -> None:
    """One JSON object on each line, in UTF-8."""
    write_file(path, _as_lines(items))


def write_tasks(items: Sequence[Item], folder: Path) -> list[str]:
    """A task for each version of the items, so that the harness gives an accuracy for each. Returns their names.

    A task names the fields that hold its texts, so the harness never reads a sentence as a template.
    """
    stem, names = "blmlib_" + (re.sub(r"\W+", "_", folder.name, flags=re.ASCII).strip("_").lower() or "task"), []
    with whole_or_nothing(folder) as draft:
        draft.mkdir()
        for version in dict.fromkeys(item.version for item in items):
            names.append(name := stem if version == INTACT else f"{stem}_{version}")
            (draft / f"{name}.jsonl").write_bytes(_as_lines([item for item in items if item.version == version]))
            task = {
                "task": name,
                "dataset_path": "json",
                "dataset_kwargs": {"data_files": {"test": str(folder.resolve() / f"{name}.jsonl")}},
                "test_split": "test",
                "output_type": "multiple_choice",
                "doc_to_text": "question",
                "doc_to_choice": "choices",
                "doc_to_target": "answer",
                "num_fewshot": 0,  # the harness would draw its examples from the test itself
                "metric_list": [{"metric": "acc", "aggregation": "mean", "higher_is_better": True}],
                "metadata": {"version": FORMAT},
            }
            (draft / f"{name}.yaml").write_text(yaml.safe_dump(task, sort_keys=False), encoding="utf-8")
    return names


def _as_lines(items: Sequence[Item]) -> bytes:
    return "".join(f"{item.model_dump_json()}\n" for item in items).encode()
