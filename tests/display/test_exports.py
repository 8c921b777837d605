import csv
import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from typesetting import needs_latex, typeset

from blmlib.display import plots
from blmlib.display.exports import Exhibits, fit_titles, for_reading, latex, latex_table, scored, wide
from blmlib.display.prose import between, cite, listed, without_folders
from blmlib.errors import InputError
from blmlib.runner.notebooks import book_root

ROWS = [
    {"system": "=1+1", "pairs": 1200} | scored("F1", {"score": 0.123456789, "low": -0.02, "high": 0.3}) | {"p": 3e-5},
    {"system": "[a_b] 5%", "pairs": 7} | scored("F1", {"score": 0.9996}) | {"p": np.nan},
]


def test_a_score_is_joined_with_its_interval_and_never_rounded_to_perfect():
    assert for_reading(pd.DataFrame(ROWS)).to_numpy().tolist() == [
        ["=1+1", "1,200", "0.12 (-0.02 to 0.30)", "3e-05"],
        ["[a_b] 5%", "7", "0.9996", ""],
    ]


def test_the_csv_has_plain_unrounded_numbers_and_no_formula(tmp_path):
    Exhibits(tmp_path).table("scores", pd.DataFrame(ROWS), "50% & more.")
    header, first, second = csv.reader((tmp_path / "tables/scores.csv").read_text("utf-8-sig").splitlines())
    assert header == ["system", "pairs", "F1", "F1_low", "F1_high", "p"] and second[3:] == ["", "", ""]
    assert first == ["'=1+1", "1200", "0.123456789", "-0.02", "0.3", "3e-05"]
    written = (tmp_path / "tables/scores.tex").read_text()
    assert r"{[}a\_b{]} 5\% & 7 & 0.9996 &  & -- \\" in written
    assert r"\caption{50\% \& more. A dash marks a value that does not apply.}" in written


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\input{x} $a^2$", r"\textbackslash{}input\{x\} \$a\textasciicircum{}2\$"),
        ("Ω max, Pᶜ: 0.1–0.2", r"$\Omega_{\mathrm{max}}$, P$^c$: 0.1--0.2"),
        ("« e\u0301té » a--b", "« été » a-{}-b"),
        ("mǎ Việt", r"m\v{a} Vi\d{\^{e}}t"),
        ("Кот спит, да 猫_1", r"\otherscript{Кот спит, да}{Cyrillic} \otherscript{猫}{CJK}\_1"),
        ("λόγος λ=1 ʃ", r"\otherscript{λόγος}{Greek} $\lambda$=1 \otherscript{ʃ}{U+0283}"),
        ("shuffle-1 (-0.5)", "shuffle-1 ($-$0.5)"),
    ],
)
def test_text_stays_text_in_latex(text, expected):
    assert latex(text) == expected


def test_a_figure_is_a_vector_pdf_without_type_3_fonts(tmp_path, monkeypatch):
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", plt.close)
    plt.plot([0, 1])
    Exhibits(tmp_path).figure("line")
    content = (tmp_path / "figures/line.pdf").read_bytes()
    assert b"/FontFile2" in content and b"/Type3" not in content and b"/Subtype /Image" not in content


LONG = pd.DataFrame(
    {"encoder": encoder, "system": system, "n": 5} | scored("F1", {"score": score, "low": 0.1, "high": 0.9})
    for encoder, system, score in [("z", "b", 0.2), ("z", "a", 0.3), ("y", "a", 0.4)]
)


def test_a_wide_table_has_systems_by_encoders_in_their_order():
    found = wide(LONG.drop(columns="n"), ["system"], "encoder")
    assert list(found.columns) == ["system", "z", "y"]
    assert found.to_numpy().tolist() == [["b", "0.20 (0.10–0.90)", ""], ["a", "0.30 (0.10–0.90)", "0.40 (0.10–0.90)"]]
    source = latex_table(wide(LONG, ["system"], "encoder"), "t", "")
    assert r" & \multicolumn{3}{c}{z} & \multicolumn{3}{c}{y} \\" in source
    assert r"\cmidrule(lr){2-4}\cmidrule(lr){5-7}" in source


def test_numbers_are_aligned_at_their_decimal_points():
    source = latex_table(pd.DataFrame({"name": ["7", "b", "c"], "value": ["12", "-0.25", "0.999"]}), "t", "")
    assert r"\begin{tabular}{l r}" in source
    assert re.findall(r"& (.*\d.*) \\\\", source) == [r"12\phantom{.000}", r"$-$0.25\phantom{0}", "0.999"]


def test_a_long_table_is_continued_and_loses_no_row():
    source = latex_table(pd.DataFrame({"name": [f"row{number}" for number in range(90)]}), "t", "")
    assert source.count(r"\begin{table}") == 3 and len(set(re.findall(r"row\d+", source))) == 90


def test_a_section_cites_and_its_bibliography_holds_only_what_it_cites(tmp_path):
    exhibits = Exhibits(tmp_path, book_root() / "book/references.bib")
    exhibits.section("methods", {"Task": f"As before {cite('sinha2021', 'nastase2023')}, in \\cite{{merlo2023}}.csv"})
    assert r"before~\cite{sinha2021,nastase2023}, in \textbackslash{}cite" in (tmp_path / "methods.tex").read_text()
    assert "before (Sinha et al. 2021; Nastase and Merlo 2023)" in (tmp_path / "methods.txt").read_text()
    entries = (tmp_path / "references.bib").read_text()
    assert re.findall(r"@\w+\{(\w+)", entries) == ["nastase2023", "sinha2021"] and "2021a" not in entries
    with pytest.raises(InputError, match="no entry for nobody1999"):
        exhibits.section("methods", {"Task": cite("nobody1999")})


def test_counts_lists_and_names_in_prose():
    assert [between(counts, "run") for counts in ([1, 1], [1, 3])] == ["1 run", "1 to 3 runs"]
    assert [listed(items) for items in ("", "aa", "ab", "abc")] == ["", "a", "a and b", "a, b and c"]
    assert listed("abc", "or") == "a, b or c"
    assert without_folders(["/ann/x/t.csv", "/bob/x/t.csv", "/ann/x/t.csv"]) == [
        *("ann/x/t.csv", "bob/x/t.csv", "ann/x/t.csv")
    ]
    assert without_folders(["/ann/t.csv", "/ann/t.csv"]) == ["t.csv", "t.csv"]


def test_no_title_is_wider_than_its_panel():
    plt.switch_backend("agg")
    title = "a-very-long-name-of-a-model-that-costs-$5-or-$6-and-has-no-space"
    panels = plots.panels([title, title], 2)
    fit_titles(plt.gcf())
    for axes in panels:
        assert axes.title.get_window_extent().width <= axes.bbox.width
        assert axes.get_title().replace("\n", "") == plots.as_text(title)
    plt.close()


@needs_latex
@pytest.mark.slow
def test_any_character_compiles_in_a_cell_a_heading_a_caption_and_prose(tmp_path):
    letters = "".join(map(chr, [*range(0x250), *range(0x1E00, 0x1F00), *range(0x2000, 0x2070)])) + "猫😀نهर्"
    pieces = [letters[start : start + 8] for start in range(0, len(letters), 8)]
    exhibits, odd = Exhibits(tmp_path), "[é] R&D 5% a_b Кот"
    exhibits.table("odd", pd.DataFrame({odd: pieces, "n": 1}), odd)
    exhibits.paragraph("odd", " ".join(pieces))
    exhibits.preview()
    typeset(tmp_path)
