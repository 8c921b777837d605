import pytest
import torch

from blmlib.blm.building import load_solver
from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run
from blmlib.blm.solvers.batches import Batch
from blmlib.blm.solvers.matcher import SHARPNESS, THRESHOLD, Matcher, MatcherObjective
from blmlib.blm.solvers.solving import solve
from blmlib.blm.solvers.systems import Prediction
from blmlib.errors import InputError
from blmlib.experiments.runs import read_record
from blmlib.models.tokens import Tokens


def sentences(*shape):
    lengths = torch.randint(1, 5, shape)
    return Tokens(torch.randn(int(lengths.sum()), 6), lengths)


def matcher(rows, mean=0.0, scale=1.0):
    torch.manual_seed(0)
    model = Matcher(3, rows, torch.full((6,), mean), torch.full((6,), scale))
    model.row_steps.data.fill_(0.1)
    return model


def test_a_candidates_code_depends_on_no_other_sentence():
    model, table = matcher([0, 1, 2]), sentences(9)
    _, few = model(table[torch.tensor([[0, 1, 2]])], table[torch.tensor([[3, 4]])])
    _, other = model(table[torch.tensor([[5, 6, 7]])], table[torch.tensor([[8, 0, 3]])])
    torch.testing.assert_close(few[0, 0], other[0, 2])


@pytest.mark.parametrize("rows", [[], [1], [0, 1, 2]])
def test_only_the_visible_rows_reach_the_prediction(rows):
    model, table = matcher(rows), sentences(4)
    contexts = torch.tensor([[0, 1, 2], [3, 1, 2], [0, 3, 2], [0, 1, 3]])
    first, *changed = model(table[contexts], table[contexts])[0].vector
    assert [row for row, vector in enumerate(changed) if not torch.allclose(vector, first, atol=1e-6)] == rows


def test_standardising_the_weights_is_standardising_the_tokens():
    tokens = sentences(4)
    standardised = Tokens((tokens.vectors - 2) / 3, tokens.lengths)
    torch.testing.assert_close(matcher([], 2.0, 3.0).read(tokens), matcher([]).read(standardised))


def test_the_loss_by_hand_ignores_a_candidate_that_is_not_offered():
    candidates = torch.tensor([[[0.0, 1], [2, 0], [1, 0]]])
    batch = Batch(None, None, torch.tensor([1]), torch.tensor([[True, True, False]]))
    terms = MatcherObjective(2.0).terms(Prediction(torch.tensor([[1.0, 0]])), candidates, batch)
    ranking, *alone = torch.nn.functional.softplus(-SHARPNESS * torch.tensor([1, THRESHOLD, 1 - THRESHOLD]))
    assert terms["loss"].item() == pytest.approx((ranking + 2 * sum(alone)).item(), rel=1e-3)


@pytest.mark.parametrize("pooling", ["tokens", "mean"])
def test_a_run_is_recorded_and_its_weights_give_its_answers_again(pooling, small_run, bert):
    (run := Run(TrainConfig.check(small_run | {"system": "matcher", "pooling": pooling}))).record()
    record, [problems] = read_record(run.folder), run.data.tests.values()
    again = solve(load_solver(run.folder, bert).solver, run.objective, run.embedded(problems))
    assert again.cosines.tolist() == [list(row) for row in record.predictions["cosines"]]
    if pooling == "tokens":
        sums = record.table("attention").groupby("sentence").sum(numeric_only=True)
        assert sums.to_numpy() == pytest.approx(1, abs=1e-5)


def test_the_papers_systems_refuse_tokens(small_run):
    with pytest.raises(InputError, match="only the matcher"):
        TrainConfig.check(small_run | {"pooling": "tokens"})
