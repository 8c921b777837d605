import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from blmlib.models import products
from blmlib.models.products import WIDTH, Plan

SIZES = st.integers(1, 14)


@pytest.fixture
def threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


@given(SIZES, SIZES, SIZES, st.integers(1, 3), st.sampled_from(["none", "plus", "relu", "mask"]), st.booleans())
def test_a_product_equals_pytorchs_and_writes_nowhere_else(stack, rows, inner, vectors, ending, exact):
    dtype, columns = torch.float64 if exact else torch.float32, vectors * WIDTH
    shapes = {"out": (stack, rows + 2, columns + 2), "left": (inner, rows), "right": (stack, inner, columns)}
    shapes["other"] = (rows, columns)
    plan, tensors = Plan(dtype), {name: torch.randn(shape, dtype=dtype) for name, shape in shapes.items()}
    out, left, right, other = (plan.array(name, *shape) for name, shape in shapes.items())
    plan.begin_task()
    options = {"none": {}, "plus": {"plus": other}, "relu": {"relu": True}, "mask": {"where_positive": other}}
    plan.multiply(out[:, 1:-1, 1:-1], left.T, right, **options[ending])
    product, other, expected = tensors["left"].T @ tensors["right"], tensors["other"], tensors["out"].clone()
    results = {"none": product, "plus": product + other, "relu": product.relu(), "mask": product * (other > 0)}
    expected[:, 1:-1, 1:-1] = results[ending]
    torch.testing.assert_close(plan.run(**tensors)["out"], expected)


@pytest.mark.parametrize("borrowed", [True, False])
@pytest.mark.parametrize("count", [1, 3])
def test_every_task_is_done_once_on_any_threads(count, borrowed, threads, monkeypatch):
    if not borrowed:  # as on macOS and Windows
        monkeypatch.setattr(products, "_ON_TORCH_THREADS", None)
    threads(count)
    plan = Plan(torch.float32)
    sums, ones = plan.array("sums", 50, 1, WIDTH), plan.array("ones", 1, WIDTH)
    for each in sums:
        plan.begin_task()
        plan.multiply(each, ones[:, :1], ones, plus=each)
    assert (plan.run(sums=torch.zeros(sums.shape), ones=torch.ones(ones.shape))["sums"] == 1).all()


def test_nan_passes_a_relu_so_that_a_diverged_training_is_noticed():
    plan = Plan(torch.float32)
    plan.begin_task()
    plan.multiply(plan.array("out", 1, WIDTH), plan.array("left", 1, 1), plan.array("right", 1, WIDTH), relu=True)
    assert plan.run(left=torch.full((1, 1), torch.nan), right=torch.ones(1, WIDTH))["out"].isnan().all()


def test_what_would_reach_outside_a_tensor_is_refused():
    plan = Plan(torch.float32)
    out, square = plan.array("out", WIDTH, WIDTH), plan.array("square", WIDTH, WIDTH)
    plan.begin_task()
    for operands, cause in [
        ((out, square, square.T), "contiguous"),
        ((out[:, :8], square, square[:, :8]), "multiple of 16"),
        ((out, square[:, :8], square), "broadcast"),
        ((out, np.ones((WIDTH, WIDTH), np.float32), square), "no view"),
    ]:
        with pytest.raises(ValueError, match=cause):
            plan.multiply(*operands)
    for wrong in (torch.ones(WIDTH, 8), torch.ones(WIDTH, WIDTH).half(), torch.ones(WIDTH, WIDTH, device="meta")):
        with pytest.raises(ValueError, match="square must be"):
            plan.run(square=wrong)
