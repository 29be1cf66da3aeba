"""Replaces the last stages of Triton's AMD back end, through Triton's own hooks."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ._code import CodeObject
from ._compiler import Compiler
from ._errors import CompileError, OptionError, ParseError, expect
from ._options import CompileOptions, lay_out
from ._respell import respell

if TYPE_CHECKING:
    from typing_extensions import Unpack

_RELEASES = ("3.6", "3.7", "3.8", "3.9")
_EMPTY_KERNEL = "define amdgpu_kernel void @empty() { ret void }"


def import_triton() -> Any:
    """The installed Triton, unless its hooks or its IR may differ from those that we know."""
    try:
        import triton
    except ImportError as error:
        raise OptionError(f"wavejit.triton needs the triton package: {error}") from error
    if ".".join(triton.__version__.split(".")[:2]) not in _RELEASES:
        raise OptionError(
            f"wavejit supports Triton {_RELEASES[0]} to {_RELEASES[-1]}, "
            f"but {triton.__version__} is installed"
        )
    return triton


def translate(ir: str, options: Any) -> str:
    """Triton's IR, together with what Triton would tell its code generator beside it."""
    if import_triton().knobs.compilation.enable_asan:
        raise CompileError("wavejit cannot compile for Triton's TRITON_ENABLE_ASAN")
    return respell(ir, fuse=options.enable_fp_fusion)


@contextlib.contextmanager
def blaming_newer_ir() -> Iterator[None]:
    try:
        yield
    except ParseError as error:
        version = import_triton().__version__
        error.args = (f"Triton {version} emitted IR that LLVM 22 cannot express: {error}",)
        raise


class _Hook:
    """Triton's `add_stages_inspection_hook`, and what it took the place of."""

    def __init__(self, knobs: Any, compiler: Compiler, options: CompileOptions) -> None:
        self.previous_hook = knobs.runtime.add_stages_inspection_hook
        self.previous_cache = knobs.cache.manager_class
        self._compiler = compiler
        self._options = options
        # The key of any compile covers the exact build of wavejit.
        report = compiler.compile(_EMPTY_KERNEL, arch="gfx942").report
        identity = (
            report and report.key,
            lay_out("", options),
            os.environ.get("WAVEJIT_OVERRIDE_DIR"),
        )
        self.key = hashlib.sha256(repr(identity).encode()).hexdigest()

    def __call__(self, *arguments: Any) -> tuple[str, str] | None:
        if not arguments:  # Triton asks what to add to its cache keys
            key, digest = self.previous_hook() if self.previous_hook else ("", "")
            return key + self.key, digest + self.key
        _, stages, options, *_ = arguments
        if "hsaco" in stages:
            self._replace_stages(stages, options)
        if self.previous_hook:
            self.previous_hook(*arguments)
        return None

    def _replace_stages(self, stages: dict[str, Any], options: Any) -> None:
        assemble = stages["hsaco"]
        compiled: dict[str, bytes] = {}

        def make_amdgcn(ir: str, metadata: dict[str, Any]) -> str:
            settings: CompileOptions = {"preoptimized": True, "name": "triton"}
            settings |= self._options
            settings["arch"] = options.arch
            with blaming_newer_ir():
                code = self._compiler.compile(translate(ir, options), **settings)
            (metadata["name"],) = code.kernels
            listing = code.disassemble()
            compiled[listing] = bytes(code)
            return listing

        def make_hsaco(listing: str, metadata: dict[str, Any]) -> Any:
            # Assembly that the user has put in place of ours is still Triton's to assemble.
            return compiled.get(listing) or assemble(listing, metadata)

        stages.update(amdgcn=make_amdgcn, hsaco=make_hsaco)


def _separate_cache(base: Any, salt: str) -> type:
    """Triton 3.6 leaves hooks out of its cache keys, and would mix our code with its own."""

    def initialise(self: Any, key: str, *arguments: Any, **keywords: Any) -> None:
        base.__init__(self, f"{key}-{salt[:16]}", *arguments, **keywords)

    return type("WavejitCacheManager", (base,), {"__init__": initialise})


def enable(compiler: Compiler | None = None, **options: Unpack[CompileOptions]) -> None:
    """Makes Triton use wavejit from LLVM IR to HSACO, in this process, for AMD targets.

    `options` are those of `Compiler.compile`: `spills="reject"` makes a kernel that spills raise
    a `SpillError`. Call it before the first launch, since Triton keeps the kernels that it has.
    """
    triton = import_triton()
    from triton.runtime.cache import FileCacheManager

    compiler = Compiler() if compiler is None else compiler
    expect(compiler, "compiler", Compiler)
    disable()
    hook = _Hook(triton.knobs, compiler, options)
    triton.knobs.runtime.add_stages_inspection_hook = hook
    if triton.__version__.startswith("3.6."):
        triton.knobs.cache.manager_class = _separate_cache(
            hook.previous_cache or FileCacheManager, hook.key
        )


def disable() -> None:
    """Gives Triton its own stages back."""
    knobs = import_triton().knobs
    hook = knobs.runtime.add_stages_inspection_hook
    if isinstance(hook, _Hook):
        knobs.runtime.add_stages_inspection_hook = hook.previous_hook
        if knobs.cache.manager_class is not hook.previous_cache:
            knobs.cache.manager_class = hook.previous_cache


def code_object(compiled: Any) -> CodeObject:
    """The register and spill figures of a kernel that Triton compiled, or found in its cache."""
    if "hsaco" not in getattr(compiled, "asm", ()):
        raise OptionError("expected a kernel that Triton compiled for an AMD GPU")
    return CodeObject.from_bytes(compiled.asm["hsaco"])
