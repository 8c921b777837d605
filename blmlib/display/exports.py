"""Show a figure, a table or some prose, and also save it in the form that a paper needs."""

import io
import os
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from blmlib.data.storage import write_file
from blmlib.data.tables import write_table
from blmlib.display.bibliography import Bibliography
from blmlib.display.latex import BLANK, OTHER_SCRIPT, filled, latex_document, latex_figure, latex_section, with_needs
from blmlib.display.latex import latex as latex
from blmlib.display.latex import latex_table as latex_table
from blmlib.display.pages import plain, say, show_table
from blmlib.display.plots import as_text, with_interval
from blmlib.display.prose import listed

_NARROWEST_TITLE = 12  # characters


class Exhibits:
    """Shows figures, tables and prose. Given a folder, it also saves each one there under its name.

    :param folder: Where to save them. With None, they are only shown.
    :param bibliography: A .bib file with the works that `section` cites.

    >>> import contextlib, tempfile
    >>> scores = pd.DataFrame({"system": ["mine"], "F1": [0.812], "F1_low": [0.74], "F1_high": [0.86]})
    >>> with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(None):
    ...     Exhibits(folder).table("scores", scores, "F1 on 200 problems, with its 95% interval.")
    ...     source = Path(folder, "tables/scores.tex").read_text()
    >>> [line for line in source.splitlines() if line.startswith("mine")]
    ['mine & 0.81 & {\\\\scriptsize (0.74--0.86)} \\\\\\\\']
    """

    def __init__(
        self, folder: str | os.PathLike[str] | None = None, bibliography: str | os.PathLike[str] | None = None
    ) -> None:
        self.folder = Path(folder).expanduser() if folder else None
        self._bibliography, self._cited = Bibliography(bibliography), set[str]()
        self._sources: dict[str, str] = {}  # of the .tex files that were saved
        self._last_caption = ""

    def figure(self, name: str, caption: str = "") -> None:
        """Show the current figure, and save it as a vector PDF. A title that is too long for its panel is broken.

        :param name: The file's name, without a suffix.
        :param caption: Shown below the figure, and saved in LaTeX that includes the PDF.
        """
        fit_titles(plt.gcf())
        if self.folder:
            content = io.BytesIO()
            with plt.rc_context({"pdf.fonttype": 42}):  # publishers refuse the default, Type 3
                plt.savefig(content, format="pdf", metadata={"CreationDate": None})
            write_file(self.folder / "figures" / f"{name}.pdf", content.getvalue())
        plt.show()
        if caption := _in_one_line(caption):
            self._show_caption(caption)
            self._save_latex(f"figures/{name}", latex_figure(name, caption))

    def table(
        self,
        name: str,
        table: pd.DataFrame,
        caption: str,
        *,
        shown: pd.DataFrame | None = None,
        blank: str = "a value that does not apply",
    ) -> None:
        """Show a table, and save it as LaTeX and as unrounded CSV. Only the CSV keeps X, X_low and X_high apart.

        :param name: The files' name, without a suffix.
        :param table: The rows, as the CSV has them.
        :param caption: What the numbers are, and of which data.
        :param shown: Another arrangement for the page and for LaTeX, with text in every cell, such as `wide` makes.
        :param blank: What an empty cell means. If there is one, it gets a dash and the caption explains it.
        """
        readable, caption = for_reading(table) if shown is None else shown, _in_one_line(caption)
        if (readable == "").any(axis=None):
            readable, caption = readable.mask(readable == "", BLANK), f"{caption} A dash marks {blank}."
        self._show_caption(caption)
        show_table(readable, index=False)
        if self.folder:
            cells = table.astype(object).where(table.notna(), "").to_numpy().tolist()
            write_table(self.folder / "tables" / f"{name}.csv", list(table.columns), cells)
        self._save_latex(f"tables/{name}", latex_table(readable, name, caption))

    def paragraph(self, name: str, text: str) -> None:
        """Show a paragraph, and save it as plain text and as LaTeX.

        :param name: The files' name, without a suffix.
        :param text: Plain text. Nothing in it is read as markup.
        """
        say(plain(text := _in_one_line(text)))
        self._save(f"{name}.txt", f"{filled(text)}\n")
        self._save_latex(name, with_needs([filled(latex(text))]))

    def section(self, name: str, paragraphs: Mapping[str, str]) -> None:
        """Show paragraphs and the works that they cite. Save them as text and LaTeX, and the works in `references.bib`.

        :param name: The files' name, without a suffix.
        :param paragraphs: Each one's heading and plain text, in which `blmlib.display.prose.cite` marks a citation.
        """
        texts = {heading: _in_one_line(text) for heading, text in paragraphs.items()}
        keys = self._bibliography.cited_in(" ".join(texts.values()))
        spelt_out = {heading: self._bibliography.spelt_out(text) for heading, text in texts.items()}
        if keys:
            spelt_out["References"] = " ".join(map(self._bibliography.reference, keys))
            self._cited.update(keys)
            self._save("references.bib", self._bibliography.bibtex(sorted(self._cited)))
        for heading, text in spelt_out.items():
            say(f"**{plain(heading)}.** {plain(text)}")
        self._save(f"{name}.txt", "\n".join(f"{filled(f'{title}. {text}')}\n" for title, text in spelt_out.items()))
        self._save_latex(name, latex_section(texts))

    def preview(self) -> None:
        """Save `preview.tex`, a document of all that was saved so far, and say where pdfLaTeX lacks a script."""
        floats = [name for name in self._sources if "/" in name]
        texts = [name for name in self._sources if name not in floats]
        self._save("preview.tex", latex_document(texts, floats, "references" if self._cited else None))
        if foreign := [f"{name}.tex" for name, source in self._sources.items() if OTHER_SCRIPT in source]:
            say(f"""**pdfLaTeX cannot print some characters of {plain(listed(foreign))},** and puts the name of their
            script or their code point in brackets. The files hold the text itself, which XeLaTeX and LuaLaTeX print
            if your document has a font for it.""")

    def _show_caption(self, caption: str) -> None:
        # On the page, one caption serves a figure and the table below it. In a paper each needs its own.
        if caption != self._last_caption:
            say(f"*{plain(caption)}*")
        self._last_caption = caption

    def _save_latex(self, name: str, source: str) -> None:
        if self.folder:
            self._sources[name] = source
            self._save(f"{name}.tex", source)

    def _save(self, name: str, text: str) -> None:
        if self.folder:
            write_file(self.folder / name, text.encode(errors="backslashreplace"))


def scored(name: str, found: Any) -> dict[str, float]:
    """Turn `score`, `low` and `high` into the columns NAME, NAME_low and NAME_high, which `Exhibits.table` joins."""
    return {name: found["score"], **{f"{name}_{end}": found.get(end, float("nan")) for end in ("low", "high")}}


def for_reading(table: pd.DataFrame) -> pd.DataFrame:
    """Every cell as text, with each score and its interval in one column."""
    joined = [name for name in table.columns if f"{name}_low" in table]
    readable = table.drop(columns=[f"{name}_{end}" for name in joined for end in ("low", "high")]).map(_as_text)
    for name in joined:
        parts = table[[name, f"{name}_low", f"{name}_high"]].set_axis(["score", "low", "high"], axis=1)
        readable[name] = parts.astype(float).apply(with_interval, axis=1)
    return readable


def wide(table: pd.DataFrame, rows: Sequence[str], across: str) -> pd.DataFrame:
    """`for_reading`, with a row for each value of the columns `rows` and a column for each value of `across`.

    Both keep their order. If several columns are left over, each value of `across` heads all of them.
    """
    readable = for_reading(table).set_index(list(rows))
    index = readable.index.unique()
    parts = {name: own.drop(columns=across).reindex(index) for name, own in readable.groupby(across, sort=False)}
    spread = pd.concat({"": index.to_frame(), **parts}, axis=1).fillna("").reset_index(drop=True)
    return spread if readable.shape[1] > 2 else spread.set_axis([*rows, *parts], axis=1)


def fit_titles(figure: Figure) -> None:
    """Break each title into lines that are no wider than its panel, so that none is cut off or runs into another."""
    figure.draw_without_rendering()  # only the layout tells how much room the labels leave
    for axes in figure.axes:
        title = axes.get_title().replace(r"\$", "$")
        width = max(map(len, title.splitlines()), default=0)
        while axes.title.get_window_extent().width > axes.bbox.width and (width := width - 1) >= _NARROWEST_TITLE:
            axes.title.set_text(as_text(textwrap.fill(title, width)))


def p_as_text(p_value: float) -> str:
    """A p-value as a paper gives it."""
    return "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def _in_one_line(text: str) -> str:
    return " ".join(text.split())


def _as_text(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.2f}" if abs(value) >= 0.01 or not value else f"{value:.1g}"
    return f"{value:,}" if isinstance(value, int) else str(value)
