"""Triton's O3 and ours leave a kernel that spills with different scratch. The lesser is kept."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from ..._code import CodeObject
from ..._errors import SpillError

# The code, why it is left to Triton, or why it was rejected.
Outcome: TypeAlias = CodeObject | str | SpillError

# The bytes of scratch that the other O3 may save altogether.
_NEAR_MISS = 256


def scratch_of(outcome: Outcome) -> int:
    if isinstance(outcome, str):
        return 0
    kernels = outcome.kernels if isinstance(outcome, SpillError) else outcome.kernels.values()
    return max((kernel.scratch_bytes for kernel in kernels), default=0)


def choose_ir(
    ours: str, tritons: Callable[[], str], compile_ir: Callable[[str], Outcome]
) -> tuple[str, Outcome]:
    first = compile_ir(ours)
    scratch = scratch_of(first)
    if scratch == 0 or (isinstance(first, SpillError) and scratch > _NEAR_MISS):
        return ours, first
    other = tritons()
    second = compile_ir(other)
    if isinstance(second, CodeObject) and scratch_of(second) < scratch:
        return other, second
    return ours, first
