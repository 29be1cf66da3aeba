"""Verifies Triton's MLIR after each stage. After each pass, that is half of a stage's time."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from .._patch import Patch

# A user's mistake shows in the pipelines before these, which stay as they are.
_LONG_PIPELINES = "make_ttgir", "make_llir"
_is_wanted = ContextVar("verifies_once", default=False)


@functools.cache
def _enable_verifier() -> Callable[[int, bool], None] | None:
    """`mlir::PassManager::enableVerifier`, which has no binding. Triton 3.9 exports it."""
    from triton._C import libtriton

    symbol = "_ZN4mlir11PassManager14enableVerifierEb"
    if type(libtriton.ir.pass_manager).__module__ != "nanobind":
        return None
    prototype = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_bool)
    try:
        return prototype((symbol, ctypes.PyDLL(libtriton.__file__)))
    except AttributeError:
        return None


def _word(address: int) -> int:
    return ctypes.c_size_t.from_address(address).value


def _offset(instance: object) -> int:
    """From a nanobind instance to its C++ object, or to its pointer. It follows the header."""
    return ctypes.c_int32.from_address(id(instance) + object.__basicsize__).value


def _address_of(manager: object, context: object) -> int | None:
    """A pass manager's second word is its context, which shows that we have found it."""
    inside = range(object.__basicsize__, 64)
    if _offset(manager) not in inside:
        return None
    address, held = id(manager) + _offset(manager), id(context) + _offset(context)
    contexts = held, _word(held) if _offset(context) in inside else held
    return address if _word(address + 8) in contexts else None


def _run(run: Any, manager: Any, module: Any, *tag: str, **keywords: Any) -> Any:
    enable = _enable_verifier() if _is_wanted.get() and tag and tag[0] in _LONG_PIPELINES else None
    address = enable and _address_of(manager, module.context)
    if not enable or not address:
        return run(manager, module, *tag, **keywords)
    enable(address, False)
    run(manager, module, *tag, **keywords)
    if not module.verify():
        raise RuntimeError("PassManager::run failed")  # as Triton says, after the same diagnostics
    return None


def _run_stage(stage: Callable[[Any, Any], Any], module: Any, metadata: Any) -> Any:
    token = _is_wanted.set(True)
    try:
        return stage(module, metadata)
    finally:
        _is_wanted.reset(token)


def verify_once(stages: dict[str, Any]) -> None:
    for name in ("ttgir", "llir"):
        stages[name] = functools.partial(_run_stage, stages[name])


PATCH = Patch("triton._C.libtriton:ir.pass_manager.run", _run)
