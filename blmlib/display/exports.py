"""Show a figure, a table or a paragraph, and also save it in the form that a paper needs."""

import io
import os
import re
import textwrap
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd

from blmlib.data.storage import write_file
from blmlib.data.tables import write_table
from blmlib.display.pages import plain, say, show_table
from blmlib.display.plots import with_interval

_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},  # at the start of a row, these would belong to the line break before it
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "–": "--", "→": r"$\to$", "×": r"$\times$", "\n": " "},
    **{"Ω": r"$\Omega$", "λ": r"$\lambda$", "ᶜ": "$^c$", "ᶠ": "$^f$"},
}


class Exhibits:
    """Shows figures, tables and paragraphs. Given a `folder`, it also saves each one there under its name."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = Path(folder).expanduser() if folder else None

    def figure(self, name: str) -> None:
        """Show the current figure, and save it as a vector PDF."""
        if self.folder:
            content = io.BytesIO()
            with plt.rc_context({"pdf.fonttype": 42}):  # publishers refuse the default, Type 3
                plt.savefig(content, format="pdf", metadata={"CreationDate": None})
            write_file(self.folder / "figures" / f"{name}.pdf", content.getvalue())
        plt.show()

    def table(self, name: str, table: pd.DataFrame, caption: str) -> None:
        """Show a table, and save it as LaTeX and as unrounded CSV. Only the CSV keeps X, X_low and X_high apart."""
        readable = for_reading(table)
        say(f"*{plain(caption)}*")
        show_table(readable, index=False)
        if self.folder:
            cells = table.astype(object).where(table.notna(), "").to_numpy().tolist()
            write_table(self.folder / "tables" / f"{name}.csv", list(table.columns), cells)
            write_file(self.folder / "tables" / f"{name}.tex", latex_table(readable, name, caption).encode())

    def paragraph(self, name: str, text: str) -> None:
        """Show a paragraph, and save it as plain text and as LaTeX."""
        text = " ".join(text.split())
        say(plain(text))
        if self.folder:
            for suffix, content in (("txt", text), ("tex", latex(text))):
                lines = textwrap.fill(content, 100, break_long_words=False, break_on_hyphens=False)
                write_file(self.folder / f"{name}.{suffix}", f"{lines}\n".encode())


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


def latex(text: str) -> str:
    """Escape text so that LaTeX prints it as written."""
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", "".join(_LATEX.get(letter, letter) for letter in text))


def latex_table(table: pd.DataFrame, name: str, caption: str) -> str:
    """The LaTeX source of a table of text cells. The table shrinks to the line's width if it is too wide."""
    header, *rows = (" & ".join(map(latex, row)) + r" \\" for row in [list(table.columns), *table.to_numpy()])
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}.",
        r"\begin{table}",
        r"\centering",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{'l' * table.shape[1]}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}}",
        rf"\caption{{{latex(caption)}}}",
        rf"\label{{tab:{name}}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _as_text(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.2f}" if abs(value) >= 0.01 or not value else f"{value:.1g}"
    return f"{value:,}" if isinstance(value, int) else str(value)
