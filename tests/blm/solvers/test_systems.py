import math

import pytest
import torch
from torch import distributions

from blmlib.blm.solvers import latents
from blmlib.blm.solvers.latents import Code, LatentSpec
from blmlib.blm.solvers.recipes import RECIPES, TIE, choose, loss_terms
from blmlib.blm.solvers.systems import ArrayLayout, EncoderDecoder, FeedForward, NoContext, Prediction, Solver
from blmlib.errors import InputError


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize(
    ("text", "parts"), [(5, (0, 0, 5)), ("1x2", (1, 2, 0)), ("2x10+15", (2, 10, 15)), ("1x25", (1, 25, 0))]
)
def test_the_papers_notation(text, parts):
    assert LatentSpec.parse(text) == LatentSpec(*parts) and str(LatentSpec.parse(text)) == str(text)


@pytest.mark.parametrize("text", ["", "0", "1x1", "1x2+", "+5", "5+1x2", "x2", "1x2+0", "5.0", "99999"])
def test_what_is_no_latent(text):
    with pytest.raises(InputError):
        LatentSpec.parse(text)


def test_kl_terms_equal_torch_distributions():
    mean, log_variance, logits = torch.randn(6, 5), torch.randn(6, 5), 3 * torch.randn(6, 2, 3)
    code = LatentSpec(2, 3, 5).draw(torch.cat([logits.flatten(1), mean, log_variance], 1), 0.5, noise=True)
    normal = distributions.Normal(mean, (log_variance / 2).exp()), distributions.Normal(0.0, 1.0)
    categorical = distributions.Categorical(logits=logits), distributions.Categorical(logits=torch.zeros(3))
    torch.testing.assert_close(code.continuous_kl, distributions.kl_divergence(*normal))
    torch.testing.assert_close(code.discrete_kl, distributions.kl_divergence(*categorical))


def test_samples_follow_their_distributions():
    z = latents.gaussian_sample(torch.full((50_000, 1), 2.0), torch.full((50_000, 1), math.log(0.25)))
    assert (z.mean().item(), z.std().item()) == pytest.approx((2, 0.5), abs=0.01)
    probabilities = torch.tensor([0.6, 0.3, 0.1])
    ours = latents.gumbel_softmax_sample(probabilities.log().expand(50_000, 1, 3) + 7, 0.5)[:, 0]
    theirs = distributions.RelaxedOneHotCategorical(torch.tensor(0.5), probabilities).sample((50_000,))
    torch.testing.assert_close(ours.argmax(1).bincount() / 50_000, probabilities, atol=0.01, rtol=0)
    torch.testing.assert_close(ours.std(0), theirs.std(0), atol=0.01, rtol=0)


def test_without_noise_the_code_is_the_argmax_and_the_mean():
    code = LatentSpec.parse("1x2+2").draw(torch.tensor([[0.1, 0.2, 3.0, -4.0, 9.0, 9.0]]), 0.5, noise=False)
    assert code.values.tolist() == [[0, 1, 3, -4]]


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        # Dot products are 1.2 (correct), 2.0 and -2.0: margins 1.8 and 0. Cosines are 0.6, 1 and -1: 1.4 and 0.
        ("matched", 1.8 / 2 + 5 / 768 * (0.25 + 3.0)),
        ("released", 1.8 / 2 + 2 / 768 * 3.0),
        ("paper", 1.4 + 0.25 + 3.0),
    ],
)
def test_the_loss_of_a_case_worked_by_hand(recipe, expected):
    code = Code(torch.zeros(1, 4), discrete_kl=torch.tensor([[0.25]]), continuous_kl=torch.tensor([[1.0, 2.0]]))
    candidates = torch.tensor([[[1.0, 0.0], [0.6, 0.8], [-1.0, 0.0], [50.0, 0.0]]])
    offered, correct = torch.tensor([[True, True, True, False]]), torch.tensor([1])
    weight = RECIPES[recipe].weight_for(LatentSpec.parse("1x2+2"))
    terms = loss_terms(
        RECIPES[recipe], weight, Prediction(torch.tensor([[2.0, 0.0]]), code), candidates, correct, offered
    )
    assert terms["loss"].item() == pytest.approx(expected) and terms["kl"].item() == 3.25


def test_only_the_released_recipe_keeps_noise_and_only_for_a_continuous_latent():
    noisy = {
        (n, text)
        for n, r in RECIPES.items()
        for text in ("7", "1x2", "1x2+5")
        if r.noise_at_test(LatentSpec.parse(text))
    }
    assert noisy == {("released", "7")}


def test_a_tie_at_the_top_chooses_nothing():
    cosines = [[0.9, 0.9, 0.1], [0.0, 0.0, 0.0], [0.2, 0.2, 0.5], [0.9999999, 0.99999991, -math.inf], [math.nan, 0, 0]]
    assert choose(torch.tensor(cosines, dtype=torch.float64)).tolist() == [TIE, TIE, 2, 1, TIE]


@pytest.mark.parametrize(
    ("width", "layout"),
    [(768, ((32, 24), (15, 15))), (384, ((24, 16), (11, 10))), (1024, ((32, 32), (15, 20))), (13, ((13, 1), (6, 1)))],
)
def test_the_rule_for_shape_and_kernel(width, layout):
    assert ArrayLayout.for_width(width) == layout


def test_the_papers_architectures():
    model = EncoderDecoder(7, ArrayLayout.for_width(768), LatentSpec.parse("1x2+5"))
    weights = [tuple(value.shape) for name, value in model.named_parameters() if name.endswith("weight")]
    assert weights == [(32, 1, 3, 15, 15), (12, 32 * 5 * 18 * 10), (32 * 18 * 10, 7), (32, 1, 1, 15, 15)]
    baseline = FeedForward(7, 768)
    assert [tuple(layer.weight.shape) for layer in baseline.layers[::2]] == [(1536, 5376), (1536, 1536), (768, 1536)]
    assert baseline(torch.randn(2, 7, 768)).vector.min() == 0


def test_no_context_ignores_the_context():
    model = NoContext(8)
    assert torch.equal(model(torch.randn(3, 7, 8)).vector, model(torch.randn(3, 7, 8)).vector)


def test_a_solver_picks_rows_and_standardises_by_what_it_was_given():
    solver = Solver(torch.nn.Identity(), [2], standardise_by=torch.tensor([[0.0, 5.0], [4.0, 5.0]]))
    context, candidates = solver(torch.tensor([[[9.0, 9.0], [9.0, 9.0], [6.0, 5.0]]]), torch.tensor([[[0.0, 6.0]]]))
    assert context.tolist() == [[[2, 0]]] and candidates.tolist() == [[[-1, 1]]]


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.float64, 1e-10)])
@pytest.mark.parametrize(
    ("rows", "width", "kernel", "latent", "batch"),
    [
        (7, 768, None, "1x2+5", 6),
        (7, 384, None, "7", 5),
        (5, 1024, None, "2x2", 1),
        (1, 768, None, "5", 3),
        (2, 35, None, "5", 4),
        (12, 13, None, "5", 2),
        (4, 48, (8, 6), "5", 3),
        (3, 48, (1, 1), "5", 3),
    ],
)
def test_the_fast_form_has_the_plain_forms_outputs_and_gradients(rows, width, kernel, latent, batch, dtype, tolerance):
    model = EncoderDecoder(rows, ArrayLayout.for_width(width, kernel=kernel), LatentSpec.parse(latent)).to(dtype)
    context, target = torch.randn(batch, rows, width, dtype=dtype) + 0.5, torch.randn(batch, width, dtype=dtype)
    results = []
    for model.fast in (False, True):
        torch.manual_seed(1)
        vector, code = model(context)
        loss = (vector * target).sum() + code.continuous_kl.sum() + code.discrete_kl.sum()
        results.append([vector, code.values, *torch.autograd.grad(loss, model.parameters())])
    assert not torch.equal(results[0][0], results[1][0]), "both runs took the same route"
    for plain, fast in zip(*results, strict=True):
        assert (plain - fast).norm() <= tolerance * plain.norm()


def test_a_gradient_for_the_context_is_not_lost():
    context = torch.randn(2, 7, 48, requires_grad=True)
    EncoderDecoder(7, ArrayLayout.for_width(48), LatentSpec.parse(5))(context).vector.sum().backward()
    assert context.grad.abs().min() > 0


@pytest.mark.parametrize(("channels", "dtype"), [(8, torch.float32), (32, torch.bfloat16)])
def test_what_the_plans_cannot_take_gets_the_plain_form(channels, dtype, monkeypatch):
    monkeypatch.setattr("blmlib.blm.solvers.systems.CHANNELS", channels)
    model = EncoderDecoder(7, ArrayLayout.for_width(48), LatentSpec.parse(5)).to(dtype).eval()
    context = torch.randn(3, 7, 48, dtype=dtype)
    fast, model.fast = model(context).vector, False
    torch.testing.assert_close(fast, model(context).vector)
