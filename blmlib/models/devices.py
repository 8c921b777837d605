"""Choose the device on which tensors are computed, the quickest matrix product on it, and how it rounds."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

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


@contextmanager
def full_precision() -> Iterator[None]:
    """Set aside the caller's autocast, TF32 and default dtype, on which nothing that is cached may depend."""
    with ExitStack() as restore:
        for kind in ("cpu", "cuda", "mps"):
            if torch.amp.is_autocast_available(kind) and torch.is_autocast_enabled(kind):
                restore.enter_context(torch.autocast(kind, enabled=False))
        restore.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        backends: Any = torch.backends
        if hasattr(backends, "fp32_precision"):  # from torch 2.9, each kind of operation has a setting
            cudnn, onednn = backends.cudnn, backends.mkldnn
            operations = (backends.cuda.matmul, cudnn.conv, cudnn.rnn, onednn.matmul, onednn.conv, onednn.rnn)
            settings: list[tuple[Any, str, Any]] = [(each, "fp32_precision", "ieee") for each in operations]
        else:
            settings = [(backends.cudnn, "allow_tf32", False)]
        for owner, name, _ in settings:
            restore.callback(setattr, owner, name, getattr(owner, name))
        with suppress(RuntimeError):  # torch refuses to tell once the newer settings have been used
            restore.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
            torch.set_float32_matmul_precision("highest")
        for owner, name, exact in settings:
            setattr(owner, name, exact)
        yield


def deconvolve(layer: nn.ConvTranspose3d, maps: Tensor) -> Tensor:
    """A layer of depth 1 on (batch, channels, 1, height, width). Before torch 2.8, MPS has only the 2D form."""
    if maps.is_mps:
        return nn.functional.conv_transpose2d(maps[:, :, 0], layer.weight[:, :, 0], layer.bias)[:, :, None]
    return layer(maps)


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
