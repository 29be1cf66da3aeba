"""Tensors that say they are on a GPU, and lie in host memory.

A storage that the program takes to be on the host is marked. All others count as the GPU's, so
that gradients, which PyTorch makes out of our sight, do too.
"""

from __future__ import annotations

import ctypes
import functools
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import torch
import torch.utils._device

GPU, _CPU = torch.device("cuda", 0), torch.device("cpu")
_MARK = "_wavejit_on_host"
_PINNED = "_wavejit_pinned"
_MOST_POISONED_BYTES = 256 << 20  # the rest of a huge tensor may never be touched
_exposed: weakref.WeakSet[Any] = weakref.WeakSet()
_poisons = False


class _Call(threading.local):
    """The device of the PyTorch call in progress. What PyTorch makes within it has no mark."""

    on_gpu: bool | None = None


_call = _Call()


def _storage(tensor: Any) -> Any:
    """None for a tensor that has no memory of its own on the host."""
    try:
        storage = tensor.untyped_storage()
    except (NotImplementedError, RuntimeError):
        return None
    return storage if storage.device == _CPU else None


def is_gpu_storage(storage: Any) -> bool:
    return bool(storage.device == _CPU) and not getattr(storage, _MARK, False)


def place_storage(storage: Any, on_gpu: bool) -> Any:
    setattr(storage, _MARK, not on_gpu)
    return storage


def _is_on_gpu(tensor: Any) -> bool:
    storage = _storage(tensor)
    return storage is not None and is_gpu_storage(storage)


def _tensors_in(value: Any) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, tuple | list):
        is_data = len(value) > 64 and isinstance(value[0], int | float)
        for item in () if is_data else value:
            yield from _tensors_in(item)


def _mark_as_host(result: Any) -> Any:
    for tensor in _tensors_in(result):
        if (storage := _storage(tensor)) is not None:
            place_storage(storage, on_gpu=False)
    return result


def means_gpu(device: Any) -> bool:
    if isinstance(device, torch.device):
        return bool(device.type == "cuda")
    return device.startswith("cuda") if isinstance(device, str) else type(device) is int


def call_is_for_gpu(arguments: Any, keywords: dict[str, Any]) -> bool:
    if _call.on_gpu is not None:
        return _call.on_gpu
    tensors = list(_tensors_in([*arguments, *keywords.values()]))
    return not tensors or any(map(_is_on_gpu, tensors))


def _for_device(on_gpu: bool, function: Any, *arguments: Any, **keywords: Any) -> Any:
    outer, _call.on_gpu = _call.on_gpu, on_gpu
    try:
        return function(*arguments, **keywords)
    finally:
        _call.on_gpu = outer


def host_tensor_beside_gpus(arguments: list[tuple[str, Any]]) -> str | None:
    """Its name. A GPU can reach pinned memory, and a launch on host tensors alone is meant so."""
    unwrapped = ((name, getattr(it, "base", it)) for name, it in arguments)
    tensors = ((name, it) for name, it in unwrapped if isinstance(it, torch.Tensor))
    storages = [(name, _storage(it)) for name, it in tensors if it.numel()]
    on_host = [(name, it) for name, it in storages if it is not None and not is_gpu_storage(it)]
    if len(on_host) == len(storages):
        return None
    return next((name for name, it in on_host if not hasattr(it, _PINNED)), None)


def poison_empty_tensors(on: bool) -> None:
    global _poisons  # noqa: PLW0603
    _poisons = on


def _poison(tensor: Any) -> None:
    """All ones are a NaN of every float type but one fp8. A bool must be 0 or 1."""
    if (storage := _storage(tensor)) is not None and (size := storage.nbytes()):
        is_real = tensor.is_floating_point() or tensor.is_complex()
        byte = 0xFF if is_real else 1 if tensor.dtype == torch.bool else 0x5B
        ctypes.memset(storage.data_ptr(), byte, min(size, _MOST_POISONED_BYTES))


def _pin(tensor: Any) -> Any:
    setattr(tensor.untyped_storage(), _PINNED, True)
    return tensor


def exposed_storages() -> list[Any]:
    """The memory of each live tensor whose `data_ptr` was asked for."""
    return [it for it in list(_exposed) if it.nbytes()]


def _data_ptr(tensor: Any) -> Any:
    if (storage := _storage(tensor)) is not None:
        _exposed.add(storage)
    return tensor.data_ptr()


def _move(tensor: Any, to_gpu: bool, dtype: Any = None, copy: bool = False, **rest: Any) -> Any:
    """A move copies, or a kernel would change the tensor that a test compares with."""
    rest.pop("non_blocking", None)
    was_on_gpu = _is_on_gpu(tensor)
    rest["copy"] = copy or was_on_gpu != to_gpu
    moved = _for_device(was_on_gpu and to_gpu, tensor.to, _CPU, dtype, **rest)
    return moved if to_gpu else _mark_as_host(moved)


def _with_named_devices(function: Any, *arguments: Any, **keywords: Any) -> Any:
    """PyTorch takes a bare ordinal only if it has a real accelerator."""
    if arguments and type(arguments[0]) is int:
        arguments = (f"cuda:{arguments[0]}", *arguments[1:])
    if type(keywords.get("device")) is int:
        keywords["device"] = f"cuda:{keywords['device']}"
    return function(*arguments, **keywords)


_parse_to = functools.partial(_with_named_devices, torch._C._nn._parse_to)


def _to(tensor: Any, *arguments: Any, **keywords: Any) -> Any:
    target = arguments[0] if arguments else keywords.get("other")
    copy = bool(keywords.pop("copy", False))
    device, dtype, _, layout = _parse_to(*arguments[:3], **keywords)
    if isinstance(target, torch.Tensor) and _is_on_gpu(target):
        device = GPU
    if device is None:
        device = GPU if _is_on_gpu(tensor) else tensor.device
    if device.type not in ("cpu", "cuda"):
        return tensor.to(*arguments, **keywords, copy=copy)
    layout = layout or torch.preserve_format
    return _move(tensor, device.type == "cuda", dtype, copy, memory_format=layout)


def _convert(function: Any, data: Any, *arguments: Any, **keywords: Any) -> Any:
    """`as_tensor` and its like share memory with their input unless they move it."""
    device = keywords.pop("device", None)
    on_gpu = isinstance(data, torch.Tensor) and _is_on_gpu(data)
    tensor = _for_device(on_gpu, function, data, *arguments, **keywords, device=_CPU)
    if not on_gpu:
        _mark_as_host(tensor)
    return tensor if device is None else _to(tensor, device)


_OWN_WAYS: dict[Any, Callable[..., Any]] = {
    torch.Tensor.device.__get__: lambda it: GPU if _is_on_gpu(it) else it.device,
    torch.Tensor.is_cuda.__get__: _is_on_gpu,
    torch.Tensor.is_cpu.__get__: lambda it: it.is_cpu and not _is_on_gpu(it),
    torch.Tensor.get_device: lambda it: 0 if _is_on_gpu(it) else -1,
    torch.Tensor.cuda: lambda it, *_, device=None, **rest: _move(it, True, **rest),
    torch.Tensor.cpu: lambda it, **rest: _move(it, False, **rest),
    torch.Tensor.to: _to,
    torch.Tensor.type_as: _to,
    torch.Tensor.pin_memory: lambda it, *_, **__: _pin(_move(it, False, copy=True)),
    torch.Tensor.is_pinned: lambda it, *_: hasattr(_storage(it), _PINNED),
    torch.Tensor.set_: lambda *arguments, **rest: _for_device(
        False, torch.Tensor.set_, *arguments, **rest
    ),
    torch.Tensor.record_stream: lambda *_: None,
    torch.Tensor.data_ptr: _data_ptr,
    torch.device: functools.partial(_with_named_devices, torch.device),
    torch._C._nn._parse_to: _parse_to,
    torch.as_tensor: functools.partial(_convert, torch.as_tensor),
    torch.asarray: functools.partial(_convert, torch.asarray),
}


_EMPTY = {
    "empty",
    "empty_like",
    "empty_strided",
    "empty_permuted",
    "new_empty",
    "new_empty_strided",
}


def _run(function: Any, arguments: Any, keywords: dict[str, Any]) -> Any:
    default = torch.utils._device.CURRENT_DEVICE
    if default is not None and function in torch.utils._device._device_constructors():
        keywords["device"] = default if keywords.get("device") is None else keywords["device"]
    if own_way := _OWN_WAYS.get(function):
        return own_way(*arguments, **keywords)
    if pins := keywords.get("pin_memory"):
        keywords["pin_memory"] = False
    name = getattr(function, "__name__", "")
    if keywords.get("device") is not None:
        if on_gpu := means_gpu(keywords["device"]):
            keywords["device"] = _CPU
    else:
        on_gpu = any(map(_is_on_gpu, _tensors_in([*arguments, *keywords.values()])))
    is_transfer = name == "copy_" and not all(map(_is_on_gpu, _tensors_in(arguments)))
    result = _for_device(on_gpu and not is_transfer, function, *arguments, **keywords)
    if not on_gpu:
        _mark_as_host(result)
    elif _poisons and name in _EMPTY:
        _poison(result)
    return _pin(result) if pins else result


def _trace(function: Any, arguments: Any, keywords: dict[str, Any]) -> Any:
    """What Dynamo sees. In its graph every tensor is on the CPU."""
    if function is torch.Tensor.cuda:
        return arguments[0]
    if means_gpu(keywords.get("device")):
        keywords["device"] = _CPU
    if function is torch.Tensor.to and len(arguments) > 1 and means_gpu(arguments[1]):
        arguments = (arguments[0], _CPU, *arguments[2:])
    return function(*arguments, **keywords)


class _Mode(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(
        self, function: Any, types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        way = _trace if torch.compiler.is_dynamo_compiling() else _run
        return way(function, arguments, dict(keywords or {}))


def within_mode(function: Callable[..., Any]) -> Callable[..., Any]:
    """For what PyTorch calls back. A mode is off inside the calls that it handles."""

    @functools.wraps(function)
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        stack = torch.overrides._get_current_function_mode_stack()
        if torch.compiler.is_compiling() or any(isinstance(it, _Mode) for it in stack):
            return function(*arguments, **keywords)
        outer, _call.on_gpu = _call.on_gpu, None
        try:
            with _Mode():
                return function(*arguments, **keywords)
        finally:
            _call.on_gpu = outer

    return wrapper


#: Dynamo must not take a call of these for a function to compile.
UNTRACED = (_Mode.__torch_function__.__code__,)


def redirect_tensors() -> None:
    from_numpy = torch.from_numpy
    torch.from_numpy = lambda array: _mark_as_host(from_numpy(array))
    torch.autograd._engine_run_backward = within_mode(torch.autograd._engine_run_backward)
    hooks = torch.autograd.graph.saved_tensors_hooks
    push = torch._C._autograd._push_saved_tensors_default_hooks
    hooks.__enter__ = lambda it: push(within_mode(it.pack_hook), within_mode(it.unpack_hook))
    thread: Any = threading.Thread  # a mode holds for one thread
    thread._bootstrap_inner = within_mode(thread._bootstrap_inner)
    _Mode().__enter__()
