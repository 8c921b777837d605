"""A user's own systems. The manual's example, in a notebook, a sweep and a report, is in make accept."""

import importlib
import sys
from pathlib import Path

import pytest
from support import report
from torch import nn

from blmlib import BlmSolver, InputError, System, load_results, register_system, solve
from blmlib.blm import report as matrices
from blmlib.blm.analysis.study import Study
from blmlib.blm.building import load_solver
from blmlib.blm.solvers import registry

SOURCE = """
from torch import nn
import blmlib

class Network(nn.Linear):
    def forward(self, context):
        return super().forward(context[:, -1])

class LastRow(blmlib.System):
    control, standardises, batch_size = "mine:Blind", True, 7

    def network(self, rows, width):
        return Network(width, width)

    def loss(self, prediction, candidates, batch):
        return {"loss": super().loss(prediction, candidates, batch)["loss"], "size": prediction.vector.norm()}

class Blind(LastRow):
    control = None

    def network(self, rows, width):
        return nn.Sequential(nn.Threshold(1e9, 0), Network(width, width))

class Means(nn.Linear):
    def forward(self, context, candidates):
        return super().forward(context.means().mean(1)), candidates.means()

class OnTokens(blmlib.System):
    reads = "tokens"

    def build(self, context_length, rows, training_vectors):
        return Means(training_vectors.shape[1], training_vectors.shape[1])
"""


@pytest.fixture(autouse=True)
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(registry, "_registered", {})
    Path("mine.py").write_text(SOURCE)
    yield
    sys.modules.pop("mine", None)


def test_a_class_gets_its_own_loss_and_settings_and_its_weights_load_again(small_run):
    cell = solve(**small_run, system="mine:LastRow")
    [record] = cell.records
    assert {"loss", "size"} <= set(record.history) and record.summary["model"]["parameters"] == 48 * 49
    assert (cell.config["standardise"], record.summary["system"]["batch_size"]) == (True, 7)
    assert load_solver(record.folder, small_run["encoder"]).solver.system.weight.equal(record.weights["system.weight"])


def test_a_report_compares_it_with_its_own_control_and_imports_nothing(small_run, monkeypatch):
    systems = matrices.sweep_for("x", [small_run["encoder"]], ["mine:LastRow", "mine:OnTokens"])["grid"]
    assert [(each["system"], each["pooling"]) for each in systems] == [
        (["mine:LastRow", "mine:Blind"], "cls"),
        (["mine:OnTokens"], "tokens"),
    ]
    own, blind = (solve(**small_run, system=f"mine:{name}") for name in ("LastRow", "Blind"))
    solve(**small_run | {"pooling": "tokens"}, system="mine:OnTokens")
    Path("mine.py").write_text("raise SystemExit('a record must run no code')")
    del sys.modules["mine"]
    text = report("blm_report", small_run["runs"], monkeypatch)
    assert f"<td>mine:LastRow</td>\n      <td>mine:Blind</td>\n      <td>{own.minus(blind).value:.2f} " in text
    assert own.summary["system"]["code"] in text and "of 2 cases" in text and len(load_results(small_run["runs"])) == 3
    assert "reads 2 runs" in report("performance", small_run["runs"], monkeypatch)
    with pytest.raises(InputError, match="Import its module first"):
        load_solver(own.records[0].folder)


def test_an_edit_makes_a_new_run_and_another_cell_but_only_once_it_is_loaded(small_run):
    before = solve(**small_run, system="mine:LastRow")
    Path("mine.py").write_text(SOURCE.replace("[:, -1]", "[:, 0]"))
    assert solve(**small_run, system="mine:LastRow").records == before.records
    importlib.reload(sys.modules["mine"])
    solve(**small_run, system="mine:LastRow", seed=1)
    assert solve(**small_run, system="mine:LastRow").records != before.records
    cells = Study(small_run["runs"]).cells
    assert sorted(len(cell.records) for cell in cells) == [1, 2] and all(", code " in cell.name for cell in cells)


def system_of(network, **members):
    return type("Mine", (System,), {"network": lambda self, rows, width: network(rows, width), **members})


def linear(rows, width):
    return nn.Sequential(nn.Flatten(), nn.Linear(rows * width, width))


def test_a_registered_name_works_in_solve_and_in_the_estimator(small_run):
    register_system("linear", system_of(linear))
    assert solve(**small_run, system="Linear").config["system"] == "linear"
    assert isinstance(
        BlmSolver("linear", 1, epochs=1).fit([[[1.0], [1], [0]]] * 4, [0] * 4).solver_.system, nn.Sequential
    )


def test_variants_that_share_their_source_and_their_name_are_different_runs(small_run):
    def variant(size, weight):
        class Variant(System):
            sizes = (size,)

            def network(self, rows, width):
                return nn.Sequential(nn.Flatten(), nn.Linear(rows * width, *self.sizes), nn.Linear(*self.sizes, width))

            def loss(self, *batch):
                return weight * super().loss(*batch)["loss"]

        return Variant

    variants = [variant(1, 1.0), variant(2, 1.0), variant(2, 0.5), variant(1, 1.0)]
    summaries = [solve(**small_run, system=each).summary for each in variants]
    variants[0].sizes = (3,)
    summaries.append(solve(**small_run, system=variants[0]).summary)
    assert [each["model"]["parameters"] for each in summaries] == [385 * size + 48 for size in (1, 2, 2, 1, 3)]
    assert len(load_results(small_run["runs"])) == 4 and summaries[0] == summaries[3]


def test_a_network_that_is_edited_after_its_import_is_not_recorded_as_the_new_one(small_run):
    network, _, systems = SOURCE.partition("class LastRow")
    Path("network.py").write_text(network)
    Path("mine.py").write_text(f"from network import *\nclass LastRow{systems}")
    registry.find_system("mine:LastRow")
    Path("network.py").write_text(network.replace("[:, -1]", "[:, 0]"))
    before = solve(**small_run, system="mine:LastRow")
    del sys.modules["network"], sys.modules["mine"]
    assert solve(**small_run, system="mine:LastRow").records != before.records
    del sys.modules["network"]


@pytest.mark.parametrize(
    ("system", "message"),
    [
        (system_of(lambda rows, width: nn.Linear(width, width)), r"must give a tensor \(4, 48\), not \(4, 7, 48\)"),
        (system_of(lambda rows, width: nn.GRU(width, width)), "not tuple"),
        (system_of(lambda rows, width: nn.Sequential(nn.Flatten(), nn.Linear(rows * width, 1))), r"not \(4, 1\)"),
        (system_of(linear, loss=lambda self, prediction, *_: prediction.vector), "one number for the batch"),
        (system_of(linear, loss=lambda self, prediction, *_: prediction.vector.sum().detach()), "no weights"),
        (type("Mine", (System,), {}), r"needs a method network"),
        (system_of(linear, reads="tokens"), "pooling=tokens"),
        (system_of(linear, reads="either"), "method build"),
        (system_of(linear, reads="words"), "must be vectors, tokens or either"),
        (nn.Linear, "not a subclass of blmlib.System"),
    ],
)
def test_a_faulty_system_is_named_before_anything_is_embedded(system, message, small_run, tmp_path):
    with pytest.raises(InputError, match=message):
        register_system("mine", system)
        solve(**small_run, system="mine")
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gone:LastRow", "No module named 'gone'"),
        ("mine:Lastrow", "no attribute 'Lastrow'"),
        (":", "cannot be imported"),
    ],
)
def test_a_class_that_is_not_there_is_named(name, message, small_run):
    with pytest.raises(InputError, match=f"Parameter system: .*{message}"):
        solve(**small_run, system=name)


@pytest.mark.parametrize("name", ["matcher", "chance", "7", "a:b", "My solver"])
def test_a_name_that_means_something_else_cannot_be_registered(name):
    with pytest.raises(InputError, match=name):
        register_system(name, system_of(linear))
