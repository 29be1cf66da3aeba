"""Everything that wavejit raises. All of it pickles, with its fields."""

import concurrent.futures
from pathlib import Path
from typing import Any, Literal

from ._reports import KernelInfo, kernel_info


class Error(Exception):
    """The base of every failure. `kernel` names the kernel at fault, if there is one."""

    kernel: str | None = None


class OptionError(Error, ValueError):
    """An option, an argument or an environment variable has an unusable value."""


class ParseError(Error):
    """The input is not valid LLVM IR, or no valid code object. A `line` of 0 is no one place."""

    line: int = 0
    column: int = 0


class CompileError(Error):
    """Valid IR that cannot become code for this GPU."""


class LinkError(Error):
    """A symbol is undefined, or defined twice."""


class SpillError(Error):
    """The spill policy rejected `kernels`: every kernel at fault, and no other."""

    kernels: tuple[KernelInfo, ...] = ()


class LimitError(Error):
    """The input is past one of the stated limits."""


class WorkerError(Error):
    """Another process crashed, timed out or ran out of memory while it compiled.

    `fault` says which. `reproducer` is a folder with the input and a script that repeats it.
    """

    fault: Literal["crash", "timeout", "memory"] = "crash"
    reproducer: Path | None = None


class CancelledError(Error, concurrent.futures.CancelledError):
    """The compile was cancelled."""


class IoError(Error):
    """A file could not be read or written."""


class DeviceError(Error):
    """A device is missing, or its runtime failed."""


class LaunchError(Error):
    """A launch does not fit the kernel. Nothing ran."""


class KernelError(Error):
    """A kernel trapped, or an emulated device found a bug in it.

    Attributes:
        finding: The kind of bug, such as `"out_of_bounds"`. It is `"none"` from a GPU.
        workgroup: The three indices of the workgroup at fault, if they are known.
        work_item: Those of the work-item, within its workgroup.
        source: The position in the source, if the IR has debug information.
    """

    finding: str = "none"
    workgroup: tuple[int, int, int] | None = None
    work_item: tuple[int, int, int] | None = None
    source: str | None = None


# In the order of wavejit::ErrorKind.
_BY_KIND = (
    OptionError,
    ParseError,
    CompileError,
    LinkError,
    SpillError,
    LimitError,
    WorkerError,
    CancelledError,
    IoError,
    DeviceError,
    LaunchError,
    KernelError,
)


def from_native(kind: int, message: str, fields: dict[str, Any]) -> Error:
    if "kernels" in fields:
        fields["kernels"] = tuple(map(kernel_info, fields["kernels"]))
    if "reproducer" in fields:
        fields["reproducer"] = Path(fields["reproducer"]) if fields["reproducer"] else None
    error = _BY_KIND[kind](message)
    vars(error).update(fields)
    return error


def expect(value: object, name: str, *types: type) -> None:
    """Raises an `OptionError` unless the value has one of the types."""
    if not isinstance(value, types):
        wanted = " or ".join(kind.__name__ for kind in types)
        raise OptionError(f"{name} must be {wanted}, not {type(value).__name__}")
