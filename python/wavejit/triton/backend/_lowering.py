"""Triton's stage from TTGIR to LLVM IR: without its O3, and once for configurations that agree."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from .._patch import Patch
from .._release import import_triton

Stage: TypeAlias = Callable[[Any, dict[str, Any]], Any]

#: The first line of IR whose O3 is left to wavejit. It stays true of a dump that is fed back.
UNOPTIMISED = "; Not optimised yet: wavejit runs O3.\n"
#: LLVM 22 would turn these counted waits into waits for all.
COUNTED_WAIT = "llvm.amdgcn.wait.asyncmark"

_O3_VARIABLES = "DISABLE_LLVM_OPT", "LLVM_PASS_PLUGIN_PATH", "LLVM_IR_ENABLE_DUMP"
_EARLIER_OPTIONS = {"num_stages", "kpack", "matrix_instr_nonkdim"}
_WAVES = re.compile(r'"amdgpu-waves-per-eu"="\d+, ?\d+"')
_MOST_KEPT = 16
_skipped: ContextVar[list[bool] | None] = ContextVar("skipped_o3", default=None)
_is_lowered = ContextVar("is_lowered", default=False)


def _optimize_module(optimise: Any, module: Any, *arguments: Any, **keywords: Any) -> None:
    skipped = _skipped.get()
    if skipped is None or any(it.name == COUNTED_WAIT for it in module.get_functions()):
        optimise(module, *arguments, **keywords)
    else:
        skipped.append(True)


def without_o3(lower: Stage) -> Stage:
    """Unless the user has asked for something of Triton's own O3."""
    if import_triton().knobs.amd.scalarize_packed_fops or any(map(os.getenv, _O3_VARIABLES)):
        return lower

    def make_llir(module: Any, metadata: dict[str, Any]) -> Any:
        skipped: list[bool] = []
        token = _skipped.set(skipped)
        try:
            ir = lower(module, metadata)
        finally:
            _skipped.reset(token)
        return UNOPTIMISED + ir if skipped else ir

    return make_llir


def _run_passes(run: Any, *arguments: Any, **keywords: Any) -> Any:
    return None if _is_lowered.get() else run(*arguments, **keywords)


def repeatable(lower: Stage) -> Stage:
    """The stage's MLIR passes change the module in place, so a second call leaves them out.

    The module's text cannot serve as a copy: Triton aborts on some layouts that it has printed.
    """
    last = None

    def make_llir(module: Any, metadata: dict[str, Any]) -> Any:
        nonlocal last
        token = _is_lowered.set(module is last)
        last = module
        try:
            return lower(module, metadata)
        finally:
            _is_lowered.reset(token)

    return make_llir


@dataclass
class _Lowered:
    turn: threading.Lock = field(default_factory=threading.Lock)
    ir: str = ""
    waves_per_eu: int = 0
    metadata: dict[str, Any] = field(default_factory=dict)


class SharedLowerings:
    """Configurations often reach the same TTGIR, and `waves_per_eu` is one attribute before O3."""

    def __init__(self) -> None:
        from triton.backends.amd.compiler import HIPBackend

        self._ignored = {
            "hash",
            *_EARLIER_OPTIONS.difference(HIPBackend.make_llir.__code__.co_names),
        }
        self._by_process: dict[int, dict[object, _Lowered]] = {}  # a fork may copy a held lock

    def lower(self, lower: Stage, module: Any, ttgir: str, metadata: dict[str, Any]) -> Any:
        if import_triton().knobs.compilation.always_compile or metadata.get("instrumentation_mode"):
            return lower(module, metadata)
        waves = metadata["waves_per_eu"]
        facts = {name: value for name, value in metadata.items() if name not in self._ignored}
        if not metadata.get("llvm_fn_attrs"):
            facts["waves_per_eu"] = bool(waves)
        known = self._entry((ttgir, repr(facts)))
        with known.turn:
            if not known.ir:
                before = dict(metadata)
                known.ir, known.waves_per_eu = lower(module, metadata), waves
                known.metadata = {k: v for k, v in metadata.items() if (k, v) not in before.items()}
                return known.ir
        ir = known.ir
        if waves != known.waves_per_eu:
            ir, count = _WAVES.subn(f'"amdgpu-waves-per-eu"="{waves},{waves}"', ir)
            if count != 1 or not ir.startswith(UNOPTIMISED):
                return lower(module, metadata)
        metadata.update(known.metadata)
        return ir

    def _entry(self, key: object) -> _Lowered:
        entries = self._by_process.setdefault(os.getpid(), {})
        for oldest in list(entries)[:-_MOST_KEPT]:
            entries.pop(oldest, None)
        return entries.setdefault(key, _Lowered())


PATCHES = (
    Patch("triton._C.libtriton:llvm.optimize_module", _optimize_module),
    Patch("triton._C.libtriton:ir.pass_manager.run", _run_passes),
)
