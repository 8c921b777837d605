# %% tags=["parameters"]
runs = None
only = None
export = None
data = None

# %%
from pathlib import Path  # noqa: E402

from blmlib.experiments.runs import records_of  # noqa: E402

if Path("edit").exists():
    Path(data).write_text(Path("edit").read_text())
Path(export, "methods.txt").write_text(f"{len(records_of(runs, 'toy', only))} runs on {Path(data).read_text()}")
