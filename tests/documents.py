"""The commands that the README, the manual and the chapters show."""

import os
import re
import signal
import subprocess
from contextlib import contextmanager, suppress

from support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("book/*.md")), *sorted(ROOT.glob("notebooks/*.py"))]


def blocks(page, language="sh"):
    text = page.read_text("utf-8")
    if page.suffix == ".py":
        text = re.sub(r"(?m)^# ?", "", text)
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


@contextmanager
def in_background(script, **options):
    """A shell script, of which nothing is left running afterwards."""
    with subprocess.Popen(["bash", "-exc", script], start_new_session=True, text=True, **options) as shell:
        try:
            yield shell
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)


def run_script(script, folder, environment):
    """All that it printed. It must succeed."""
    log = folder.parent / f"{folder.name}.log"
    with (
        log.open("w") as stream,
        in_background(script, cwd=folder, env=environment, stdout=stream, stderr=stream) as sh,
    ):
        assert sh.wait(timeout=1200) == 0, log.read_text()[-3000:]
    return log.read_text()
