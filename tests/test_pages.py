import html

import pandas as pd
from markdown_it import MarkdownIt

from blmlib import pages

NASTY = "<script>alert(1)</script> **bold** [a](b) $x$ `c` {cite}`d`"


def test_a_users_text_stays_text_in_prose():
    rendered = MarkdownIt().renderInline(pages.plain(NASTY))
    assert "<" not in rendered and html.unescape(rendered) == NASTY


def test_a_users_text_stays_text_in_a_table(monkeypatch):
    shown = []
    monkeypatch.setattr(pages, "display", shown.append)
    pages.show_table(pd.DataFrame({NASTY: [NASTY * 3]}, index=[NASTY]), folded=NASTY)
    assert "<script>" not in shown[0].data and shown[0].data.count("&lt;script&gt;") == 6
