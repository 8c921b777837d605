"""Runs of two versions of the probes' method are never pooled or compared."""

import re

from support import report

from blmlib.pretraining.probing.sentence_probes import SentenceProbeConfig, SentenceProbeRun
from blmlib.pretraining.results import read_cells
from blmlib.runner.notebooks import book_results


def test_each_method_has_its_own_cells_and_tables(on, tmp_path, monkeypatch):
    for method, name in ((2, "natural-seed0"), (1, "natural-seed1"), (1, "shuffle-1-seed0")):
        monkeypatch.setattr(SentenceProbeConfig, "method", method)
        SentenceProbeRun(SentenceProbeConfig(**on(name), epochs=1, limit=30)).record()
    names = {cell.model for cell in read_cells(tmp_path / "runs", "sentence_probe")}
    assert names == {"natural, method 2", "natural", "shuffle-1"}
    newer, older = re.split("The older method 1", report("probe_results", tmp_path / "runs", monkeypatch))
    assert "Method 2" in newer and "natural" in newer and "shuffle-1" not in newer and "shuffle-1" in older


def test_a_newer_method_on_the_same_file_renames_neither_the_task_nor_the_older_runs():
    cells = read_cells(book_results() / "word_probes", "word_probe", ["probe"])
    assert {cell.task for cell in cells} == {"pos", "arcs", "parsing"}
    assert {cell.model for cell in cells} == {"roberta-base, method 2", "natural", "shuffle-1", "untrained"}
