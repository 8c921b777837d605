import csv

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from blmlib.display.exports import Exhibits, for_reading, latex, scored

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
    Exhibits(tmp_path).table("scores", pd.DataFrame(ROWS), "50% & more")
    header, first, second = csv.reader((tmp_path / "tables/scores.csv").read_text("utf-8-sig").splitlines())
    assert header == ["system", "pairs", "F1", "F1_low", "F1_high", "p"] and second[3:] == ["", "", ""]
    assert first == ["'=1+1", "1200", "0.123456789", "-0.02", "0.3", "3e-05"]
    written = (tmp_path / "tables/scores.tex").read_text()
    assert r"{[}a\_b{]} 5\% & 7 & 0.9996 &  \\" in written and r"\caption{50\% \& more}" in written


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\input{x} $a^2$", r"\textbackslash{}input\{x\} \$a\textasciicircum{}2\$"),
        ("Ω max, Pᶜ: 0.1–0.2", r"$\Omega$ max, P$^c$: 0.1--0.2"),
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
