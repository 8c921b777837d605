import os
import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(autouse=True)
def own_cache():
    """These tests are a user's commands, and share the cache that make book has filled."""


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.fail("Install Chromium, or give its path as CHROMIUM.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.fixture
def tab(browser):
    """A page that reaches only loopback. `tab.faults` lists what it wanted from elsewhere, and what was not found."""
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.faults = []

    def refuse(route):
        page.faults.append(f"asked for {route.request.url}")
        route.abort()

    page.route(lambda url: not url.startswith("http://127.0.0.1:"), refuse)
    page.on("response", lambda answer: answer.status >= 400 and page.faults.append(f"{answer.status} {answer.url}"))
    yield page
    page.close()
