"""What a chapter needs once it leaves Jupyter: links and alt texts in the book, and plain citations in a download."""

import re
from pathlib import Path

import nbformat

from blmlib.runner.notebooks import without_widgets

INSTALL_HINT = """*This is a chapter of the blmlib book. To run it, get blmlib's source, and in its folder run
`pip install '.[lab]'` with Python 3.11 or newer. Then open this file with `jupyter lab`. Its links lead to other pages
of the book, and work only there.*"""

_PARAMETER_PROMPTS = {"code_prompt_show": "Show the parameters", "code_prompt_hide": "Hide the parameters"}
_CITATION = re.compile(r"\{cite:([tp])\}`([^`]+)`")


def fit_for_the_book(chapter: Path) -> None:
    """Rewrite an executed chapter for Sphinx."""
    content, section = without_widgets(chapter), ""
    for cell in content.cells:
        if cell.cell_type == "markdown":
            section = [section, *re.findall(r"(?m)^#+ (.+)", cell.source)][-1]
        elif "parameters" in cell.metadata.get("tags", []):
            cell.metadata["mystnb"] = _PARAMETER_PROMPTS
        for data in (output.get("data", {}) for output in cell.get("outputs", [])):
            if "image/png" in data:  # it has no alt text of its own, and would get its file's hash
                cell.metadata["mystnb"] = {"image": {"alt": f"A plot for the section: {section}"}}
            if "text/markdown" in data:  # Sphinx resolves the links of Markdown cells, but not those of computed prose
                data["text/markdown"] = re.sub(r"(\]\([\w./-]+)\.(?:ipynb|md)\b", r"\1.html", data["text/markdown"])
    nbformat.write(content, chapter)


def fit_for_download(chapter: Path, bibliography: Path) -> None:
    """Rewrite the copy of a chapter that the book offers, which is opened without Sphinx."""
    from pybtex.database import parse_file

    from blmlib.display.bibliography import cited_authors

    entries = parse_file(bibliography).entries if bibliography.is_file() else {}

    def cited(key: str, in_text: bool) -> str:
        if key not in entries:
            return key
        authors, year = cited_authors(entries[key]), entries[key].fields["year"]
        return f"{authors} ({year})" if in_text else f"{authors} {year}"

    def in_words(citation: re.Match[str]) -> str:
        works = "; ".join(cited(key.strip(), citation[1] == "t") for key in citation[2].split(","))
        return works if citation[1] == "t" else f"({works})"

    content = nbformat.read(chapter, nbformat.NO_CONVERT)
    content.metadata.pop("jupytext", None)  # its .py is not downloaded with it
    for cell in (cell for cell in content.cells if cell.cell_type == "markdown"):
        cell.source = _CITATION.sub(in_words, cell.source)
    content.cells.insert(0, nbformat.v4.new_markdown_cell(INSTALL_HINT))
    nbformat.write(content, chapter)
