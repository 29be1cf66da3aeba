"""Devices, with their memory and streams."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import TypeVar

from . import _core, _dlpack, _log
from ._errors import expect
from ._options import DeviceKind, PathLike
from ._profile import Profile
from ._target import Target

T = TypeVar("T")


class Buffer:
    """Device memory, freed when the last reference has gone. Sizes and offsets are in bytes.

    `write`, `read` and `fill` wait for all earlier work on the device, and then for their own.
    `Stream` has the forms that do not wait.
    """

    def __init__(self, device: Device, native: _core.Buffer, owner: object = None) -> None:
        """For wavejit's own use: see `Device.allocate`."""
        self._wavejit_buffer = native  # the name by which a launch knows a buffer
        self._device = device
        self._owner = owner

    @property
    def address(self) -> int:
        """The address on the device."""
        return self._wavejit_buffer.address()

    @property
    def size(self) -> int:
        """In bytes."""
        return self._wavejit_buffer.size()

    def slice(self, offset: int, size: int) -> Buffer:
        """A part of this buffer, which keeps the whole alive."""
        return Buffer(self._device, self._wavejit_buffer.slice(offset, size), self._owner)

    def strided(self, shape: Sequence[int], strides: Sequence[int], element_bytes: int) -> Buffer:
        """The same memory as an array, so that `check` finds an access between its elements."""
        dimensions = list(zip(shape, strides, strict=True))
        return Buffer(
            self._device, self._wavejit_buffer.strided(dimensions, element_bytes), self._owner
        )

    def write(self, source: object) -> None:
        """Copies a host array to the start of the buffer."""
        self._wavejit_buffer.write(source)

    def read(self, destination: T) -> T:
        """Fills a host array from the start of the buffer, and returns that array."""
        self._wavejit_buffer.read(destination)
        return destination

    def fill(self, byte: int) -> None:
        """Sets every byte."""
        self._wavejit_buffer.fill(byte)

    def __dlpack_device__(self) -> tuple[int, int]:
        if self._device.host_memory:
            return _dlpack.HOST, 0
        return _dlpack.AMD_GPU, self._device.ordinal

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """Shares its bytes, as one dimension of `uint8`, once the device's work has finished."""
        place = self.__dlpack_device__()
        if copy or (dl_device is not None and tuple(dl_device) != place):
            raise BufferError("a Buffer is shared where it is. Use read() for a copy.")
        if stream != _dlpack.NO_WAIT:
            self._device.synchronize()
        is_versioned = max_version is not None and max_version[0] >= 1
        return self._wavejit_buffer.to_dlpack(self, place, is_versioned)

    def __bytes__(self) -> bytes:
        return bytes(self.read(bytearray(self.size)))

    def __repr__(self) -> str:
        return f"<wavejit.Buffer of {self.size} bytes at {self.address:#x}>"


class PinnedBuffer(Buffer):
    """Host memory that the device reaches in place."""

    def view(self) -> memoryview:
        """Its bytes, for `numpy.frombuffer` and the like. The view keeps the buffer alive."""
        memory = (ctypes.c_char * self.size).from_address(self.address)
        vars(memory)["owner"] = self
        return memoryview(memory).cast("B")

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.HOST, 0


class Event:
    """A point in a stream's work."""

    def __init__(self, native: _core.Event) -> None:
        """For wavejit's own use: see `Stream.record`."""
        self._native = native

    def ready(self) -> bool:
        """Whether the work before it has finished."""
        return self._native.ready()

    def synchronize(self) -> None:
        """Waits until it is ready."""
        self._native.synchronize()

    def milliseconds_since(self, start: Event) -> float:
        """Waits for both events, then gives the device's time from `start` to this one."""
        expect(start, "start", Event)
        return self._native.since(start._native)


class Stream:
    """A queue of work that runs in order. Only events order one stream against another."""

    def __init__(self, device: Device, native: _core.Stream) -> None:
        """For wavejit's own use: see `Device.create_stream`."""
        self._native = native
        self._device = device
        self._captured: list[object] = []

    @property
    def handle(self) -> int:
        """The `hipStream_t` or `hsa_queue_t*`; 0 on an emulated device."""
        return self._native.handle()

    def write(self, destination: Buffer, source: object) -> None:
        """Queues a copy from a host array, which must not change until the stream has passed it."""
        self._hold(self._native.write(_unwrap(destination, "destination"), source), destination)

    def read(self, destination: object, source: Buffer) -> None:
        """Queues a copy to a host array, which holds the result once the stream has passed it."""
        self._hold(self._native.read(destination, _unwrap(source, "source")), source)

    def copy(self, destination: Buffer, source: Buffer) -> None:
        """Queues a copy of all of `source` to the start of `destination`."""
        self._native.copy(_unwrap(destination, "destination"), _unwrap(source, "source"))

    def fill(self, destination: Buffer, byte: int) -> None:
        """Queues the setting of every byte."""
        self._native.fill(_unwrap(destination, "destination"), byte)

    def allocate(self, size: int) -> Buffer:
        """Memory for this stream's work. Dropping it waits for nothing: the stream releases it."""
        return Buffer(self._device, self._native.allocate(size))

    def record(self) -> Event:
        """Marks the end of the work that the stream holds now."""
        return Event(self._native.record())

    def wait(self, event: Event) -> None:
        """Holds back this stream's later work until `event` is ready."""
        expect(event, "event", Event)
        self._native.wait(event._native)

    def synchronize(self) -> None:
        """Waits for all of its work."""
        self._native.synchronize()
        _release_finished_copies()

    def _hold(self, *owners: object) -> None:
        if self._native.is_capturing():  # the copy runs at each replay, and no event tells when
            self._captured.append(owners)
            return
        _copies_in_flight[self._native.record()] = owners
        _release_finished_copies()


# The memory that queued copies use. It must outlive them, even if their stream is dropped.
_copies_in_flight: dict[_core.Event, object] = {}


def _release_finished_copies() -> None:
    for event in list(_copies_in_flight):
        if event.ready():
            _copies_in_flight.pop(event, None)


def _unwrap(buffer: Buffer, name: str) -> _core.Buffer:
    expect(buffer, name, Buffer)
    return buffer._wavejit_buffer


class Device:
    """One GPU, or the host standing in for one. Thread-safe.

    Attributes:
        kind: `"hip"`, `"hsa"`, or one of the emulated devices, `"cpu"` and `"gcn"`.
        ordinal: Which GPU, counted from 0.
        name: What the runtime calls it.
        arch: Its target id. Empty for an emulated device that was given none.
        compute_units: Threads, on an emulated device.
        lds_bytes: The most LDS for one workgroup. 0 on an emulated device.
        fallback_reason: Why this is the CPU device, if any device would have done.
        host_memory: Whether its kernels work on host arrays.
    """

    def __init__(
        self,
        kind: DeviceKind | None = None,
        ordinal: int = 0,
        *,
        arch: str | None = None,
        check: bool | None = None,
        races: bool = False,
        run_optimized: bool = False,
        verify: bool = False,
        rough: bool = False,
        profile: bool = False,
        hip_library: PathLike | None = None,
        hsa_library: PathLike | None = None,
    ) -> None:
        """With no `kind`: `WAVEJIT_DEVICE`, else a GPU if there is one, else the CPU device.

        An emulated device stands in for the GPU `arch`, and checks the bounds of each access.
        `check=True` adds the slower checks, `races` also looks for races on global memory, and
        `check=False` turns all checks off. `run_optimized` makes the CPU device run the IR from
        after the optimiser. `verify` compares the machine code's results with the IR's, and `rough`
        makes approximate instructions err as far as they may. `profile` counts for `take_profile`.
        Those three imply the gcn device.
        """
        options = {
            "device": kind,
            "ordinal": ordinal,
            "arch": arch,
            "check": check,
            "races": races,
            "run_optimized": run_optimized,
            "verify": verify,
            "rough": rough,
            "profile": profile,
            "hip_library": hip_library,
            "hsa_library": hsa_library,
        }
        self._native = _core.Device(options, _log.native_level())
        info = self._native.info()
        self.kind, self.ordinal, self.name, self.arch, self.compute_units, self.lds_bytes = info[:6]
        self.fallback_reason, self.host_memory = info[6:]
        # The last that PyTorch had. While it is held, a capture on it is seen.
        self._torch_stream: _core.Stream | None = None

    @staticmethod
    def count(kind: DeviceKind | None = None) -> int:
        """How many ordinals there are: 0 if the kind named has no runtime or no GPU."""
        return _core.count_devices({"device": kind})

    @property
    def target(self) -> Target:
        """The GPU to write IR for. An emulated device that was given no `arch` says gfx942."""
        return Target(**self._native.target())

    def allocate(self, size: int) -> Buffer:
        """`size` bytes, uninitialised and aligned to 256."""
        return Buffer(self, self._native.allocate(size))

    def allocate_pinned(self, size: int) -> PinnedBuffer:
        """`size` bytes of host memory that kernels reach, and that streams copy without waiting."""
        return PinnedBuffer(self, self._native.allocate_pinned(size))

    def upload(self, source: object) -> Buffer:
        """A new buffer that holds a copy of a host array."""
        return Buffer(self, self._native.upload(source))

    def adopt(self, memory: object, size: int | None = None) -> Buffer:
        """Wraps an array that is on this device, or an address and a size, with no copy."""
        if size is None and not isinstance(memory, int):
            return Buffer(self, *self._native.adopt_array(memory))
        return Buffer(self, self._native.adopt(memory, size))

    @property
    def default_stream(self) -> Stream:
        """Where a launch goes when it names no stream."""
        return Stream(self, self._native.default_stream())

    def create_stream(self) -> Stream:
        """A new stream."""
        return Stream(self, self._native.create_stream())

    def adopt_stream(self, handle: int) -> Stream:
        """Wraps a `hipStream_t`, such as PyTorch's `stream.cuda_stream`, which must outlive it."""
        return Stream(self, self._native.adopt_stream(handle))

    def synchronize(self) -> None:
        """Waits for the work of every stream."""
        self._native.synchronize()
        _release_finished_copies()

    def take_profile(self) -> Profile:
        """The counts of the launches since the last call, on a device with `profile=True`."""
        return Profile(self._native.take_profile())

    def __repr__(self) -> str:
        return f"<wavejit.Device {self.kind}:{self.ordinal} {self.name}>"
