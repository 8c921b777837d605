"""Choose the device on which tensors are computed, and the quickest matrix product on it."""

from functools import partial

import torch
from torch import Tensor, nn

from blmlib.errors import InputError

# PyTorch's x86 builds multiply with MKL, which leaves AVX-512 unused on AMD processors. oneDNN, in the same
# builds, uses it; on Intel's it is the slower of the two. The choice depends on the processor and not on a timing,
# so that a rerun rounds the same way.
ONEDNN_PRODUCTS = (
    torch.backends.mkldnn.is_available()
    and torch.backends.cpu.get_cpu_capability() == "AVX512"
    and "AMD" in getattr(torch.cpu, "get_capabilities", dict[str, str])().get("cpu_name", "")
    and hasattr(torch.ops.mkldnn, "_linear_pointwise")
)


def pick_device(name: str = "auto") -> torch.device:
    """The device of that name, which must exist. `auto` is CUDA if there is one, else MPS, else the CPU."""
    cuda, mps = torch.cuda.is_available(), torch.backends.mps.is_available()
    if name == "auto":
        return torch.device("cuda" if cuda else "mps" if mps else "cpu")
    present = [kind for kind, available in {"cpu": True, "mps": mps, "cuda": cuda}.items() if available]
    present += [f"cuda:{n}" for n in range(torch.cuda.device_count())]
    if name not in present:
        raise InputError(f"Parameter device: there is no {name!r} here. Choose from: auto, {', '.join(present)}.")
    return torch.device(name)


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`torch.nn.functional.linear` without gradients: (..., in) and (out, in) give (..., out)."""
    if ONEDNN_PRODUCTS and inputs.is_cpu and inputs.dtype == torch.float32:
        return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return torch.nn.functional.linear(inputs, weight, bias)


def quicken(model: nn.Module) -> nn.Module:
    """Make a frozen model's linear layers use `linear`. Move the model to its device first."""
    for module in model.modules():
        if type(module) is nn.Linear:
            module.forward = partial(linear, weight=module.weight, bias=module.bias)  # type: ignore[method-assign]
    return model
