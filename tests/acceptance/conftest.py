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
        flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=path, args=flags).new_context()


@pytest.fixture
def tab(browser):
    """A page that reaches only loopback. `tab.faults` lists what it wanted from elsewhere, and what was not found."""
    page, here = browser.new_page(), ("http://127.0.0.1:", "blob:", "data:")
    page.faults = []
    page.on("request", lambda ask: ask.url.startswith(here) or page.faults.append(f"asked for {ask.url}"))
    page.on("response", lambda answer: answer.status >= 400 and page.faults.append(f"{answer.status} {answer.url}"))
    yield page
    page.close()
