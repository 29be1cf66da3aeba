"""Runs the Python bodies of PyTorch's operators as a GPU would: those for CUDA too."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import torch

from ._tensors import GPU, call_is_for_gpu, within_mode

_STAND_INS = {"CUDA": "CPU", "AutogradCUDA": "AutogradCPU", "AutocastCUDA": "AutocastCPU"}
_CUDA_KEYS = {host: cuda for cuda, host in _STAND_INS.items()}
_register = torch.library.Library.impl


def _operator(namespace: str, name: Any) -> Any:
    """None if it is not defined yet."""
    if not isinstance(name, str):
        return name
    packet, _, overload = name.rpartition("::")[2].partition(".")
    return getattr(
        getattr(getattr(torch.ops, namespace), packet, None), overload or "default", None
    )


def _with_tensors(operator: Any, arguments: tuple[Any, ...]) -> Iterator[Any]:
    """Python gets the 2 of `x + 2` as a number, but a kernel takes it back only as a tensor."""
    partner = next((it for it in arguments if isinstance(it, torch.Tensor)), None)
    for parameter, value in zip(operator._schema.arguments, arguments, strict=False):
        if not isinstance(value, int | float | complex) or str(parameter.type) != "Tensor":
            yield value
            continue
        kind = None if partner is None else torch.result_type(partner, value)
        if partner is not None and partner.dim() and kind == partner.dtype:
            kind = type(value)  # all of its bits, since it cannot widen the result
        yield torch.tensor(value, dtype=kind)


def _kernel(operator: Any, key: str) -> Callable[..., Any]:
    """What PyTorch would run now."""
    kernel = None
    with contextlib.suppress(RuntimeError, ValueError):
        kernel = torch.library.get_kernel(operator, key)

    def call(keys: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if kernel is None:
            raise NotImplementedError(f"{operator or 'the operator'} has no kernel for this device")
        return kernel.call_boxed(keys, *_with_tensors(operator, arguments), **keywords)

    return call


def _route(library: Any, name: Any, key: str, body: Callable[..., Any], for_gpu: bool) -> None:
    """Puts `body` under the host's `key`, for the calls of one device. The rest go as before."""
    earlier = _kernel(_operator(library.ns, name), key)

    def dispatch(keys: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if call_is_for_gpu(arguments, keywords) != for_gpu:
            return earlier(keys, *arguments, **keywords)
        if for_gpu and keywords.get("device") is not None:
            keywords["device"] = GPU
        return body(keys, *arguments, **keywords)

    routes = torch.library.Library(library.ns, "IMPL")
    library._registration_handles.append(SimpleNamespace(destroy=routes._destroy))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that a kernel is replaced
        _register(routes, name, dispatch, key, with_keyset=True, allow_override=True)


def _impl(library: Any, op_name: Any, fn: Any, dispatch_key: str = "", **keywords: Any) -> None:
    key = dispatch_key or library.dispatch_key
    if not callable(fn) or fn is torch.library.fallthrough_kernel or key == "Meta":
        return _register(library, op_name, fn, dispatch_key, **keywords)  # type: ignore[no-any-return]
    body = within_mode(fn)

    def takes_keys(keys: Any, /, *arguments: Any, **rest: Any) -> Any:
        return body(*[keys] * bool(keywords.get("with_keyset")), *arguments, **rest)

    operator = _operator(library.ns, op_name) if key in _CUDA_KEYS else None
    if operator and operator.has_kernel_for_dispatch_key(_CUDA_KEYS[key]):
        return _route(library, op_name, key, takes_keys, for_gpu=False)
    _register(library, op_name, body, dispatch_key, **keywords)
    if key in _STAND_INS:
        _route(library, op_name, _STAND_INS[key], takes_keys, for_gpu=True)
    return None


def redirect_operators() -> None:
    torch.library.Library.impl = _impl
