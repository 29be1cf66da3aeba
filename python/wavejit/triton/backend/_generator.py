"""Triton's last stages, from TTGIR to the HSACO."""

from __future__ import annotations

import functools
import hashlib
import os
import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ... import _core
from ..._cache import CacheFolder
from ..._code import CodeObject
from ..._compiler import Compiler
from ..._errors import (
    CompileError,
    LimitError,
    LinkError,
    OptionError,
    ParseError,
    SpillError,
    WorkerError,
)
from ..._log import logger
from ..._options import CompileOptions, lay_out
from .._release import import_triton, is_before
from ._accumulators import reject_oversized_accumulators
from ._listing import deferred, is_read_at_once
from ._lowering import COUNTED_WAIT, UNOPTIMISED, SharedLowerings, repeatable, without_o3
from ._second_o3 import Outcome, choose_ir, scratch_of

EMPTY_KERNEL = "define amdgpu_kernel void @empty() { ret void }"


def settings_for(options: Any, ir: str) -> CompileOptions:
    """What Triton would tell its own O3 and code generator beside the IR."""
    settings: CompileOptions = {"arch": options.arch, "split": False, "interleave": 0}
    settings["preoptimized"] = not ir.startswith(UNOPTIMISED)
    if options.enable_fp_fusion:
        settings["fp_contract"] = "fast"
    if options.arch.startswith("gfx11") and is_before("3.9"):
        settings["features"] = "-real-true16"
    return settings


def _reason_to_decline(ir: str = "") -> str | None:
    knobs = import_triton().knobs
    if knobs.compilation.enable_asan:
        return "TRITON_ENABLE_ASAN is set"
    if getattr(knobs.amd, "swap_mir", None) or getattr(knobs.amd, "dump_mir", None):
        return "a variable asks for Triton's machine IR"
    if f"@{COUNTED_WAIT}" in ir:
        return "LLVM 22 cannot count its waits for copies to LDS"
    return None


def _make_listing(compiler: Compiler, ir: str, settings: CompileOptions) -> str:
    """The output depends on the input alone, so this is the listing of the earlier object."""
    return compiler.compile(ir, **settings | {"emit": "gcn", "cache_only": False}).listing


class Generator:
    """Compiles with wavejit, and leaves to Triton what wavejit cannot serve as well.

    Attributes:
        key: For Triton's cache. It covers the options, and the exact build of wavejit.
    """

    def __init__(self, compiler: Compiler, options: CompileOptions, warns: bool = True) -> None:
        self.compiler = compiler
        self._options = options
        self._runs_o3 = not options.get("preoptimized")
        self._warns = warns
        self._warned: set[str] = set()
        self._warning = threading.Lock()
        self._lowerings = SharedLowerings()
        report = compiler.compile(EMPTY_KERNEL, arch="gfx942").report
        override = os.environ.get("WAVEJIT_OVERRIDE_DIR")
        identity = report and report.key, lay_out("", options), override
        self.key = hashlib.sha256(repr(identity).encode()).hexdigest()

    def cache_folder(self) -> Path | None:
        options: dict[str, Any] = dict(self.compiler._options)
        try:
            return (
                CacheFolder(options.get("cache_dir")).path if options.get("cache", True) else None
            )
        except OptionError:  # it has no disk tier
            return None

    def settings(self, options: Any, ir: str) -> CompileOptions:
        settings = settings_for(options, ir)
        settings["name"] = "triton"
        settings |= self._options
        settings |= {"arch": options.arch, "emit": "hsaco"}
        return settings

    def lister(self, ir: str, options: Any) -> Callable[[], str]:
        return functools.partial(_make_listing, self.compiler, ir, self.settings(options, ir))

    def replace_stages(self, stages: dict[str, Any], options: Any, is_watched: bool) -> None:
        """`is_watched`: a hook of the user's may see what a stage makes."""
        lower, generate, assemble = repeatable(stages["llir"]), stages["amdgcn"], stages["hsaco"]
        our_lower = without_o3(lower) if self._runs_o3 and not _reason_to_decline() else lower
        tritons_ir: dict[str, Callable[[], str]] = {}
        outcomes: dict[str, Outcome] = {}
        compiled: dict[str, bytes] = {}

        def make_llir(module: Any, metadata: dict[str, Any]) -> Any:
            ttgir, before = str(module), dict(metadata)
            if self._options.get("spills") == "reject-early":
                reject_oversized_accumulators(ttgir, options)
            ir = self._lowerings.lower(our_lower, module, ttgir, metadata)
            if not ir.startswith(UNOPTIMISED):
                return ir
            tritons_ir[ir] = functools.cache(functools.partial(lower, module, before))
            if _reason_to_decline(ir):
                return ir
            ir, outcome = choose_ir(ir, tritons_ir[ir], functools.partial(self._try, options))
            # Code that spills is asked for again, for the warning that its trial held back.
            if not isinstance(outcome, CodeObject) or scratch_of(outcome) == 0:
                outcomes[ir] = outcome
            return ir

        def make_amdgcn(ir: str, metadata: dict[str, Any]) -> Any:
            settings = self.settings(options, ir)
            if is_watched or is_read_at_once() or metadata.get("ir_override"):
                settings["emit"] = "gcn"
                outcomes.clear()
            code = _reason_to_decline(ir) or outcomes.get(ir) or self._compile(ir, settings)
            if isinstance(code, SpillError):
                raise code
            if isinstance(code, str):
                listing = generate(tritons_ir[ir]() if ir in tritons_ir else ir, metadata)
                self._warn(metadata["name"], code)
                return listing
            (metadata["name"],) = code.kernels
            listing = code.listing or deferred(self.key)
            compiled[listing] = bytes(code)
            if import_triton().knobs.amd.dump_amdgcn:
                print(listing)
            return listing

        def make_hsaco(listing: str, metadata: dict[str, Any]) -> Any:
            # Triton's assembly, or the user's, is Triton's to assemble.
            return compiled.get(listing) or self._apply_spill_policy(assemble(listing, metadata))

        stages.update(llir=make_llir, amdgcn=make_amdgcn, hsaco=make_hsaco)

    def _try(self, options: Any, ir: str) -> Outcome:
        settings = self.settings(options, ir)
        if settings.get("spills") in (None, "warn"):
            settings["spills"] = "allow"
        try:
            return self._compile(ir, settings)
        except SpillError as error:
            return error

    def _compile(self, ir: str, settings: CompileOptions) -> CodeObject | str:
        """The code, or why it is left to Triton."""
        try:
            return self.compiler.compile(ir, **settings)
        except (ParseError, CompileError, LinkError, LimitError, WorkerError) as error:
            if self._options.get("cache_only"):
                raise
            return str(error)
        except OptionError as error:
            if self._knows(str(settings["arch"])):
                raise
            return str(error)

    def _knows(self, arch: str) -> bool:
        try:
            self.compiler.compile(EMPTY_KERNEL, arch=arch)
        except OptionError:
            return False
        return True

    def _warn(self, kernel: str, reason: str) -> None:
        with self._warning:
            if not self._warns or kernel in self._warned:
                return
            self._warned.add(kernel)
        message = f"wavejit leaves kernel {kernel!r} to Triton's own code generator: {reason}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)

    def _apply_spill_policy(self, hsaco: bytes) -> bytes:
        """Applies the spill policy to code that Triton made."""
        code = _core.CodeObject(hsaco)
        for warning in code.apply_spill_policy({"spills": self._options.get("spills")}):
            logger.warning("%s: %s", self._options.get("name", "triton"), warning)
        return hsaco
