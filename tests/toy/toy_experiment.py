"""An experiment with no linguistics in it, whose runs can be held, failed and counted."""

import os
import time
from pathlib import Path

import pandas as pd

from blmlib.data.storage import digest
from blmlib.experiments.parameters import Experiment


class Toy(Experiment):
    number: int = 0
    scale: float = 1.0

    def identity(self):
        return digest([self.number, self.scale])[:16]

    @classmethod
    def prepare(cls, experiments):
        note(f"prepare {len(experiments)}")

    def work(self):
        from blmlib.experiments.runs import write_record

        note(f"start {self.number} threads={os.environ['OMP_NUM_THREADS']}")
        while Path(f"hold-{self.number}").exists():
            time.sleep(0.05)
        if Path(f"fail-{self.number}").exists():
            raise RuntimeError("it was told to fail")
        metrics = {"all": {"f1": self.number * self.scale}}
        summary = {"experiment": "toy", "identity": self.identity(), "config": {}, "metrics": metrics, "seconds": 0}
        write_record(self.record_folder(self.identity()), summary, pd.DataFrame({"item": [1]}), {})


def note(event):
    with Path("events").open("a") as stream:
        stream.write(event + "\n")
