"""Compiles a kernel so that it shows what it takes on trust: its hints, and its masked lanes."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from .._patch import Patch

_HINT = re.compile(r"llvm\.intr\.assume|tt\.divisibility = dense")
_LOAD_WITH_NO_OTHER = re.compile(r"tt\.load %[^\s,]+, (%[^\s,]+) ")
_STORE = re.compile(r"tt\.store %[^\s,]+, %[^\s,]+(?:, (%[^\s,]+))?")
_MIXES_LANES = re.compile(r"scf\.|tt\.(reduce|dot|scan|gather|histogram|atomic|call|trans|reshape)")
_GARBAGE = 0x5B
#: Part of the key in Triton's cache. Raise it when the checks change.
VERSION = "1"
_is_on = ContextVar("checks_hints", default=False)
_is_strict = ContextVar("poisons_masked_lanes", default=False)


def has_hints(ttir: str) -> bool:
    return bool(_HINT.search(ttir))


def may_use_masked_lanes(ttir: str) -> bool:
    masks = set(_LOAD_WITH_NO_OTHER.findall(ttir))
    return bool(masks and (_MIXES_LANES.search(ttir) or len(masks.union(_STORE.findall(ttir))) > 1))


def _assume(assume: Any, semantic: Any, condition: Any) -> Any:
    """The hint must go. With it, Triton would prove the assertion."""
    if not _is_on.get():
        return assume(semantic, condition)
    semantic.builder.create_assert(condition.handle, "this tl.assume is false")
    return None


def _multiple_of(hint: Any, semantic: Any, x: Any, factors: list[int]) -> Any:
    """It speaks only of the start of each contiguous run. The first of a row is surely one."""
    import triton.language as tl

    hinted = [axis for axis, factor in enumerate(factors) if factor > 1]
    hint(semantic, x, factors)
    if not _is_on.get() or not hinted or type(semantic).__name__ != "TritonSemantic":
        return x
    number, zero = semantic.cast(x, tl.int64), semantic.to_tensor(0)
    holds = semantic.equal(semantic.mod(number, min(factors[it] for it in hinted)), zero)
    for axis in hinted if x.shape else ():
        index = semantic.arange(0, int(x.shape[axis]))
        for other in range(len(x.shape)):
            index = index if other == axis else semantic.expand_dims(index, other)
        holds = semantic.or_(holds, semantic.not_equal(index, zero))
    semantic.builder.create_assert(holds.handle, "this tl.multiple_of is false")
    return x


def _load(load: Any, semantic: Any, pointer: Any, mask: Any, other: Any, *rest: Any) -> Any:
    element = getattr(pointer.type.scalar, "element_ty", None)
    if _is_strict.get() and mask is not None and other is None and element is not None:
        if element.is_floating() and element.primitive_bitwidth > 8:
            other = semantic.to_tensor(math.nan)
        elif element.is_int() and element.primitive_bitwidth > 1:
            other = semantic.to_tensor(_GARBAGE)
    return load(semantic, pointer, mask, other, *rest)


_SEMANTIC = "triton.language.semantic:TritonSemantic"
_PATCHES = (
    Patch(f"{_SEMANTIC}.assume", _assume),
    Patch(f"{_SEMANTIC}.multiple_of", _multiple_of),
    Patch(f"{_SEMANTIC}.load", _load),
)


@contextlib.contextmanager
def checked(strict: bool) -> Iterator[None]:
    """Within it a false hint traps. If `strict`, a masked lane with no `other` loads garbage."""
    for patch in _PATCHES:
        patch.turn(True)
    tokens = _is_on.set(True), _is_strict.set(strict)
    try:
        yield
    finally:
        for token in tokens:
            token.var.reset(token)
