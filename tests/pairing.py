"""Each notebook's .ipynb is generated from its .py. Run this file to write them."""

from pathlib import Path

import jupytext
import nbformat

SOURCES = sorted((Path(__file__).parent.parent / "notebooks").glob("*.py"))


def paired_text(source):
    notebook = jupytext.read(source)
    notebook.metadata.jupytext.pop("text_representation", None)
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"  # the default ids are random, and would change every file every time
        cell.metadata.pop("lines_to_next_cell", None)
    return nbformat.writes(notebook) + "\n"


if __name__ == "__main__":
    for source in SOURCES:
        source.with_suffix(".ipynb").write_text(paired_text(source), encoding="utf-8")
