"""What a notebook shows besides figures: computed prose, tables and the library's own source."""

import html
import inspect
import re
import textwrap
from collections.abc import Callable
from typing import Any

import pandas as pd
from IPython.display import HTML, Markdown, display


def say(text: str) -> None:
    """Show Markdown prose. Put a user's text through `plain` first."""
    if words := text.split():  # a page would show empty Markdown as the name of its class
        display(Markdown(" ".join(words)))


def conclude(text: str, *supports: object) -> None:
    """Say a conclusion that was written for the book's own results. The build fails if a support no longer holds."""
    if not supports or not all(supports):
        failed = [number for number, holds in enumerate(supports, 1) if not holds]
        raise AssertionError(f"The results no longer support this (conditions {failed}): {' '.join(text.split())}")
    say(text)


def heading(text: str) -> None:
    """A heading that depends on the results. It is HTML, since the book takes no Markdown headings from outputs."""
    display(HTML(f"<h2>{html.escape(text)}</h2>"))


def plain(text: object) -> str:
    """Escape text so that Markdown shows it as written."""
    return re.sub(r"[!-/:-@\[-`{-~]", lambda mark: f"&#{ord(mark[0])};", str(text))


def show_source(*functions: Callable[..., Any]) -> None:
    """Show code from the library itself, so that the page cannot drift from what runs."""
    code = "\n\n".join(textwrap.dedent(inspect.getsource(function)) for function in functions)
    display(Markdown(f"```python\n{code}```"))


def show_table(table: pd.DataFrame, digits: int = 2, index: bool = True, folded: str = "") -> None:
    """Show every row and every cell whole, as text. With `folded`, the table opens at a click on those words."""
    number = f"{{:z.{digits}f}}".format
    with pd.option_context("display.max_colwidth", None):
        markup = table.to_html(border=0, index=index, justify="left", na_rep="", float_format=number)
    markup = re.sub(r"(?<=\d )(\([-\d.,– to]+\))(?=</td>)", r'<span class="blm-interval">\1</span>', markup)
    # A narrow screen would otherwise squeeze a sentence to one word a line.
    markup = re.sub(r"<td>(?=[^<]{30,}</td>)", '<td class="blm-sentence">', markup)
    if folded:
        markup = f"<details><summary>{html.escape(folded)}</summary>{markup}</details>"
    pinned = " blm-pinned" if index and table.index.nlevels == 1 else ""  # a row's one heading stays in view
    # These classes keep MathJax from reading a dollar sign in a sentence.
    display(HTML(f'<div class="blm-table{pinned} tex2jax_ignore mathjax_ignore">{markup}</div>'))


def show_text(text: str) -> None:
    """Show text, such as a prompt, with its line breaks. Nothing in it is read as markup."""
    style = "white-space: pre-wrap; overflow-wrap: anywhere"
    display(HTML(f'<pre class="tex2jax_ignore mathjax_ignore" style="{style}">{html.escape(text)}</pre>'))
