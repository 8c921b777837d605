"""The book that make book built, in Chromium."""

import http.server
import re
import threading
from functools import cache, partial
from urllib.parse import unquote, urldefrag, urlparse

import pytest
from playwright.sync_api import expect
from support import ROOT

pytestmark = pytest.mark.xdist_group("browser")

BOOK = ROOT / "_build/html"
PAGES = re.findall(r"(?:root|file): (\S+)", (ROOT / "_toc.yml").read_text("utf-8"))
NOISE = r"Traceback|Warning:|it/s\]|\d+%\||/(tmp|home|root|work|Users)/|site-packages|<Axes|<Figure|\bnan\b|\{cite"
PROSE = """article => {
    const copy = article.cloneNode(true);
    copy.querySelectorAll("pre, code, .sig, mjx-container, .blm-table").forEach(each => each.remove());
    return copy.textContent;
}"""
CUT_OFF = """[...document.querySelectorAll("article :is(pre, div.math mjx-math, table.table:has(td code))")]
    .filter(each => each.checkVisibility())
    .filter(each => each.scrollWidth > each.clientWidth + 1 || each.getBoundingClientRect().right > innerWidth)
    .map(each => each.parentElement.textContent.slice(0, 80))"""


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site():
    """Under a path, as on GitHub Pages."""
    assert (BOOK / "index.html").is_file(), "run: make book"
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=BOOK.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{BOOK.name}"
        server.shutdown()


@cache
def anchors(file):
    return {"", *re.findall(r'\bid="([^"]+)"', file.read_text("utf-8"))} if file.suffix == ".html" else {""}


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole_and_needs_no_other_host(name, site, tab):
    tab.goto(f"{site}/{name}.html")
    article = tab.locator("article.bd-article")
    expect(article.locator(".math:not(:has(mjx-container))")).to_have_count(0, timeout=60_000)
    assert not article.locator("mjx-merror, .stderr, .traceback").count()
    assert not re.findall(r"\$[^$]+\$|\\\(|\*\*|\]\(", article.evaluate(PROSE)), "maths or Markdown is left as source"
    assert not re.search(NOISE, " ".join(article.locator(".cell_output, p").all_text_contents()))
    assert tab.evaluate("[...document.images].filter(each => !each.naturalWidth).map(each => each.src)") == []
    if name.startswith("notebooks/"):
        assert article.locator(".cell_output").count(), "the chapter was not executed"
    for link in set(tab.evaluate("[...document.links].map(each => each.href)")):
        if link.startswith("http://127.0.0.1:"):
            address, anchor = urldefrag(link)
            file = BOOK.parent / unquote(urlparse(address).path[1:])
            assert file.is_file() and unquote(anchor) in anchors(file), link
    tab.set_viewport_size({"width": 390, "height": 800})
    tab.wait_for_function("document.documentElement.scrollWidth <= innerWidth", timeout=5000)
    assert tab.evaluate(CUT_OFF) == [], "a phone shows only a part of these"
    assert tab.faults == []


def test_maths_is_drawn(site, tab):
    tab.goto(f"{site}/notebooks/continuous.html")
    formula = tab.locator("div.math mjx-container mjx-math").first
    expect(formula).to_be_visible(timeout=60_000)
    assert formula.bounding_box()["width"] > 50


def test_the_first_page_opens_and_search_finds_a_term(site, tab):
    tab.goto(f"{site}/index.html")
    expect(tab.locator("article h1")).to_contain_text("What do sentence encoders know")
    tab.locator("button.search-button-field:visible").first.click()
    tab.locator("input[type=search]:visible").first.fill("Gumbel")
    tab.keyboard.press("Enter")
    tab.locator("#search-results").get_by_role("link", name="A discrete latent").first.click(timeout=60_000)
    expect(tab.locator("article h1")).to_contain_text("A discrete latent")
    assert tab.faults == []
