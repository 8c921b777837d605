"""An experiment with no linguistics in it, whose runs can be held, failed, made to warn, and counted."""

import os
import time
import warnings
from pathlib import Path

import pandas as pd

from blmlib.data.storage import digest
from blmlib.experiments.parameters import Experiment
from blmlib.experiments.planned import require_as_planned


class Toy(Experiment):
    number: int = 0
    scale: float = 1.0
    data: str | None = None

    def identity(self):
        return digest([self.number, self.scale, self.data and Path(self.data).read_text().split()])[:16]

    @classmethod
    def prepare(cls, experiments):
        note(f"prepare {len(experiments)}")

    def work(self):
        from blmlib.experiments.runs import write_record

        require_as_planned(self, identity := self.identity())
        note(f"start {self.number} threads={os.environ.get('OMP_NUM_THREADS')}")
        if (warning := Path(f"warn-{self.number}")).exists():
            warnings.warn(warning.read_text(), stacklevel=1)
        while Path(f"hold-{self.number}").exists():
            time.sleep(0.05)
        if (failure := Path(f"fail-{self.number}")).exists():
            raise RuntimeError(failure.read_text() or "it was told to fail")
        metrics = {"all": {"f1": self.number * self.scale}}
        summary = {"experiment": "toy", "identity": identity, "config": {}, "metrics": metrics, "seconds": 0}
        write_record(self.record_folder(identity), summary, pd.DataFrame({"item": [1]}), {})


def note(event):
    with Path("events").open("a") as stream:
        stream.write(event + "\n")
