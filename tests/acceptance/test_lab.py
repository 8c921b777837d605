"""The explorer's controls, in the JupyterLab that make lab starts."""

import json
import os
import secrets
import shlex
import sys
import time

import pytest
from documents import in_background
from playwright.sync_api import expect
from support import ROOT

from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run

pytestmark = pytest.mark.xdist_group("browser")
expect.set_options(timeout=120_000)


@pytest.fixture
def lab(small_run, bert, tmp_path, monkeypatch):
    """The address of a copy of the explorer that is set to a small run."""
    monkeypatch.setenv("BLMLIB_CACHE", str(tmp_path / "cache"))
    (run := Run(TrainConfig.check(small_run))).record()
    text = (ROOT / "notebooks/explorer.ipynb").read_text("utf-8")
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "notebooks/explorer.ipynb").write_text(
        text.replace("record = None", f"record = '{run.folder}'").replace("encoder = None", f"encoder = '{bert}'"),
        "utf-8",
    )
    token = secrets.token_hex()
    flags = "--no-browser --allow-root --ip 127.0.0.1 --expose-app-in-browser --LabApp.extension_manager=readonly"
    flags += " --LabApp.news_url=None --LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"
    make = ["make", "-f", ROOT / "Makefile", "lab", f"VENV={sys.prefix}", "-o", f"{sys.prefix}/.ready"]
    folders = {f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    environment = os.environ | folders | {"JUPYTER_TOKEN": token}
    with in_background(shlex.join([*map(str, make), f"LAB_FLAGS={flags}"]), cwd=tmp_path, env=environment) as server:
        while not (started := list(tmp_path.glob("RUNTIME/jpserver-*-open.html"))):
            assert server.poll() is None
            time.sleep(0.5)
        port = json.loads(started[0].with_name(started[0].name.replace("-open.html", ".json")).read_text())["port"]
        yield f"http://127.0.0.1:{port}/lab/tree/explorer.ipynb?token={token}"


def test_the_explorers_controls_change_its_output(lab, tab):
    tab.set_viewport_size({"width": 1400, "height": 5000})
    tab.goto(lab)
    kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
    tab.wait_for_function(f"{kernel}?.status === 'idle'", timeout=120_000)
    tab.evaluate("jupyterapp.commands.execute('notebook:run-all-cells').then(() => null)")
    result = tab.locator(".widget-html-content table")
    expect(result).to_contain_text("Correct")

    def settled():
        before = None
        while (text := result.inner_text(timeout=120_000)) != before:
            before = text
            tab.wait_for_timeout(700)
            tab.wait_for_function(f"{kernel}?.status === 'idle'", timeout=120_000)
        return text

    def changed_by(action):
        """Each action may be repeated, in case the page moved under the click."""
        before = settled()
        for _ in range(20):
            action()
            if settled() != before:
                return before
        pytest.fail("the output did not change")

    def solve_our_own():
        tab.get_by_label("candidates").fill("Le chat dort.\nLes <b>chats</b> dort.")
        tab.get_by_role("button", name="Solve").click()

    slider = tab.locator(".widget-hslider", has_text="z1").locator(".slider")
    changed_by(lambda: slider.click(position={"x": 3, "y": 2}))
    mask = tab.locator(".widget-checkbox").get_by_role("checkbox", name="mask").first
    unmasked = changed_by(mask.check)
    changed_by(mask.uncheck)
    assert settled() == unmasked
    changed_by(lambda: tab.locator(".widget-dropdown select").select_option(index=5))
    changed_by(solve_our_own)
    assert "Les <b>chats</b> dort." in settled()
    assert not [fault for fault in tab.faults if fault.startswith("asked for")]
