"""Launches what Triton compiled on an emulated device."""

from __future__ import annotations

import ctypes
import functools
import linecache
import math
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from ..._code import CodeObject
from ..._compiler import Compiler
from ..._device import Buffer, Device
from ..._errors import KernelError, LaunchError, OptionError, ParseError
from ..._jit import Dim3, Jit, Kernel
from ..._options import CompileOptions
from ..._profile import Profile
from .._release import import_triton

_COPY_TO_LDS = re.compile(r"@llvm\.amdgcn\.[\w.]*load[\w.]*\.lds")
_profiler: list[Device] = []  # the one that launched last


@dataclass(frozen=True)
class Mode:
    """How kernels are run. The fields are those of `Device`, and of a launch."""

    device: str = "cpu"
    check: bool | None = None
    races: bool = False
    verify: bool = False
    time_limit: float | None = None
    profile: bool = False
    shipped_figures: bool = False
    strict: bool = False

    def __post_init__(self) -> None:
        if self.device not in ("cpu", "gcn"):
            raise OptionError(f"device is {self.device!r}, but must be 'cpu' or 'gcn'")

    @property
    def runs_machine_code(self) -> bool:
        return self.device == "gcn" or self.verify or self.profile

    @property
    def needs_shipped_code(self) -> bool:
        return self.runs_machine_code or self.shipped_figures

    @property
    def checks_promises(self) -> bool:
        """Machine code runs as it is shipped."""
        return bool(self.check or self.races) and not self.runs_machine_code


def mode_for(source: Any, ir: str, mode: Mode) -> Mode:
    """Only the gcn device finds a missing wait, and only in Gluon are the waits the user's."""
    is_gluon = getattr(getattr(source, "language", None), "name", "") == "GLUON"
    if mode.checks_promises and is_gluon and _COPY_TO_LDS.search(ir):
        return replace(mode, device="gcn")
    return mode


@functools.cache
def device_for(mode: Mode) -> Device:
    check = mode.races or (None if mode.verify and not mode.check else mode.check)
    return Device(
        "gcn" if mode.runs_machine_code else "cpu",
        check=check,
        races=mode.races,
        verify=mode.verify,
        profile=mode.profile,
    )


def take_profile() -> Profile:
    """The counts of the launches with `profile=True` since the last call."""
    return (_profiler[0] if _profiler else Device(profile=True)).take_profile()


def load(
    ir: str, shipped: CodeObject | None, settings: CompileOptions, compiler: Compiler, mode: Mode
) -> Kernel:
    """`shipped` is the code that a GPU would get. The mode may have no use for it."""
    jit = Jit(device_for(mode), compiler=compiler)
    try:
        if mode.verify:
            module = jit.load(ir, against=shipped, **settings)
        elif mode.runs_machine_code and shipped is not None:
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


def extent(shape: Iterable[int], strides: Iterable[int], item_size: int) -> int:
    """The bytes from the first element to the end of the last."""
    last = 0
    for size, stride in zip(shape, strides, strict=True):
        if size == 0:
            return 0
        last += (size - 1) * stride
    return last + item_size


def _adopt(device: Device, name: str, value: Any, with_gaps: bool, held: list[Buffer]) -> object:
    """What the kernel gets for an argument. `held` keeps memory known for a bare pointer."""
    if not hasattr(value, "data_ptr"):
        return value
    start, tensor = value.data_ptr(), getattr(value, "base", value)
    if hasattr(value, "ptr_range"):
        size, layout = value.ptr_range(), getattr(value, "layout_in_bytes", None)
    elif not hasattr(tensor, "stride"):
        return ctypes.c_void_p(start)
    elif (storage := tensor.untyped_storage()).device.type != "cpu":
        raise LaunchError(f"argument {name!r} is not a tensor in host memory")
    elif min(tensor.stride(), default=1) <= 0 and storage.nbytes():
        # Libraries set such a stride to take a dimension into the kernel's own hands.
        held.append(device.adopt(storage.data_ptr(), storage.nbytes()))
        return ctypes.c_void_p(start)
    else:
        unit = tensor.element_size()
        layout = tensor.shape, [it * unit for it in tensor.stride()], unit
        size = extent(*layout)
    buffer = device.adopt(start, size) if size else None
    return buffer.strided(*layout) if buffer and layout and with_gaps else buffer


def launch(
    kernel: Kernel,
    metadata: Any,
    grid: Dim3,
    arguments: list[tuple[str, Any]],
    source: Any,
    mode: Mode,
    with_gaps: bool = True,
) -> None:
    """Without `with_gaps`, the kernel may reach the gaps of a view through another pointer."""
    programs = grid if isinstance(grid, int) else math.prod(grid)
    if programs == 0:
        return
    device = kernel._device
    if mode.profile:
        _profiler[:] = [device]
    # Triton appends pointers to scratch memory of its own, and to its profiler's.
    own, profilers = (
        device.allocate(size * programs) if size else None
        for size in (getattr(metadata, f"{it}_scratch_size", 0) for it in ("global", "profile"))
    )
    held: list[Buffer] = []
    try:
        kernel.launch(
            *(_adopt(device, name, value, with_gaps, held) for name, value in arguments),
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
