"""An embeddable JIT for AMD GPUs: LLVM IR in, a checked and cached code object out.

    code = wavejit.Compiler().compile(ir, arch="gfx942")
    print(code)  # the register table

    module = wavejit.Jit(device="cpu").load(ir)
    module.kernel("saxpy").launch(y, x, 2.0, n, grid=blocks, block=256)

Every failure is a `wavejit.Error`. The log goes to the `logging` logger "wavejit".
"""

from . import _core
from ._cache import CacheFolder, CacheUsage
from ._code import Bundle, CodeObject
from ._compiler import Compiler
from ._device import Buffer, Device, Event, PinnedBuffer, Stream
from ._errors import (
    CancelledError,
    CompileError,
    DeviceError,
    Error,
    IoError,
    KernelError,
    LaunchError,
    LimitError,
    LinkError,
    OptionError,
    ParseError,
    SpillError,
    WorkerError,
)
from ._futures import CompileFuture
from ._jit import Jit, Kernel, LaunchOptions, Module, PreparedLaunch
from ._options import CompileOptions, CompilerOptions
from ._profile import Profile
from ._reports import ArgumentInfo, CompileReport, KernelInfo, Occupancy, RepairAttempt
from ._target import Target, find_target, targets

__version__: str = _core.version
llvm_version: str = _core.llvm_version

__all__ = [
    "ArgumentInfo",
    "Buffer",
    "Bundle",
    "CacheFolder",
    "CacheUsage",
    "CancelledError",
    "CodeObject",
    "CompileError",
    "CompileFuture",
    "CompileOptions",
    "CompileReport",
    "Compiler",
    "CompilerOptions",
    "Device",
    "DeviceError",
    "Error",
    "Event",
    "IoError",
    "Jit",
    "Kernel",
    "KernelError",
    "KernelInfo",
    "LaunchError",
    "LaunchOptions",
    "LimitError",
    "LinkError",
    "Module",
    "Occupancy",
    "OptionError",
    "ParseError",
    "PinnedBuffer",
    "PreparedLaunch",
    "Profile",
    "RepairAttempt",
    "SpillError",
    "Stream",
    "Target",
    "WorkerError",
    "find_target",
    "llvm_version",
    "targets",
]

# Tracebacks name an error where users find it.
for _name in __all__:
    if isinstance(globals()[_name], type) and issubclass(globals()[_name], Error):
        globals()[_name].__module__ = __name__
