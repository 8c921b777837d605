"""The book's records are those of its sweep files."""

import pytest
from support import ROOT

from blmlib.runs import find_records
from blmlib.sweep import Sweep


@pytest.mark.parametrize("study", sorted((ROOT / "book/studies").glob("*.yml")), ids=lambda path: path.stem)
def test_a_studys_records_are_exactly_the_runs_of_its_sweep_file(study, authors, monkeypatch):
    monkeypatch.setenv("BLMLIB_DATA", str(authors.parent))
    records = find_records(ROOT / "book/results" / study.stem)
    sweep = Sweep(study)
    # The Hub's main branch may have moved since, so ask for the revisions that were used.
    revisions = {record.summary["embedding"]["model"]: record.summary["embedding"]["revision"] for record in records}
    configs = [
        c.config.model_copy(update={"encoder": f"{c.config.encoder}@{revisions[c.config.encoder]}"})
        for c in sweep.cells
    ]
    sweep.schema.share_work(configs)
    assert sorted(config.identity() for config in configs) == sorted(record.folder.name for record in records)
