"""Tensors that say they are on a GPU, and lie in host memory.

A storage that the program takes to be on the host is marked. All others count as the GPU's, so
that gradients, which PyTorch makes out of our sight, do too.
"""

from __future__ import annotations

import functools
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import torch
import torch.utils._device

_GPU, _CPU = torch.device("cuda", 0), torch.device("cpu")
_MARK = "_wavejit_on_host"
_exposed: weakref.WeakSet[Any] = weakref.WeakSet()


def _storage(tensor: Any) -> Any:
    """None for a tensor that has no memory of its own on the host."""
    try:
        storage = tensor.untyped_storage()
    except (NotImplementedError, RuntimeError):
        return None
    return storage if storage.device == _CPU else None


def _is_on_gpu(tensor: Any) -> bool:
    storage = _storage(tensor)
    return storage is not None and not hasattr(storage, _MARK)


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
            setattr(storage, _MARK, True)
    return result


def means_gpu(device: Any) -> bool:
    if isinstance(device, torch.device):
        return bool(device.type == "cuda")
    return device.startswith("cuda") if isinstance(device, str) else type(device) is int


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
    moved = tensor.to(_CPU, dtype, copy=copy or _is_on_gpu(tensor) != to_gpu, **rest)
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
        device = _GPU
    if device is None:
        device = _GPU if _is_on_gpu(tensor) else tensor.device
    if device.type not in ("cpu", "cuda"):
        return tensor.to(*arguments, **keywords, copy=copy)
    layout = layout or torch.preserve_format
    return _move(tensor, device.type == "cuda", dtype, copy, memory_format=layout)


def _convert(function: Any, data: Any, *arguments: Any, **keywords: Any) -> Any:
    """`as_tensor` and its like share memory with their input unless they move it."""
    device = keywords.pop("device", None)
    tensor = function(data, *arguments, **keywords, device=_CPU)
    if not isinstance(data, torch.Tensor) or not _is_on_gpu(data):
        _mark_as_host(tensor)
    return tensor if device is None else _to(tensor, device)


_OWN_WAYS: dict[Any, Callable[..., Any]] = {
    torch.Tensor.device.__get__: lambda it: _GPU if _is_on_gpu(it) else it.device,
    torch.Tensor.is_cuda.__get__: _is_on_gpu,
    torch.Tensor.is_cpu.__get__: lambda it: it.is_cpu and not _is_on_gpu(it),
    torch.Tensor.get_device: lambda it: 0 if _is_on_gpu(it) else -1,
    torch.Tensor.cuda: lambda it, *_, device=None, **rest: _move(it, True, **rest),
    torch.Tensor.cpu: lambda it, **rest: _move(it, False, **rest),
    torch.Tensor.to: _to,
    torch.Tensor.type_as: _to,
    torch.Tensor.pin_memory: lambda it, *_, **__: _move(it, False, copy=True),
    torch.Tensor.record_stream: lambda *_: None,
    torch.Tensor.data_ptr: _data_ptr,
    torch.device: functools.partial(_with_named_devices, torch.device),
    torch._C._nn._parse_to: _parse_to,
    torch.as_tensor: functools.partial(_convert, torch.as_tensor),
    torch.asarray: functools.partial(_convert, torch.asarray),
}


class _Mode(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(
        self, function: Any, types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        keywords = dict(keywords or ())
        default = torch.utils._device.CURRENT_DEVICE
        if default is not None and function in torch.utils._device._device_constructors():
            keywords["device"] = default if keywords.get("device") is None else keywords["device"]
        if own_way := _OWN_WAYS.get(function):
            return own_way(*arguments, **keywords)
        if "pin_memory" in keywords:
            keywords["pin_memory"] = False
        if means_gpu(keywords.get("device")):
            return function(*arguments, **keywords | {"device": _CPU})
        result = function(*arguments, **keywords)
        if isinstance(result, torch.Tensor | tuple | list) and (
            keywords.get("device") is not None
            or not any(map(_is_on_gpu, _tensors_in([*arguments, *keywords.values()])))
        ):
            _mark_as_host(result)
        return result


def _within_mode(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        with _Mode():
            return function(*arguments, **keywords)

    return wrapper


def redirect_tensors() -> None:
    from_numpy = torch.from_numpy
    torch.from_numpy = lambda array: _mark_as_host(from_numpy(array))
    # A mode holds for one thread, and is off inside the calls that it handles.
    torch.autograd._engine_run_backward = _within_mode(torch.autograd._engine_run_backward)
    thread: Any = threading.Thread
    thread._bootstrap_inner = _within_mode(thread._bootstrap_inner)
    _Mode().__enter__()
