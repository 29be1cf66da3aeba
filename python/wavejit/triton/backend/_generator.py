"""Triton's last two stages, from LLVM IR to GCN and on to the HSACO."""

from __future__ import annotations

import hashlib
import os
import threading
import warnings
from typing import Any

from ... import _core
from ..._compiler import Compiler
from ..._errors import CompileError, LimitError, LinkError, OptionError, ParseError, WorkerError
from ..._log import logger
from ..._options import CompileOptions, lay_out
from .._release import import_triton, is_before
from ._accumulators import reject_oversized_accumulators

EMPTY_KERNEL = "define amdgpu_kernel void @empty() { ret void }"


def settings_for(options: Any) -> CompileOptions:
    """What Triton would tell its own code generator beside the IR."""
    settings: CompileOptions = {"arch": options.arch, "preoptimized": True}
    if options.enable_fp_fusion:
        settings["fp_contract"] = "fast"
    if options.arch.startswith("gfx11") and is_before("3.9"):
        settings["features"] = "-real-true16"
    return settings


def _reason_to_decline(ir: str) -> str | None:
    knobs = import_triton().knobs
    if knobs.compilation.enable_asan:
        return "TRITON_ENABLE_ASAN is set"
    if getattr(knobs.amd, "swap_mir", None) or getattr(knobs.amd, "dump_mir", None):
        return "a variable asks for Triton's machine IR"
    if "@llvm.amdgcn.wait.asyncmark" in ir:
        return "LLVM 22 cannot count its waits for copies to LDS"
    return None


class Generator:
    """Compiles with wavejit, and leaves to Triton what wavejit cannot serve as well.

    Attributes:
        key: For Triton's cache. It covers the options, and the exact build of wavejit.
    """

    def __init__(self, compiler: Compiler, options: CompileOptions, warns: bool = True) -> None:
        self.compiler = compiler
        self._options = options
        self._warns = warns
        self._warned: set[str] = set()
        self._warning = threading.Lock()
        report = compiler.compile(EMPTY_KERNEL, arch="gfx942").report
        override = os.environ.get("WAVEJIT_OVERRIDE_DIR")
        identity = report and report.key, lay_out("", options), override
        self.key = hashlib.sha256(repr(identity).encode()).hexdigest()

    def settings(self, options: Any) -> CompileOptions:
        settings = settings_for(options)
        settings["name"] = "triton"
        settings |= self._options
        settings |= {"arch": options.arch, "emit": "gcn"}
        return settings

    def replace_stages(self, stages: dict[str, Any], options: Any) -> None:
        lower, generate, assemble = stages["llir"], stages["amdgcn"], stages["hsaco"]
        compiled: dict[str, bytes] = {}

        def make_llir(module: Any, metadata: dict[str, Any]) -> Any:
            if self._options.get("spills") == "reject-early":
                reject_oversized_accumulators(str(module), options)
            return lower(module, metadata)

        def make_amdgcn(ir: str, metadata: dict[str, Any]) -> Any:
            reason = _reason_to_decline(ir)
            try:
                code = None if reason else self.compiler.compile(ir, **self.settings(options))
            except (ParseError, CompileError, LinkError, LimitError, WorkerError) as error:
                if self._options.get("cache_only"):
                    raise
                code, reason = None, str(error)
            except OptionError as error:
                if self._knows(options.arch):
                    raise
                code, reason = None, str(error)
            if code is None:
                listing = generate(ir, metadata)
                self._warn(metadata["name"], reason)
                return listing
            (metadata["name"],) = code.kernels
            compiled[code.listing] = bytes(code)
            if import_triton().knobs.amd.dump_amdgcn:
                print(code.listing)
            return code.listing

        def make_hsaco(listing: str, metadata: dict[str, Any]) -> Any:
            # Triton's assembly, or the user's, is Triton's to assemble.
            return compiled.get(listing) or self._apply_spill_policy(assemble(listing, metadata))

        stages.update(llir=make_llir, amdgcn=make_amdgcn, hsaco=make_hsaco)

    def _knows(self, arch: str) -> bool:
        try:
            self.compiler.compile(EMPTY_KERNEL, arch=arch)
        except OptionError:
            return False
        return True

    def _warn(self, kernel: str, reason: str | None) -> None:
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
