import html

import pandas as pd
from markdown_it import MarkdownIt

from blmlib.display import pages
from blmlib.display.pages import say

NASTY = "<script>alert(1)</script> **bold** [a](b) $x$ `c` {cite}`d`"


def test_a_users_text_stays_text_in_prose():
    rendered = MarkdownIt().renderInline(pages.plain(NASTY))
    assert "<" not in rendered and html.unescape(rendered) == NASTY


def test_a_users_text_stays_text_in_a_table(monkeypatch):
    shown = []
    monkeypatch.setattr(pages, "display", shown.append)
    pages.show_table(pd.DataFrame({NASTY: [NASTY * 3]}, index=[NASTY]), folded=NASTY)
    assert "<script>" not in shown[0].data and shown[0].data.count("&lt;script&gt;") == 6


def test_only_a_sentence_gets_a_wide_column(monkeypatch):
    shown = []
    monkeypatch.setattr(pages, "display", shown.append)
    pages.show_table(pd.DataFrame([["The baker opened her shop before sunrise.", "neutral", "0.81 (0.74–0.86)"]]))
    assert shown[0].data.count("blm-sentence") == 1 and 'blm-sentence">The baker' in shown[0].data


def test_empty_prose_shows_nothing(monkeypatch):
    shown = []
    monkeypatch.setattr("blmlib.display.pages.display", lambda output: shown.append(output.data))
    for text in (" ", "A\n b"):
        say(text)
    assert shown == ["A b"]
