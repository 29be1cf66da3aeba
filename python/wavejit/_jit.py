"""Loads and launches kernels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias, TypedDict, TypeVar

from . import _core, _torch
from ._code import Bundle, CodeObject
from ._compiler import Compiler
from ._device import Buffer, Device, Stream
from ._errors import LaunchError, OptionError, expect
from ._futures import interruptible
from ._options import CompileOptions, CompilerOptions, DeviceKind, Source, lay_out
from ._reports import KernelInfo, kernel_info
from ._signature import parse_signature
from ._target import Target

if TYPE_CHECKING:
    from typing_extensions import Unpack

T = TypeVar("T")
Dim3: TypeAlias = int | tuple[int, ...] | list[int]


class LaunchOptions(TypedDict, total=False):
    """The keywords of `Kernel.launch`, beside its grid, block and stream.

    Attributes:
        shared: Bytes of dynamic LDS for each workgroup.
        cooperative: Runs all workgroups at once, so that they may wait for each other.
        stack_bytes: The dynamic stack of each lane.
        time_limit: Seconds after which an emulated device stops the kernel with a `KernelError`.
    """

    shared: int
    cooperative: bool
    stack_bytes: int
    time_limit: float | None


def _unwrap(stream: Stream | None) -> _core.Stream | None:
    if stream is None:
        return None
    expect(stream, "stream", Stream)
    return stream._native


def _stream_for(device: Device, stream: Stream | None, on_tensors: bool) -> _core.Stream | None:
    """With none named, a launch on PyTorch's tensors takes its place among PyTorch's work."""
    if on_tensors and device.kind == "hsa":  # which shares no queue with it
        _torch.current_stream(device.ordinal).synchronize()
    elif on_tensors and stream is None:
        current = _torch.current_stream(device.ordinal)
        native = device._torch_stream
        if native is None or native.handle() != current.cuda_stream:
            native = device._native.adopt_stream(current.cuda_stream)
            device._torch_stream = native if _torch.is_never_destroyed(current) else None
        return native
    return _unwrap(stream)


def _finish(device: Device, on_tensors: bool) -> None:
    if on_tensors and device.kind == "hsa":
        device.synchronize()


def _are_on_tensors(device: Device, arguments: Sequence[object]) -> bool:
    return not device.host_memory and _torch.holds_tensors(arguments)


class PreparedLaunch:
    """A launch that was checked and packed once. It keeps its arguments alive."""

    def __init__(
        self, native: _core.PreparedLaunch, device: Device, stream: Stream | None, on_tensors: bool
    ) -> None:
        """For wavejit's own use: see `Kernel.prepare`."""
        self._native = native
        self._device = device
        self._stream = stream
        self._on_tensors = on_tensors

    def launch(self, stream: Stream | None = None) -> None:
        """Launches it, on its own stream or on another."""
        if not self._on_tensors:
            return self._native.launch(_unwrap(stream))
        self._native.launch(_stream_for(self._device, stream or self._stream, True))
        return _finish(self._device, True)

    def set_argument(self, position: int, value: object) -> None:
        """Checks and replaces one argument. Not safe while another thread uses this object."""
        self._native.set_argument(position, value)
        self._on_tensors |= _are_on_tensors(self._device, [value])


class Kernel:
    """A kernel on a device. It keeps its module loaded. Thread-safe."""

    def __init__(
        self, native: _core.Kernel, device: Device, signature: str | Sequence[str] | None
    ) -> None:
        """For wavejit's own use: see `Module.kernel`."""
        self._native = native
        self._device = device
        types = [] if signature is None else parse_signature(signature, self.info)
        self._launcher = _core.Launcher(native, device._native, types)

    @cached_property
    def info(self) -> KernelInfo:
        """Its registers and parameters."""
        return kernel_info(self._native.info())

    @property
    def code(self) -> CodeObject:
        """The code object that holds it: in a lazy module, only a part of the whole."""
        return CodeObject(self._native.code())

    @property
    def handle(self) -> int:
        """The `hipFunction_t`, valid while this kernel is held; 0 on an emulated device."""
        return self._native.handle()

    @property
    def module_handle(self) -> int:
        """Likewise the `hipModule_t`."""
        return self._native.module_handle()

    def launch(
        self,
        *arguments: object,
        grid: Dim3,
        block: Dim3,
        stream: Stream | None = None,
        **options: Unpack[LaunchOptions],
    ) -> None:
        """Queues the kernel on `grid` workgroups of `block` work-items.

        A pointer takes a `Buffer`, `None`, an address, or a C-contiguous array on the kernel's
        device, through the buffer protocol, DLPack or `__cuda_array_interface__`. No array is
        copied. A launch on host arrays returns when the kernel has finished. A number takes its
        parameter's type, and a struct takes its bytes. What does not fit raises a `LaunchError`,
        and nothing runs.

        With no `stream`, a launch on PyTorch's tensors goes on PyTorch's current one.
        """
        on_tensors = _are_on_tensors(self._device, arguments)
        queue = _stream_for(self._device, stream, on_tensors)
        self._launcher.launch(arguments, (grid, block, queue, options))
        _finish(self._device, on_tensors)

    def launch_packed(
        self,
        packed: object,
        *,
        grid: Dim3,
        block: Dim3,
        stream: Stream | None = None,
        **options: Unpack[LaunchOptions],
    ) -> None:
        """`launch`, from bytes that hold each argument at its offset. Their size is checked."""
        if isinstance(packed, tuple):
            raise LaunchError("packed must be bytes, not tuple")
        self._launcher.launch(packed, (grid, block, _unwrap(stream), options))

    def resident_workgroups(self, block: Dim3, shared: int = 0) -> int:
        """The largest grid of a cooperative launch."""
        return self._launcher.resident_workgroups((1, block, None, {"shared": shared}))

    def prepare(
        self,
        *arguments: object,
        grid: Dim3,
        block: Dim3,
        stream: Stream | None = None,
        **options: Unpack[LaunchOptions],
    ) -> PreparedLaunch:
        """Makes the checks of `launch` once, for many launches."""
        on_tensors = _are_on_tensors(self._device, arguments)
        queue = _stream_for(self._device, stream, on_tensors)
        native = self._launcher.prepare(arguments, (grid, block, queue, options))
        return PreparedLaunch(native, self._device, stream, on_tensors)

    def __repr__(self) -> str:
        return f"<wavejit.Kernel {self.info.name}>"


class Module:
    """Code on a device, with its own copy of its globals. Thread-safe."""

    def __init__(
        self, native: _core.Module, device: Device, compiler: _core.Compiler, lazy: bool
    ) -> None:
        """For wavejit's own use: see `Jit.load`."""
        self._native = native
        self._device = device
        self._compiler = compiler if lazy or device.host_memory else None
        self._kernels: dict[str, _core.Kernel] = {}

    @property
    def kernel_names(self) -> tuple[str, ...]:
        """In the module's order."""
        return self._native.kernel_names()

    @cached_property
    def code(self) -> CodeObject:
        """The whole module's code. A lazy module has to compile all of itself for this."""
        return CodeObject(self._fetch(self._native.code))

    def kernel(self, name: str, signature: str | Sequence[str] | None = None) -> Kernel:
        """Looks a kernel up. A `signature` such as `"*f32, *const f32, f32, i32"` makes its
        launches check each array's dtype and each integer's sign too; `_` stands for any type.
        """
        expect(name, "name", str)
        if name not in self._kernels:
            self._kernels[name] = self._fetch(lambda: self._native.kernel(name))
        return Kernel(self._kernels[name], self._device, signature)

    def variable(self, name: str) -> Buffer:
        """The memory of a global variable."""
        return Buffer(self._device, self._fetch(lambda: self._native.variable(name)))

    def _fetch(self, action: Callable[[], T]) -> T:
        return action() if self._compiler is None else interruptible(action, self._compiler)


class Jit:
    """A compiler and a device. Its modules may outlive it. Thread-safe.

    Attributes:
        device: Where its kernels run.
        compiler: What compiles them.
    """

    def __init__(
        self,
        device: Device | DeviceKind | None = None,
        *,
        check: bool | None = None,
        compiler: Compiler | None = None,
        **options: Unpack[CompilerOptions],
    ) -> None:
        """With no `device`: a GPU if there is one, else the CPU device, with a warning in the log.

        `check` is that of `Device`, and `options` are those of `Compiler`.
        """
        if compiler is not None and options:
            raise OptionError("give either a compiler or its options, not both")
        if isinstance(device, Device) and check is not None:
            raise OptionError("give check to the Device itself")
        self.compiler = Compiler(**options) if compiler is None else compiler
        expect(self.compiler, "compiler", Compiler)
        if not isinstance(device, Device):
            device = Device(device, check=check)
        self.device = device

    @property
    def target(self) -> Target:
        """The GPU to write IR for."""
        return self.device.target

    def load(
        self,
        ir: Source | CodeObject | Bundle,
        *,
        lazy: bool = False,
        against: CodeObject | None = None,
        **options: Unpack[CompileOptions],
    ) -> Module:
        """Compiles IR for the device, or finds it in the cache, and loads it.

        A code object or a bundle is loaded with no compile, except on the CPU device. `lazy`
        compiles each kernel when it is first asked for. A device that verifies compares the IR
        with the code object `against`, if one is given, in place of wavejit's own code.
        """
        source = bytes(ir) if isinstance(ir, CodeObject | Bundle) else ir
        request = _core.Request(*lay_out(source, options))
        device, compiler = self.device._native, self.compiler._native
        if against is not None:
            expect(against, "against", CodeObject)
        code = None if against is None else against._native
        return Module(
            interruptible(
                lambda: _core.load(device, compiler, request, bool(lazy), code), compiler
            ),
            self.device,
            compiler,
            lazy,
        )
