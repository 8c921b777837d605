"""Text, tables and figures as LaTeX source that pdfLaTeX compiles, whatever a user's names and sentences hold."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

import pandas as pd

from blmlib.display.prose import CITATION

BLANK = "–"
MOST_ROWS = 40  # a float cannot break, and a page holds about this many
_COLUMN_CHARACTERS, _PAGE_CHARACTERS = 50, 100  # what fits in one of a paper's two columns, and across both
_HEADING_CHARACTERS, _CELL_CHARACTERS = 18, 50  # longer ones are broken into lines

_NO_LIGATURE = "\u200c"  # TeX would make a dash of two hyphens, and a quotation mark of two commas
_ESCAPES = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},  # at the start of a row, these would belong to the line break before it
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}", "–": "--", "−": "$-$"},
    **{"→": r"$\to$", "×": r"$\times$", "ᶜ": "$^c$", "ᶠ": "$^f$", _NO_LIGATURE: "{}"},
}
_SYMBOLS = {"Ω": r"$\Omega$", "λ": r"$\lambda$"}  # where they are not part of a Greek word
# What LaTeX reads as it is, in the font encoding T1: ASCII, Latin-1, most of Latin Extended-A, and some punctuation.
_KNOWN = {*map(chr, [*range(0x20, 0x7F), *range(0xA1, 0x17F)]), *"ȘșȚț‘’‚“”„‹›—…€"} - set("ĦħĸĿŀŉŦŧ")
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030c\u0323", "`'^~=u.\"vd", strict=True))
OTHER_SCRIPT = r"\otherscript"
_OTHER_SCRIPT_DEFINITION = r"""% pdfLaTeX prints only the name of another script.
% XeLaTeX and LuaLaTeX print the text, given a font that has it.
% To set such text in your own way, define \otherscript{text}{script} before this file.
\providecommand{\otherscript}[2]{\ifdefined\Umathcode#1\else{[#2]}\fi}"""
_SAME_SCRIPT = re.compile(r"(\\otherscript\{[^{}]*)\}(\{\w+\})([ ,]+)\\otherscript\{([^{}]*\})\2")
_NUMBER = re.compile(r"(?P<number>(?:< )?-?\d[\d,]*(?P<decimals>\.\d+)?(?:e-\d+)?)(?: (?P<interval>\(.*\)))?")


def latex(text: str) -> str:
    """Escape text so that LaTeX prints it as written. What pdfLaTeX has no letters for goes in `\\otherscript`."""
    text, parts = re.sub(r"\s", " ", unicodedata.normalize("NFC", text)), []
    text = re.sub(r"([-',])(?=\1)", rf"\1{_NO_LIGATURE}", text)
    for known, letters in groupby(text, lambda letter: _letter(letter) is not None):
        run = "".join(letters)
        parts.append("".join(str(_letter(each)) for each in run) if known else _SYMBOLS.get(run) or _other_script(run))
    # The words of a sentence in one script go together, so that pdfLaTeX names the script once.
    source, joined = "".join(parts), 1
    while joined:
        source, joined = re.subn(_SAME_SCRIPT, r"\1\3\4\2", source)
    source = re.sub(r"\$\\Omega\$ (max|rand|1\.0|x)\b", r"$\\Omega_{\\mathrm{\1}}$", source)
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", source)


def latex_section(paragraphs: Mapping[str, str]) -> str:
    """The source of paragraphs under their headings, with a `\\cite` for each citation."""
    lines = [r"\begingroup\sloppy"]
    for heading, text in paragraphs.items():
        pieces = CITATION.split(text)
        source = "".join(rf"\cite{{{piece}}}" if place % 2 else latex(piece) for place, piece in enumerate(pieces))
        source = re.sub(r"\b([\da-f]{32})([\da-f]{32})\b", r"\1\\allowbreak{}\2", source)  # wider than a column
        lines += ["", rf"\paragraph{{{latex(heading)}.}}", filled(source.replace(r" \cite{", r"~\cite{"))]
    return with_needs([*lines, r"\par\endgroup"])


def latex_table(table: pd.DataFrame, name: str, caption: str) -> str:
    """The source of a table of text cells, whose columns may have two levels of headings.

    Numbers are aligned at their decimal points, and intervals stand beside them, or below if there is no room.
    A wide table spans both columns of a paper, and a long one is continued in further tables.
    """
    columns = [_Column(table.iloc[:, place].tolist(), heading) for place, heading in enumerate(table.columns)]
    stacked = sum(column.characters(stacked=False) for column in columns) > _PAGE_CHARACTERS
    kind = "table*" if sum(column.characters(stacked) for column in columns) > _COLUMN_CHARACTERS else "table"
    rows = []
    for row in range(len(table)):
        rows.append([_row(cell for column in columns for cell in column.cells(row, stacked))])
        if stacked and any(below := [column.interval(row) for column in columns]):
            rows[-1] = [f"{rows[-1][0]}[-2pt]", f"{_row(below)}[2pt]"]
    lines, most = [], MOST_ROWS // 2 if stacked else MOST_ROWS
    for start in range(0, max(1, len(rows)), most):
        lines += [
            rf"\begin{{{kind}}}",
            r"\centering\small",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{' '.join(column.alignment(stacked) for column in columns)}}}",
            *(r"\toprule", *_headings(columns, stacked), r"\midrule"),
            *(line for row in rows[start : start + most] for line in row),
            *(r"\bottomrule", r"\end{tabular}}"),
            rf"\caption{{Table~\ref{{tab:{name}}}, continued.}}" if start else rf"\caption{{{latex(caption)}}}",
            rf"\label{{tab:{name}{f'-from-{start + 1}' if start else ''}}}",
            rf"\end{{{kind}}}",
        ]
    return with_needs(lines, "booktabs,graphicx")


def latex_figure(name: str, caption: str) -> str:
    """The source of a figure that spans the page, for a document beside the folder `figures`."""
    lines = [
        *(r"\begin{figure*}", r"\centering"),
        rf"\includegraphics[width=\linewidth,height=0.8\textheight,keepaspectratio]{{figures/{name}.pdf}}",
        *(rf"\caption{{{latex(caption)}}}", rf"\label{{fig:{name}}}", r"\end{figure*}"),
    ]
    return with_needs(lines, "graphicx")


def latex_document(texts: Sequence[str], floats: Sequence[str], bibliography: str | None) -> str:
    """A whole document that reads the named files. `bibliography` is the name of a .bib file without its suffix."""
    lines = [
        "% Run pdflatex, bibtex, and pdflatex twice more.",
        r"\documentclass{article}",
        r"\usepackage[T1]{fontenc}",
        r"\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}",
        r"\usepackage[margin=2.5cm]{geometry}",
        r"\usepackage{booktabs,graphicx}",
        r"\usepackage[round]{natbib}",
        r"\let\cite\citep % as in the ACL style",
        r"\begin{document}",
        *(rf"\input{{{name}}}" for name in texts),
        *([r"\bibliographystyle{plainnat}", rf"\bibliography{{{bibliography}}}"] if bibliography else []),
        r"\clearpage",
        *(rf"\input{{{name}}}" for name in floats),
        r"\end{document}",
    ]
    return "\n".join(lines) + "\n"


def with_needs(lines: Sequence[str], packages: str = "") -> str:
    """A file's content: the lines, after a comment on the packages and the definition of any macro that they need."""
    source = "\n".join(lines) + "\n"
    needs = [r"\usepackage[T1]{fontenc}", *([rf"\usepackage{{{packages}}}"] if packages else [])]
    definitions = f"{_OTHER_SCRIPT_DEFINITION}\n" if OTHER_SCRIPT in source else ""
    return f"% Needs {' and '.join(needs)}.\n{definitions}{source}"


def filled(text: str) -> str:
    """A paragraph in lines that an editor shows whole."""
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)


class _Column:
    """A column of text, or of numbers. A number may have an interval, which takes a column or a line of its own."""

    def __init__(self, texts: list[str], heading: str | tuple[str, str]) -> None:
        self.texts = texts
        self.group, self.heading = heading if isinstance(heading, tuple) else ("", heading)
        self.numbers = {row: found for row, text in enumerate(texts) if (found := _NUMBER.fullmatch(text))}
        self.is_numeric = all(row in self.numbers or text in ("", BLANK) for row, text in enumerate(texts))
        self.has_intervals = self.is_numeric and any(found["interval"] for found in self.numbers.values())
        self.decimals = max((found["decimals"] or "" for found in self.numbers.values()), key=len, default="")

    def span(self, stacked: bool) -> int:
        return 2 if self.has_intervals and not stacked else 1

    def alignment(self, stacked: bool) -> str:
        return r"r@{\,}l" if self.span(stacked) == 2 else "r" if self.is_numeric else "l"

    def characters(self, stacked: bool) -> int:
        """About how wide it is, with the space between columns."""
        texts = [text.partition(" ")[2] or text for text in self.texts] if stacked and self.is_numeric else self.texts
        longest = min(_CELL_CHARACTERS, max(map(len, texts), default=0))
        return 2 + max(longest, min(_HEADING_CHARACTERS, len(self.heading)))

    def cells(self, row: int, stacked: bool) -> list[str]:
        text = self.texts[row]
        if not self.is_numeric:
            # A name leaves more room for the numbers than a sentence does, and ends above its interval's line.
            box = r"[t]{0.55\textwidth}" if text.count(" ") > 3 else r"[b]{0.3\textwidth}"
            long = len(text) > _CELL_CHARACTERS
            return [rf"\parbox{box}{{\raggedright\strut {latex(text)}\strut}}" if long else latex(text)]
        if found := self.numbers.get(row):
            lacking = re.sub(r"\d", "0", self.decimals[len(found["decimals"] or "") :])
            text = latex(found["number"]) + (rf"\phantom{{{lacking}}}" if lacking else "")
        return [text if found else latex(text), self.interval(row)][: self.span(stacked)]

    def interval(self, row: int) -> str:
        found = self.numbers.get(row) if self.is_numeric else None
        return rf"{{\scriptsize {latex(found['interval'])}}}" if found and found["interval"] else ""


def _headings(columns: Sequence[_Column], stacked: bool) -> list[str]:
    def heading(text: str, span: int, side: str = "c") -> str:
        lines = [latex(line) for line in textwrap.wrap(text, _HEADING_CHARACTERS)]
        source = r"\\".join(lines)
        source = rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{source}\end{{tabular}}" if len(lines) > 1 else source
        return rf"\multicolumn{{{span}}}{{c}}{{{source}}}" if span > 1 else source

    above, rules, start = [], "", 1
    for group, members in groupby(columns, lambda column: column.group):
        span = sum(column.span(stacked) for column in members)
        above.append(heading(group, span))
        rules += rf"\cmidrule(lr){{{start}-{start + span - 1}}}" if group else ""
        start += span
    sides = ["c" if column.span(stacked) == 2 else column.alignment(stacked) for column in columns]
    own = _row(heading(each.heading, each.span(stacked), side) for each, side in zip(columns, sides, strict=True))
    return [_row(above), rules, own] if rules else [own]


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _letter(letter: str) -> str | None:
    """The source of one character, or None if pdfLaTeX cannot print it."""
    if letter in _ESCAPES or letter in _KNOWN:
        return _ESCAPES.get(letter, letter)
    if unicodedata.category(letter) in ("Cc", "Cs"):  # no TeX reads a control character
        return rf"\textbackslash{{}}x{ord(letter):02x}"
    source, *marks = list(unicodedata.normalize("NFD", letter))
    if not (marks and source.isascii() and source.isalpha() and set(marks) <= set(_ACCENTS)):
        return None
    for mark in sorted(marks, key=lambda mark: mark == "\u0323"):  # as in pinyin and Vietnamese; a dot below comes last
        source = rf"\{_ACCENTS[mark]}{{{source}}}"
    return source


def _other_script(text: str) -> str:
    """A word is named by its script. Symbols and phonetic letters are named by their code points."""
    script = unicodedata.name(text[0], "").partition(" ")[0].partition("-")[0]
    if not text[0].isalpha() or script in ("", "LATIN", "MODIFIER"):
        return rf"{OTHER_SCRIPT}{{{text}}}{{{' '.join(f'U+{ord(each):04X}' for each in text)}}}"
    return rf"{OTHER_SCRIPT}{{{text}}}{{{script if script == 'CJK' else script.title()}}}"
