# ---
# jupyter:
#   blmlib:
#     config: toy_experiment.Toy
# ---

# %% tags=["parameters"]
number = 0
scale = 1.0
data = None  # a file that is part of the identity
runs = "runs"

# %%
from toy_experiment import Toy  # noqa: E402

Toy.from_notebook(globals()).work()
