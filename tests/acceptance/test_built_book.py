"""The book that make book built, in Chromium."""

import http.server
import re
import threading
from functools import cache, partial
from urllib.parse import unquote, urldefrag, urlparse

import nbformat
import pytest
from playwright.sync_api import expect
from support import ROOT, run_cells

from blmlib.runner.notebooks import Notebook

pytestmark = pytest.mark.xdist_group("browser")

BOOK = ROOT / "_build/html"
PAGES = re.findall(r"(?:root|file): (\S+)", (ROOT / "_toc.yml").read_text("utf-8"))
NOISE = r"Traceback|Warning:|it/s\]|\d+%\||/(tmp|home|root|work|Users)/|site-packages|<Axes|<Figure|\bnan\b|\{cite"
PROSE = """article => {
    const copy = article.cloneNode(true);
    copy.querySelectorAll("pre, code, script, .sig, mjx-container, .blm-table").forEach(each => each.remove());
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
    alts = article.locator("img").evaluate_all("images => images.map(each => each.alt)")
    assert all(" " in alt for alt in alts), "an image has no alt text in words"
    assert article.locator(".blm-figure").count() <= 6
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


@pytest.mark.parametrize(
    ("term", "title"),
    [("Gumbel", "Can a latent hold a choice"), *((term, "Your own spreadsheet") for term in ("spreadsheet", "Excel"))],
)
def test_the_first_page_opens_and_search_finds_a_term(term, title, site, tab):
    tab.goto(f"{site}/index.html")
    expect(tab.locator("article h1")).to_contain_text("What do sentence encoders know")
    tab.locator("button.search-button-field:visible").first.click()
    tab.locator("input[type=search]:visible").first.fill(term)
    tab.keyboard.press("Enter")
    tab.locator("#search-results li:nth-child(-n+3)").get_by_role("link", name=title).first.click(timeout=60_000)
    expect(tab.locator("article h1")).to_contain_text(title)
    assert tab.faults == []


def test_the_first_pages_puzzle_answers_a_click(site, tab):
    tab.goto(f"{site}/notebooks/index.html")
    expect(tab.get_by_text("Yes.", exact=True)).to_be_hidden()
    tab.get_by_text("The cats under the carts of the farmer are hungry.").click()
    expect(tab.get_by_text("Yes.", exact=True)).to_be_visible()


def test_panels_stack_on_a_phone_and_a_click_enlarges_one(site, tab):
    tab.goto(f"{site}/notebooks/real_data.html")
    first, second = tab.locator(".blm-figure img").all()[:2]
    assert first.bounding_box()["y"] == second.bounding_box()["y"]
    tab.set_viewport_size({"width": 390, "height": 800})
    tab.wait_for_function("document.documentElement.scrollWidth <= innerWidth")
    assert first.bounding_box()["y"] < second.bounding_box()["y"] and first.bounding_box()["width"] > 300
    first.click()
    assert tab.locator("dialog.blm-enlarged img").bounding_box()["width"] > 1.5 * first.bounding_box()["width"]
    tab.keyboard.press("Escape")
    expect(tab.locator("dialog.blm-enlarged")).to_be_hidden()


def test_a_long_table_keeps_its_headings_in_view(site, tab):
    tab.set_viewport_size({"width": 390, "height": 500})
    tab.goto(f"{site}/notebooks/nli_results.html")
    tab.get_by_text("Our figures beside the published ones", exact=True).click()
    frame = tab.locator(".blm-table", has_text="Our figures beside the published ones")
    assert frame.evaluate("each => (each.scrollTop = 400, each.scrollTop)") == 400
    assert frame.locator("thead").bounding_box()["y"] == pytest.approx(frame.bounding_box()["y"], abs=2)


def test_the_books_explorer_starts_as_the_library_ranked_and_follows_a_dial(site, tab):
    tab.goto(f"{site}/notebooks/explorer.html")
    explorer = tab.locator(".blm-explorer")
    in_library = tab.locator(".blm-table", has_text="The ranking").locator("td:first-child").all_text_contents()
    assert explorer.locator("td:last-child").all_text_contents() == in_library
    before = explorer.locator("tbody").inner_text()
    explorer.get_by_label("z1", exact=True).fill("3.5")
    assert explorer.locator("tbody").inner_text() != before and tab.faults == []


def test_a_downloaded_chapter_says_how_to_install_and_runs(quiet_figures, tmp_path, monkeypatch):
    downloads = sorted((BOOK / "_sources/notebooks").glob("*.ipynb"))
    assert len(downloads) == sum(name.startswith("notebooks/") for name in PAGES)
    for path in downloads:
        cells = nbformat.read(path, 4).cells
        assert "pip install" in cells[0].source and not any("{cite" in cell.source for cell in cells)
    monkeypatch.chdir(tmp_path)
    chapter = Notebook.find(BOOK / "_sources/notebooks/matrices.ipynb")
    assert "Merlo (2023), who" in chapter.content.cells[1].source
    run_cells(chapter, {})
