"""Compile a report's exports as an author would."""

import re
import shutil
import subprocess

import pytest

needs_latex = pytest.mark.skipif(
    not all(map(shutil.which, ("pdflatex", "bibtex"))),
    reason="pdflatex and bibtex are not installed (on Debian, texlive-latex-recommended has all that is needed)",
)


def typeset(folder):
    """Compile `preview.tex` with no error, lost letter, undefined reference or overlong float. Gives the cited keys."""

    def run(*command):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=240)
        assert done.returncode == 0, done.stdout[-2000:]
        return done.stdout

    pdflatex, cited = ("pdflatex", "-interaction=nonstopmode", "-halt-on-error", "preview"), set()
    run(*pdflatex)
    if (folder / "references.bib").is_file():
        assert "Warning" not in run("bibtex", "preview")
        cited = set(re.findall(r"(?s)\\bibitem\[.*?\]\{(\w+)\}", (folder / "preview.bbl").read_text("utf-8")))
        assert cited == set(re.findall(r"@\w+\{(\w+),", (folder / "references.bib").read_text("utf-8")))
        run(*pdflatex)
    run(*pdflatex)
    log = (folder / "preview.log").read_text("utf-8", errors="replace")
    assert not re.findall(r".*(?:undefined|Missing character|Float too large|multiply defined).*", log)
    assert (folder / "preview.pdf").stat().st_size
    return cited
