"""Choose the device on which tensors are computed, the quickest matrix product on it, and how it rounds."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils import deterministic

from blmlib.errors import InputError

_PROCESSOR: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
_CPU_HAS_BFLOAT16 = (
    any(_PROCESSOR.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    if _PROCESSOR
    else torch.cpu._is_avx512_bf16_supported()  # an older PyTorch
)
# PyTorch's x86 builds multiply with MKL, which leaves AVX-512 unused on AMD processors. oneDNN, in the same
# builds, uses it; on Intel's it is the slower of the two. The choice depends on the processor and not on a timing,
# so that a rerun rounds the same way.
ONEDNN_PRODUCTS = (
    torch.backends.mkldnn.is_available()
    and torch.backends.cpu.get_cpu_capability() == "AVX512"
    and "AMD" in _PROCESSOR.get("cpu_name", "")
    and hasattr(torch.ops.mkldnn, "_linear_pointwise")
)


def pick_device(name: str = "auto") -> torch.device:
    """The device of that name, which must exist. `auto` is CUDA if there is one, else MPS, else the CPU."""
    if name == "cpu":  # whatever state the GPU's driver is in
        return torch.device(name)
    cuda, mps = torch.cuda.is_available(), torch.backends.mps.is_available()
    if name == "auto":
        return torch.device("cuda" if cuda else "mps" if mps else "cpu")
    present = [kind for kind, available in {"cpu": True, "mps": mps, "cuda": cuda}.items() if available]
    present += [f"cuda:{n}" for n in range(torch.cuda.device_count() if cuda else 0)]  # one may be counted and unusable
    if name not in present:
        raise InputError(f"Parameter device: there is no {name!r} here. Choose from: auto, {', '.join(present)}.")
    return torch.device(name)


@contextmanager
def full_precision() -> Iterator[None]:
    """Set aside the caller's autocast, TF32 and default dtype, on which nothing that is cached may depend."""
    with ExitStack() as restore, _without_tf32():
        for kind in ("cpu", "cuda", "mps"):
            if torch.amp.is_autocast_available(kind) and torch.is_autocast_enabled(kind):
                restore.enter_context(torch.autocast(kind, enabled=False))
        restore.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        yield


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """Make a GPU compute in true float32, and add in a fixed order, as a CPU does anyway.

    PyTorch warns of any operation that it cannot make repeatable.
    """
    if device.type == "cpu":
        yield
        return
    with ExitStack() as restore, _without_tf32():
        was_on = torch.are_deterministic_algorithms_enabled()
        only_warned = torch.is_deterministic_algorithms_warn_only_enabled()
        restore.callback(torch.use_deterministic_algorithms, was_on, warn_only=only_warned)
        torch.use_deterministic_algorithms(True, warn_only=only_warned or not was_on)
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # PyTorch asks for it with such algorithms
        _set_for_now(restore, torch.backends.cudnn, "benchmark", False)
        _set_for_now(restore, deterministic, "fill_uninitialized_memory", False)
        restore.enter_context(sdpa_kernel(SDPBackend.MATH))  # the fused kernels add their gradients in any order
        yield


@contextmanager
def _without_tf32() -> Iterator[None]:
    with ExitStack() as restore:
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


def _set_for_now(restore: ExitStack, owner: Any, name: str, value: Any) -> None:
    restore.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, value)


def deconvolve(layer: nn.ConvTranspose3d, maps: Tensor) -> Tensor:
    """A layer of depth 1 on (batch, channels, 1, height, width). Before torch 2.8, MPS has only the 2D form."""
    if maps.is_mps:
        return nn.functional.conv_transpose2d(maps[:, :, 0], layer.weight[:, :, 0], layer.bias)[:, :, None]
    return layer(maps)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device multiplies bfloat16 numbers with instructions of its own."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type != "cpu" or _CPU_HAS_BFLOAT16


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`torch.nn.functional.linear` without gradients: (..., in) and (out, in) give (..., out)."""
    if inputs.ndim == 3 and len(inputs) > 1 and inputs.stride(0) == 0:  # one text's states, for many decoder rows
        return linear(inputs[:1], weight, bias).expand(len(inputs), -1, -1)
    if inputs.is_cpu and inputs.dtype == torch.bfloat16 and not _CPU_HAS_BFLOAT16:
        # The instructions, too, add in float32 and round once. PyTorch's stand-in for them is many times slower.
        return linear(inputs.float(), weight.float(), None if bias is None else bias.float()).bfloat16()
    if ONEDNN_PRODUCTS and inputs.is_cpu and inputs.dtype == torch.float32:
        return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return torch.nn.functional.linear(inputs, weight, bias)


def quicken(model: nn.Module) -> nn.Module:
    """Make a frozen model's linear layers use `linear`. Move the model to its device first."""
    module: Any
    for module in model.modules():
        if type(module) is nn.Linear:
            module.forward = partial(linear, weight=module.weight, bias=module.bias)  # type: ignore[method-assign]
        elif type(module).__name__ == "Conv1D" and (ONEDNN_PRODUCTS or module.weight.dtype == torch.bfloat16):
            module.forward = partial(_linear_of_gpt2, weight=module.weight, bias=module.bias)
    return model


def _linear_of_gpt2(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Its `weight` is (in, out)."""
    return linear(inputs, weight.T, bias)
