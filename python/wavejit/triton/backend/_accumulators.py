"""A verdict before Triton's own slowest stage: a loop's accumulators may fill the registers."""

from __future__ import annotations

import dataclasses
import math
import re
from typing import Any

from ..._errors import SpillError
from ..._reports import KernelInfo

_CARRIED = re.compile(r"scf\.for .*\) -> \((.*)\)")
_ACCUMULATOR = re.compile(r"tensor<((?:\d+x)+)[fi]32, #mma")
_MOST_VGPRS = {"gfx9": 512, "gfx10": 256, "gfx11": 256, "gfx120": 256}


def reject_oversized_accumulators(ttgir: str, options: Any) -> None:
    """All are live at once between two iterations, and the loop needs other registers too."""
    most = next((n for name, n in _MOST_VGPRS.items() if options.arch.startswith(name)), None)
    name = re.search(r"tt\.func public @(\w+)", ttgir)
    if most is None or name is None or "warp_specialize" in ttgir:
        return
    if options.warp_size == 64:
        most //= max(options.num_warps // 4, 1)  # a block's waves share four SIMDs
    elements = (
        sum(math.prod(map(int, shape.split("x")[:-1])) for shape in _ACCUMULATOR.findall(types))
        for types in _CARRIED.findall(ttgir)
    )
    needed = max(elements, default=0) // (options.num_warps * options.warp_size)
    if needed < most:
        return
    error = SpillError(
        f"kernel {name[1]!r} ({options.arch}) must spill, by an estimate: its accumulators alone "
        f"take {needed} of the {most} VGPRs that a lane has. Use smaller tiles, or more waves."
    )
    unknown: dict[str, Any] = {field.name: 0 for field in dataclasses.fields(KernelInfo)}
    known = {"name": name[1], "vgprs": needed, "required_block": None, "arguments": ()}
    error.kernel, error.kernels = name[1], (KernelInfo(**unknown | known),)
    raise error
