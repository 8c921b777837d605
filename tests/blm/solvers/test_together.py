"""Seeds that are trained together, and a control that is shared, give what each run gives alone."""

import copy
from pathlib import Path

import pandas as pd
import pytest
import torch

import blmlib
from blmlib.benchmarks.bench_training import Runs
from blmlib.blm import experiment
from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run
from blmlib.blm.solvers import fourier_plans, together
from blmlib.blm.solvers.latents import LatentSpec
from blmlib.blm.solvers.solving import loss_of
from blmlib.blm.solvers.systems import ArrayLayout, EncoderDecoder
from blmlib.models import training
from blmlib.models.randomness import drawing_from, stream
from blmlib.models.training import TrainingDiverged


@pytest.fixture
def threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


@pytest.mark.parametrize(("count", "batch"), [(1, 3), (2, 2 * fourier_plans.PROBLEMS_A_TILE + 1), (7, 130)])
def test_the_fast_form_is_right_in_any_lanes_and_tiles(count, batch, threads):
    threads(count)
    fast = EncoderDecoder(4, ArrayLayout.for_width(120), LatentSpec.parse("3x3+9")).double().eval()
    plain, context = copy.deepcopy(fast), torch.randn(batch, 4, 120, dtype=torch.float64)
    plain.fast = False
    outputs = [model(context) for model in (fast, plain)]
    fast(context + 1)  # a later pass must not disturb what an earlier one saved
    for output in outputs:
        (output.vector.square().sum() + output.code.discrete_kl.sum()).backward()
    torch.testing.assert_close(*([each.grad for each in model.parameters()] for model in (fast, plain)))


@pytest.mark.parametrize("recipe", ["matched", "released"])
def test_seeds_side_by_side_give_exactly_the_records_of_lone_runs(recipe, small_run, threads, tmp_path):
    values = small_run | {"system": "5", "recipe": recipe, "epochs": 9, "patience": 2, "batch_size": 20}
    threads(2)
    cell = blmlib.solve(**values, seed=[0, 1, 2])
    assert torch.get_num_threads() == 2 and not list((tmp_path / "runs/.checkpoints").glob("[!.]*"))
    threads(1)
    for record in cell.records:
        [alone] = blmlib.solve(**values | {"runs": tmp_path / "alone"}, seed=record.summary["config"]["seed"]).records
        assert record.summary["history"] == alone.summary["history"]
        assert (record.summary["device"]["seeds_together"], alone.summary["device"].get("seeds_together")) == (3, None)
        torch.testing.assert_close(record.weights, alone.weights, rtol=0, atol=0)


@pytest.mark.parametrize("system", ["1x2+5", "4", "2x3"])
def test_a_stack_has_each_solvers_loss_and_gradients(system, small_run):
    changes = {"system": system, "standardise": True, "shuffle_dimensions": True, "context_rows": "2,5,6,7"}
    runs = [Run(TrainConfig.check(small_run | changes | {"seed": seed})) for seed in range(3)]
    problems, items = runs[0].embedded(runs[0].data.train), torch.arange(15).view(3, 5)
    with drawing_from([stream(seed) for seed in range(3)]):
        stacked = together.stacked_terms([run.solver for run in runs], runs[0].objective, problems[items.flatten()])
    for seed, run in enumerate(runs):
        with drawing_from([stream(seed)]):
            alone = loss_of(run.solver, run.objective, problems[items[seed]])
        torch.testing.assert_close({name: term[seed] for name, term in stacked.items()}, alone)
        weights = list(run.solver.parameters())
        gradients = (
            torch.autograd.grad(loss, weights, retain_graph=True) for loss in (stacked["loss"].sum(), alone["loss"])
        )
        torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_seeds_that_are_interrupted_end_as_undisturbed_ones(small_run, threads, tmp_path, monkeypatch):
    threads(2)
    values = small_run | {"epochs": 4, "seed": [0, 1, 2]}
    calm, epochs, end_epoch = blmlib.solve(**values | {"runs": tmp_path / "calm"}), [], training.Training.end_epoch

    def count_and_stop_once(self, shared_by=1):
        if isinstance(self.model.system, EncoderDecoder):
            epochs.append(self.epoch)
            if len(epochs) == 8:
                raise KeyboardInterrupt
        end_epoch(self, shared_by)

    monkeypatch.setattr(training, "CHECKPOINT_EVERY_SECONDS", 0)
    monkeypatch.setattr(training.Training, "end_epoch", count_and_stop_once)
    with pytest.raises(KeyboardInterrupt):
        blmlib.solve(**values)
    pd.testing.assert_frame_equal(blmlib.solve(**values).predictions, calm.predictions, check_exact=True)
    assert len(epochs) == 3 * 4 + 1


def test_a_seed_that_diverges_does_not_take_the_others_with_it(small_run, monkeypatch):
    build = experiment.build_solver

    def build_one_broken(config, *arguments):
        solver = build(config, *arguments)
        if config.seed == 1:
            next(solver.parameters()).data.fill_(torch.nan)
        return solver

    monkeypatch.setattr(experiment, "build_solver", build_one_broken)
    with pytest.raises(TrainingDiverged):
        blmlib.solve(**small_run, seed=[0, 1])
    assert list(blmlib.load_runs(small_run["runs"])["seed"]) == [0]


def test_the_benchmarks_cell_trains_what_its_plain_runs_train():
    runs = Runs(48, 1, torch.device("cpu"))
    together_losses, plain_losses = (
        [fit.history[0]["loss"] for fit in fits] for fits in (runs.together(), runs.in_turn(False))
    )
    assert together_losses == pytest.approx(plain_losses, rel=1e-4) and len(set(plain_losses)) == 5


def controls_in(folder):
    return len(list(Path(folder, ".controls").glob("[!.]*")))


def test_a_control_is_trained_once_for_all_systems_and_is_the_same_as_ones_own(small_run, tmp_path, monkeypatch):
    alone = Run(TrainConfig.check(small_run | {"system": "ffnn", "runs": str(tmp_path / "alone")})).control
    Run(TrainConfig.check(small_run)).train()
    trained, begin_epoch = set(), training.Training.begin_epoch
    monkeypatch.setattr(
        training.Training, "begin_epoch", lambda self, n: (trained.add(self.schedule.title), begin_epoch(self, n))
    )
    shared = Run(TrainConfig.check(small_run | {"system": "ffnn", "recipe": "paper", "standardise": True})).control
    assert trained == {"Training"} and controls_in(small_run["runs"]) == 1
    assert all(torch.equal(shared[name].cosines, alone[name].cosines) for name in alone)


def test_whatever_changes_the_control_gives_it_a_file_of_its_own(small_run):
    changes = [{}, {"seed": 1}, {"lr": 0.01}, {"epochs": 1}, {"patience": 1}, {"batch_size": 7}, {"layer": 1}]
    changes += [{"pooling": "last"}, {"fold": 1}, {"limit": 30}, {"data_seed": 1}, {"system": "matcher"}]
    for number, change in enumerate(changes, 1):
        Run(TrainConfig.check(small_run | change)).train()
        assert controls_in(small_run["runs"]) == number, change


def test_the_kl_surcharge_fades_and_is_the_same_alone_and_in_company(small_run, threads, tmp_path):
    schedule = TrainConfig(kl_fade=2).schedule
    assert [schedule.surcharge(epoch) for epoch in (1, 2, 3)] == pytest.approx([1, 0.1, 0])
    values = small_run | {"recipe": "released", "standardise": True, "warmup": 0.2, "batch_size": 10}
    threads(1)
    company = blmlib.solve(**values, kl_fade=2, seed=[0, 1]).records[0].history
    alone, plain = (blmlib.solve(**values | {"runs": tmp_path / "alone"}, kl_fade=n).records[0].history for n in (2, 0))
    pd.testing.assert_frame_equal(company, alone)
    assert alone["kl"].iloc[-1] < plain["kl"].iloc[-1] / 2
