"""One notebook, as `blmlib run` executes it and tells its result."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from blmlib.data.storage import require_writable, write_file
from blmlib.errors import BlmlibError, InputError
from blmlib.experiments import runs
from blmlib.experiments.parameters import Experiment
from blmlib.experiments.storable import usable_path
from blmlib.runner.notebooks import Notebook
from blmlib.runner.report import as_html


def run_notebook(name: str, values: Mapping[str, Any], out: Path | None = None) -> Iterator[str]:
    """Check and execute a notebook, and give the lines that say what came of it. `out` is an .ipynb or an .html."""
    out = usable_path(out) if out else None
    if out and (out.suffix not in (".ipynb", ".html") or out.is_dir()):
        raise InputError(f"{out}: --out needs the name of a file that ends in .ipynb or .html.")
    page, out = (out, None) if out and out.suffix == ".html" else (None, out)
    source = Notebook.find(name)
    config, record = source.check(values), None
    if isinstance(config, Experiment):
        usable_path(Path(config.runs))
        identity = config.identity()
        record, out = config.record_folder(identity), out or config.notebook_file(identity)
    was_recorded = record and runs.has_record(record)
    if page:
        require_writable(page.parent)
    source.run(values, out := out or Path("runs/notebooks") / f"{source.path.stem}.ipynb")
    yield f"Notebook: {out}"
    if page:
        write_file(page, as_html(out, source.path.stem, printed=True).encode(errors="replace"))
        yield f"Page:     {page}"
    if record:
        if not runs.has_record(record):
            raise BlmlibError(f"The notebook wrote no record at {record}. Did its data or model change? (see {out})")
        yield f"Record:   {record}{' (from an earlier run, and kept)' if was_recorded else ''}"
        for test, metrics in runs.read_record(record).summary["metrics"].items():
            yield f"\n{test}:"
            yield from metric_lines(metrics)


def metric_lines(metrics: Mapping[str, Any]) -> list[str]:
    """A line for each metric that has a value, with its interval if `NAME_low` and `NAME_high` give one."""
    known = {name: value for name, value in metrics.items() if value is not None}
    with_interval = [name for name in known if {f"{name}_low", f"{name}_high"} <= set(known)]
    texts = {name: _as_text(value) for name, value in known.items()}
    for name in with_interval:
        texts[name] += f"  ({texts.pop(f'{name}_low')} to {texts.pop(f'{name}_high')})"
    width = max(map(len, texts), default=0)
    return [f"  {name:{width}}  {text}" for name, text in texts.items()]


def _as_text(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
