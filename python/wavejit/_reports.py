"""The plain values in which the library reports."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class ArgumentInfo:
    """One parameter of a kernel. `type` is the IR's, and empty if wavejit did not make the code."""

    name: str
    kind: str
    type: str
    offset: int
    size: int


@dataclass(frozen=True)
class KernelInfo:
    """A kernel's figures, as its metadata note states them.

    `scratch_bytes` is per lane, `lds_bytes` is static LDS, and `occupancy` is waves per SIMD.
    `kernarg_bytes` is the size of the argument block, hidden arguments included.
    """

    name: str
    vgprs: int
    agprs: int
    sgprs: int
    vgpr_spills: int
    sgpr_spills: int
    scratch_bytes: int
    dynamic_stack: bool
    lds_bytes: int
    occupancy: int
    wave_size: int
    max_block_size: int
    required_block: tuple[int, int, int] | None
    code_bytes: int
    arguments: tuple[ArgumentInfo, ...]
    kernarg_bytes: int

    @property
    def uses_stack(self) -> bool:
        """What the spill policy judges. SGPRs spilled into VGPR lanes do not count."""
        return self.scratch_bytes != 0 or self.dynamic_stack


@dataclass(frozen=True)
class Occupancy:
    """Waves per SIMD, what limits them, and what must go, all together, to gain one."""

    waves: int
    max_waves: int
    limit: str
    excess_vgprs: int
    excess_sgprs: int
    excess_lds_bytes: int


@dataclass(frozen=True)
class RepairAttempt:
    """One change that `spills="retry"` tried, and the figures that it gave."""

    kernel: str
    change: str
    scratch_bytes: int
    vgprs: int
    occupancy: int
    kept: bool


@dataclass(frozen=True)
class CompileReport:
    """How one compile went. `compiled_kernels` are those that no cache held."""

    key: str
    cache: Literal["off", "miss", "partial", "memory", "disk", "remote"]
    partitions: int
    compiled_kernels: tuple[str, ...]
    timings_ms: Mapping[str, float]
    warnings: tuple[str, ...]
    remarks: tuple[str, ...]
    repairs: tuple[RepairAttempt, ...]
    listing: str = field(default="", repr=False)


def kernel_info(fields: dict[str, Any]) -> KernelInfo:
    fields["arguments"] = tuple(ArgumentInfo(**argument) for argument in fields["arguments"])
    return KernelInfo(**fields)


def compile_report(fields: dict[str, Any]) -> CompileReport:
    fields["repairs"] = tuple(RepairAttempt(**attempt) for attempt in fields["repairs"])
    return CompileReport(**fields)
