"""What a launch must know of PyTorch, which whoever made a tensor has imported."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from typing import Any

from ._dlpack import AMD_GPU, ELSEWHERE, HOST, PINNED

_KINDS = {"float": "f", "bfloat": "bf", "int": "i", "uint": "u", "complex": "c"}

#: Set by `wavejit.triton.use_cpu`.
gpu_is_pretended = False


def _has_gpu() -> bool:
    """Whether PyTorch uses an AMD GPU already. Asking must not make it start one."""
    torch = sys.modules["torch"]
    return bool(getattr(torch.version, "hip", None) and torch.cuda.is_initialized())


def describe(tensor: Any) -> tuple[object, ...]:
    """For `from_torch` in array.cpp."""
    if tensor.is_conj() or tensor.is_neg():
        raise ValueError("it is a lazy conjugate or negation: resolve it first")
    name = str(tensor.dtype).removeprefix("torch.")
    number = re.fullmatch(rf"({'|'.join(_KINDS)})(\d+)", name)
    dtype = _KINDS[number[1]] + number[2] if number else "bool" * (name == "bool")
    place, ordinal, stream = ELSEWHERE, None, None
    if tensor.device.type == "cpu" or (gpu_is_pretended and tensor.device.type == "cuda"):
        place = PINNED if _has_gpu() and tensor.is_pinned() else HOST
    elif tensor.device.type == "cuda" and _has_gpu():
        place, ordinal = AMD_GPU, tensor.device.index
        stream = sys.modules["torch"].cuda.current_stream(ordinal).cuda_stream
    layout = tuple(tensor.shape), tuple(tensor.stride()), tensor.element_size()
    return tensor.data_ptr(), *layout, dtype, place, ordinal, stream


def holds_tensors(arguments: Iterable[object]) -> bool:
    tensor = getattr(sys.modules.get("torch"), "Tensor", None)
    return tensor is not None and any(isinstance(it, tensor) for it in arguments) and _has_gpu()


def current_stream(ordinal: int) -> Any:
    return sys.modules["torch"].cuda.current_stream(ordinal)


def is_never_destroyed(stream: Any) -> bool:
    """A stream of PyTorch's own pool has an odd id. An `ExternalStream` has its address."""
    return bool(getattr(stream, "stream_id", 0) & 1)
