"""The GPUs that wavejit compiles for."""

from dataclasses import dataclass

from . import _core


@dataclass(frozen=True)
class Target:
    """What a frontend must know of a GPU before it writes IR for it.

    `lds_bytes` is the most for one workgroup, and `max_occupancy` is in waves per SIMD. `max_vgprs`
    counts AGPRs too where they share a register file. `features` have clang's names.
    """

    arch: str
    triple: str
    data_layout: str
    wave_size: int
    wave_sizes: tuple[int, ...]
    lds_bytes: int
    max_vgprs: int
    max_agprs: int
    max_sgprs: int
    max_block_size: int
    max_occupancy: int
    features: tuple[str, ...]


def targets() -> tuple[Target, ...]:
    """Every GPU that wavejit compiles for. None needs to be present."""
    return tuple(Target(**fields) for fields in _core.targets())


def find_target(arch: str) -> Target:
    """Takes a target id, such as `"gfx90a:xnack-"`."""
    return Target(**_core.target(arch))
