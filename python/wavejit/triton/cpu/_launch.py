"""Launches what Triton compiled on an emulated device."""

from __future__ import annotations

import ctypes
import functools
import linecache
import math
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ..._code import CodeObject
from ..._compiler import Compiler
from ..._device import Device
from ..._errors import KernelError, LaunchError, OptionError, ParseError
from ..._jit import Dim3, Jit, Kernel
from ..._options import CompileOptions
from .._release import import_triton


@dataclass(frozen=True)
class Mode:
    """How kernels are run. The fields are those of `Device`, and of a launch."""

    device: str = "cpu"
    check: bool | None = None
    races: bool = False
    verify: bool = False
    time_limit: float | None = None

    def __post_init__(self) -> None:
        if self.device not in ("cpu", "gcn"):
            raise OptionError(f"device is {self.device!r}, but must be 'cpu' or 'gcn'")

    @property
    def runs_machine_code(self) -> bool:
        return self.device == "gcn" or self.verify


@functools.cache
def device_for(mode: Mode) -> Device:
    check = mode.races or (None if mode.verify and not mode.check else mode.check)
    return Device(
        "gcn" if mode.runs_machine_code else "cpu",
        check=check,
        races=mode.races,
        verify=mode.verify,
    )


def load(
    ir: str, shipped: CodeObject | None, settings: CompileOptions, compiler: Compiler, mode: Mode
) -> Kernel:
    """`shipped` is the code that a GPU would get. The mode may have no use for it."""
    jit = Jit(device_for(mode), compiler=compiler)
    try:
        if mode.verify:
            module = jit.load(ir, against=shipped, **settings)
        elif mode.device == "gcn" and shipped is not None:
            module = jit.load(shipped)
        else:
            module = jit.load(ir, **settings)
    except ParseError as error:
        version = import_triton().__version__
        error.args = (f"Triton {version} emitted IR that LLVM 22 cannot express: {error}",)
        raise
    return module.kernel(module.kernel_names[0])


def flatten(names: Iterable[Any], values: Iterable[Any], types: Any) -> Iterator[tuple[str, Any]]:
    """The values that reach the kernel, each with the name of its parameter."""
    for name, value, kind in zip(names, values, types, strict=False):
        if isinstance(kind, tuple):
            yield from flatten([name] * len(kind), value, kind)
        elif kind.startswith("tensordesc"):
            from triton.backends.amd.driver import make_tensordesc_arg

            yield from ((name, part) for part in make_tensordesc_arg(value, None, None))
        elif kind != "constexpr":
            yield name, _cast(value, kind)


def _cast(value: Any, kind: str) -> Any:
    """A scalar as Triton's own launcher passes it, which casts as C does."""
    if isinstance(value, int) and (width := re.fullmatch(r"[iu](8|16|32|64)", kind)):
        half = 1 << int(width[1]) - 1
        return (value + half) % (2 * half) - half
    if not isinstance(value, int | float) or kind not in ("fp32", "f32", "bf16"):
        return value
    single = ctypes.c_float(value)
    if kind == "bf16":
        ctypes.c_uint32.from_buffer(single).value &= 0xFFFF0000
    return single.value


def extent(shape: Iterable[int], strides: Iterable[int], unit: int, item_size: int) -> int:
    """The bytes from the first element to the end of the last. A stride counts `unit` bytes."""
    last = 0
    for size, stride in zip(shape, strides, strict=True):
        if size == 0:
            return 0
        last += (size - 1) * stride
    return last * unit + item_size


def _adopt(device: Device, name: str, value: Any) -> object:
    if hasattr(value, "ptr_range"):
        size = value.ptr_range()
    elif hasattr(value, "data_ptr"):
        tensor = value if hasattr(value, "untyped_storage") else getattr(value, "base", None)
        if tensor is None or tensor.untyped_storage().device.type != "cpu":
            raise LaunchError(f"argument {name!r} is not a tensor in host memory")
        size = extent(tensor.shape, tensor.stride(), *[tensor.element_size()] * 2)
    else:
        return value
    return device.adopt(value.data_ptr(), size) if size else None


def launch(
    kernel: Kernel,
    metadata: Any,
    grid: Dim3,
    arguments: list[tuple[str, Any]],
    source: Any,
    mode: Mode,
) -> None:
    programs = grid if isinstance(grid, int) else math.prod(grid)
    if programs == 0:
        return
    device = kernel._device
    # Triton appends pointers to scratch memory of its own, and to its profiler's.
    own, profilers = (
        device.allocate(size * programs) if size else None
        for size in (getattr(metadata, f"{it}_scratch_size", 0) for it in ("global", "profile"))
    )
    try:
        kernel.launch(
            *(_adopt(device, name, value) for name, value in arguments),
            own,
            profilers,
            grid=grid,
            block=metadata.num_warps * metadata.warp_size,
            shared=metadata.shared,
            cooperative=bool(metadata.launch_cooperative_grid),
            time_limit=mode.time_limit,
        )
    except KernelError as error:
        error.args = (_in_tritons_terms(error, [name for name, _ in arguments], source),)
        raise


def _in_tritons_terms(error: KernelError, names: list[str], source: Any) -> str:
    """Names the tensor, and quotes the source line."""

    def name_argument(found: re.Match[str]) -> str:
        position = int(found[1])
        return f"{found[0]} ({names[position]!r})" if position < len(names) else found[0]

    place = re.match(r"(.+?):(\d+)", error.source or "")
    path = source.fn.fn.__code__.co_filename if hasattr(source, "fn") else ""
    is_own = place is not None and os.path.basename(path) == os.path.basename(place[1])
    line = linecache.getline(path, int(place[2])).strip() if place and is_own else ""
    return re.sub(r"in argument (\d+)", name_argument, str(error)) + (
        f"\n    {line}" if line else ""
    )
