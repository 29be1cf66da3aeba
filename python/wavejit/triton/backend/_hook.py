"""Replaces the last stages of Triton's AMD back end, through Triton's own hooks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..._code import CodeObject
from ..._compiler import Compiler
from ..._errors import OptionError, expect
from ..._options import CompileOptions
from .._release import import_triton, is_before
from . import _autotune, _levers
from ._generator import Generator
from ._verifier import verify_once

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Hook:
    """Triton's `add_stages_inspection_hook`, and what it took the place of."""

    def __init__(self, knobs: Any, generator: Generator) -> None:
        self.previous_hook = knobs.runtime.add_stages_inspection_hook
        self.previous_cache = knobs.cache.manager_class
        self.generator = generator

    def __call__(self, *arguments: Any) -> tuple[str, str] | None:
        if not arguments:  # Triton asks what to add to its cache keys
            key, digest = self.previous_hook() if self.previous_hook else ("", "")
            return key + self.generator.key, digest + self.generator.key
        _, stages, options, *_ = arguments
        if "hsaco" in stages:
            outermost = import_triton().knobs.runtime.add_stages_inspection_hook
            is_watched = self.previous_hook is not None or outermost is not self
            verify_once(stages)
            self.generator.replace_stages(stages, options, is_watched)
        if self.previous_hook:
            self.previous_hook(*arguments)
        return None


def enabled_generator() -> Generator | None:
    hook = import_triton().knobs.runtime.add_stages_inspection_hook
    return hook.generator if isinstance(hook, _Hook) else None


def _separate_cache(base: Any, salt: str) -> type:
    """Triton 3.6 leaves hooks out of its cache keys, and would mix our code with its own."""

    def initialise(self: Any, key: str, *arguments: Any, **keywords: Any) -> None:
        base.__init__(self, f"{key}-{salt[:16]}", *arguments, **keywords)

    return type("WavejitCacheManager", (base,), {"__init__": initialise})


def enable(compiler: Compiler | None = None, **options: Unpack[CompileOptions]) -> None:
    """Makes Triton use wavejit from unoptimised LLVM IR to HSACO, in this process, for AMD targets.

    `options` are those of `Compiler.compile`: `spills="reject"` makes a kernel that spills raise
    a `SpillError`, and an autotuner drop it. An autotuner's configurations compile side by side.
    Call it before the first launch, since Triton keeps the kernels that it has.
    """
    triton = import_triton()
    from triton.runtime.cache import FileCacheManager

    compiler = Compiler() if compiler is None else compiler
    expect(compiler, "compiler", Compiler)
    generator = Generator(compiler, options)
    disable()
    hook = _Hook(triton.knobs, generator)
    triton.knobs.runtime.add_stages_inspection_hook = hook
    if is_before("3.7"):
        triton.knobs.cache.manager_class = _separate_cache(
            hook.previous_cache or FileCacheManager, generator.key
        )
    _levers.use("enable", generator)
    _autotune.configure(threads=_autotune.usable_threads(compiler))


def disable() -> None:
    """Gives Triton its own stages back."""
    knobs = import_triton().knobs
    hook = knobs.runtime.add_stages_inspection_hook
    if isinstance(hook, _Hook):
        knobs.runtime.add_stages_inspection_hook = hook.previous_hook
        if knobs.cache.manager_class is not hook.previous_cache:
            knobs.cache.manager_class = hook.previous_cache
    _levers.use("enable", None)
    _autotune.configure(threads=0)


def code_object(compiled: Any) -> CodeObject:
    """The figures of a kernel that Triton compiled. Its occupancy counts the LDS of its launch."""
    if "hsaco" not in getattr(compiled, "asm", ()):
        raise OptionError("expected a kernel that Triton compiled for an AMD GPU")
    return CodeObject.from_bytes(compiled.asm["hsaco"]).with_dynamic_lds(compiled.metadata.shared)
