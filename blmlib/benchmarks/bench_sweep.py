"""What a sweep costs beyond its runs: the command, from its start to its end, beside a loop in this process."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml

from blmlib.benchmarks.timing import environment, in_turn
from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run
from blmlib.errors import BlmlibError
from blmlib.runner.sweep import Sweep

PARAMETERS = {
    "train": "agreement/I:768",
    "encoder": "sentence-transformers/all-MiniLM-L6-v2",
    "pooling": "mean",
    "epochs": 30,
    "device": "cpu",
}
GRID = {"system": ["5", "7", "1x2+5", "2x2+5"], "seed": [0, 1, 2]}


def time_sweep(rounds: int) -> dict[str, Any]:
    """Both find the vectors in the cache, and share data and controls. Only the command pays for its imports."""
    with tempfile.TemporaryDirectory() as folder, environment(BLMLIB_CACHE=f"{folder}/cache", BLMLIB_QUIET="1"):
        file = Path(folder, "study.yml")
        file.write_text(yaml.safe_dump({"notebook": "train", "parameters": PARAMETERS, "grid": GRID}))
        runs = Sweep(file, Path(folder, "none")).prepare()

        def in_this_process() -> None:
            for point in Sweep(file, Path(tempfile.mkdtemp(dir=folder))).plan().values():
                assert isinstance(point.config, TrainConfig)
                Run(point.config).record()

        def by_the_command() -> None:
            command = [sys.executable, "-m", "blmlib", "sweep", str(file), "--runs", tempfile.mkdtemp(dir=folder)]
            if (done := subprocess.run(command, capture_output=True, text=True, check=False)).returncode:
                raise BlmlibError(f"The benchmark's sweep failed: {done.stdout}{done.stderr}")

        timings = in_turn({"one process": in_this_process, "sweep": by_the_command}, rounds)
    return {"runs": runs, "parameters": PARAMETERS, "grid": GRID, "timings": timings}
