"""The form of the chapters that teach with visible cells and captioned figures."""

import re

import jupytext
import pandas as pd
import pytest
from support import ROOT

import blmlib
from blmlib.runner.notebooks import Notebook

TEACHING = [path for path in sorted(ROOT.glob("notebooks/*.py")) if "figures.show(" in path.read_text("utf-8")]
# These sections say how to do something or how a formula is written, and analyse nothing.
NO_ANALYSIS = re.compile(r"How do I use|How does it choose|Where does the noise|How is a choice softened")


@pytest.mark.parametrize("path", [path for path in TEACHING if path.stem != "index"], ids=lambda path: path.stem)
def test_each_question_has_a_visible_cell_and_the_chapter_ends_with_what_was_learnt(path):
    visible, section = {}, None
    for cell in jupytext.read(path).cells:
        if cell.cell_type == "markdown":
            for section in re.findall(r"(?m)^## (.+)", cell.source):
                visible[section] = False
        elif section and not cell.metadata.get("tags"):
            visible[section] = True
    assert list(visible)[-1] == "What we learnt"
    assert [name for name, has in visible.items() if "?" in name and not has and not NO_ANALYSIS.match(name)] == []


def test_every_chapter_asks_a_question_and_at_most_three_show_no_code():
    before_the_manual = (ROOT / "_toc.yml").read_text("utf-8").partition("caption: Manual")[0]
    chapters = {
        name: jupytext.read(ROOT / f"{name}.py").cells for name in re.findall(r"notebooks/\w+", before_the_manual)
    }
    assert [name for name, cells in chapters.items() if not re.match(r"# .+\?(\n|$)", cells[0].source)] == []
    with_code = [
        any(c.cell_type == "code" and not c.metadata.get("tags") for c in cells) for cells in chapters.values()
    ]
    assert len(with_code) > 40 and with_code.count(False) <= 3


def test_a_run_with_other_parameters_leaves_out_the_books_answer(tmp_path, monkeypatch):
    executed = []
    monkeypatch.setattr(
        "blmlib.runner.notebooks.execute_in_kernel", lambda content, *_: (executed.append(content) or content, None)
    )
    for values in ({}, {"runs": "mine"}):
        Notebook.find("real_data").execute(values, tmp_path / "out.ipynb")
    assert ["Yes, it solves nearly" in str(content) for content in executed] == [True, False]


def test_the_example_spreadsheet_holds_generated_problems():
    saved, made = map(blmlib.read_problems, (ROOT / "book/examples/problems.xlsx", "spray-load/ALT-ATL/I:150"))
    assert [(p.sentences, p.correct, p.labels, p.groups) for p in saved] == [
        (p.sentences, p.correct, p.labels, p.groups) for p in made
    ]


def test_the_manual_shows_the_example_spreadsheets_first_row():
    shown = re.findall(
        r"(?m)^\| `((?:Sent|Answer|Group)\w*)` \| (.*) \|$", (ROOT / "book/own_data.md").read_text("utf-8")
    )
    first = pd.read_excel(ROOT / "book/examples/problems.xlsx", dtype=str).iloc[0]
    assert len(shown) == 10 and all(first[column] == cell for column, cell in shown)
