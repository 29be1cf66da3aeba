import array
import ctypes
import gc
import struct
import weakref

import numpy as np
import pytest

import wavejit

IR = """
@counter = addrspace(1) externally_initialized global i32 5
define amdgpu_kernel void @bump(i32 %by) {
  atomicrmw add ptr addrspace(1) @counter, i32 %by monotonic
  ret void
}
define amdgpu_kernel void @address(ptr addrspace(1) %out, ptr addrspace(1) %of) {
  store ptr addrspace(1) %of, ptr addrspace(1) %out
  ret void
}
define amdgpu_kernel void @pair(ptr addrspace(1) %out, { i32, float } %value) {
  store { i32, float } %value, ptr addrspace(1) %out
  ret void
}
"""


class OnlyDlpack:
    def __init__(self, array, device=(1, 0)):
        self.array, self.device = array, device

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, stream=None):
        """Labels host memory as the given device's, as the recording runtime's memory is."""
        self.stream = stream
        capsule = self.array.__dlpack__()
        pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
            ("PyCapsule_GetPointer", ctypes.pythonapi)
        )(capsule, b"dltensor")
        (ctypes.c_int32 * 2).from_address(pointer + 8)[:] = self.device
        return capsule


class VersionedDlpack(OnlyDlpack):
    def __dlpack__(self, **keywords):
        return self.array.__dlpack__(**keywords)


class GpuArray:
    def __init__(self, address, **fields):
        fields = {"shape": (4,), "typestr": "<f4", "data": (address, False), "version": 3} | fields
        self.__cuda_array_interface__ = fields


@pytest.fixture(scope="module")
def jit():
    return wavejit.Jit(device="cpu")


@pytest.fixture
def module(jit):
    return jit.load(IR)


@pytest.fixture
def gpu(build_dir):
    return wavejit.Jit(wavejit.Device("hip", hip_library=build_dir / "lib/librecording_hip.so"))


def test_numpy_arrays_hold_the_result_when_launch_returns(jit, saxpy):
    x, y = np.random.default_rng(0).standard_normal((2, 1000), np.float32)
    expected = 2 * x + y
    jit.load(saxpy.read_text()).kernel("saxpy").launch(y, x, 2, np.int64(1000), grid=4, block=256)
    np.testing.assert_allclose(y, expected, atol=1e-6)


def test_no_protocol_copies(module):
    out, values, plain = np.zeros(1, np.uint64), np.zeros((3, 4), np.float32), array.array("i", [1])
    frozen = np.frombuffer(b"abcd", np.uint8)
    for given, address in [
        (values[1:], values.ctypes.data + 16),
        (OnlyDlpack(values[2]), values.ctypes.data + 32),
        (VersionedDlpack(values), values.ctypes.data),
        (plain, plain.buffer_info()[0]),
        (frozen, frozen.ctypes.data),
        (None, 0),
    ]:
        module.kernel("address").launch(out, given, grid=1, block=(1, 1))
        assert out[0] == address


F32 = np.zeros(8, np.float32)


@pytest.mark.parametrize(
    ("position", "value", "cause"),
    [
        (0, F32[::2], "not contiguous"),
        (0, OnlyDlpack(F32.reshape(2, 4).T), "not contiguous"),
        (0, F32.astype(np.float64), "dtype f64"),
        (0, VersionedDlpack(F32.astype(np.int32)), "dtype i32"),
        (0, F32.astype(">f4"), "big-endian"),
        (0, np.frombuffer(bytes(32), np.float32), "read-only"),
        (0, VersionedDlpack(np.frombuffer(bytes(32), np.float32)), "read-only"),
        (0, np.zeros(33, np.uint8)[1:].view(np.float32), "not aligned"),
        (1, np.array([None]), "Python objects"),
        (1, GpuArray(4096), "GPU memory"),
        (1, OnlyDlpack(F32, (10, 0)), "GPU memory"),
        (1, OnlyDlpack(F32, (2, 0)), "neither"),
        (1, [1.0], "not list"),
        (1, np.float32(1), "must be an array"),
        (2, F32[:1], "must be a number"),
        (2, "2", "must be a number"),
        (2, 1e300, ""),
        (3, 1.5, ""),
        (3, 2**31, "does not fit i32"),
        (3, -(2**70), "does not fit"),
    ],
)
def test_a_wrong_argument_is_named(jit, saxpy, position, value, cause):
    kernel = jit.load(saxpy).kernel("saxpy", signature="*f32, *const f32, f32, i32")
    arguments = [F32, F32, 1.0, 8]
    arguments[position] = value
    with pytest.raises(wavejit.LaunchError, match=f"argument {position}.*{cause}"):
        kernel.launch(*arguments, grid=1, block=64)


def test_a_wrong_count_shape_or_signature_is_refused(module):
    bump = module.kernel("bump")
    for arguments, grid, text in [
        ((), 1, "takes 1"),
        ((1,), 1.0, "grid"),
        ((1,), 0, "grid"),
        ((2**32,), 1, "argument 0"),
        ((2**64,), 1, "argument 0"),
    ]:
        with pytest.raises(wavejit.LaunchError, match=text):
            bump.launch(*arguments, grid=grid, block=1)
    for signature in ["f32", "*i32", "i32, i32", "int"]:
        with pytest.raises(wavejit.OptionError, match="bump"):
            module.kernel("bump", signature)


def test_a_struct_takes_its_bytes(module):
    for value in [struct.pack("if", 7, 2.5), np.array((7, 2.5), "i4,f4")[()]]:
        out = bytearray(8)
        module.kernel("pair").launch(out, value, grid=1, block=1)
        assert struct.unpack("if", out) == (7, 2.5)


@pytest.mark.parametrize("lazy", [False, True])
def test_a_prepared_launch_repeats_and_globals_persist(jit, lazy):
    module = jit.load(IR, lazy=lazy)
    launch = module.kernel("bump").prepare(1, grid=2, block=8)
    launch.launch()
    launch.set_argument(0, ctypes.c_int(100))
    launch.launch()
    assert struct.unpack("i", bytes(module.variable("counter"))) == (5 + 16 + 1600,)


def test_a_prepared_launch_keeps_its_arrays_alive(module):
    out = np.zeros(1, np.uint64)
    alive = weakref.ref(out)
    launch = module.kernel("address").prepare(out, None, grid=1, block=1)
    del out
    gc.collect()
    assert alive() is not None
    del launch
    assert alive() is None


def test_buffers_streams_and_events(jit, saxpy):
    device, x = jit.device, np.arange(64, dtype=np.float32)
    first, second = device.create_stream(), device.create_stream()
    both, result = device.allocate(2 * x.nbytes), np.empty_like(x)
    y = both.slice(x.nbytes, x.nbytes)
    start = first.record()
    first.fill(both, 0)
    first.write(y, x + 1)
    second.wait(first.record())
    jit.load(saxpy).kernel("saxpy").launch(
        y, device.upload(x), 3, 64, grid=1, block=64, stream=second
    )
    second.read(result, y)
    assert second.record().milliseconds_since(start) >= 0
    np.testing.assert_array_equal(result, 4 * x + 1)
    assert device.adopt(x).address == x.ctypes.data
    for misuse in [
        lambda: y.write(np.zeros(65, "f4")),
        lambda: y.read(b"abc"),
        lambda: y.slice(-1, 1),
    ]:
        with pytest.raises(wavejit.OptionError):
            misuse()


def test_checking_mode_raises_and_the_host_lives_on(saxpy):
    kernel = wavejit.Jit(check=True).load(saxpy).kernel("saxpy")
    with pytest.raises(wavejit.KernelError) as caught:
        kernel.launch(F32.copy(), F32, 1.0, 9, grid=1, block=64)
    assert caught.value.kernel == "saxpy"


def test_a_gpu_takes_its_own_arrays_and_no_others(gpu):
    kernel, memory = gpu.load(IR).kernel("address"), gpu.device.allocate(16)
    stream, shared = gpu.device.create_stream(), OnlyDlpack(F32, (10, 0))
    kernel.launch(GpuArray(memory.address, stream=1), shared, grid=1, block=1, stream=stream)
    stream.synchronize()
    assert shared.stream == stream.handle != 0
    assert gpu.device.adopt(GpuArray(memory.address)).address == memory.address
    for value, cause in [
        (F32, "host memory"),
        (OnlyDlpack(F32, (10, 1)), "on GPU 1"),
        (GpuArray(memory.address, strides=(8,)), "not contiguous"),
        (GpuArray(memory.address, shape="wide"), "protocol"),
    ]:
        with pytest.raises(wavejit.LaunchError, match=f"argument 1.*{cause}"):
            kernel.launch(memory, value, grid=1, block=1)


def test_a_gpu_loads_saved_code(gpu):
    bundle = gpu.compiler.compile_bundle(IR, ["gfx1030", gpu.device.arch])
    assert gpu.load(bundle).code == bundle.entries[1]


def test_packed_arguments_pinned_memory_and_a_streams_memory(jit, saxpy):
    kernel, stream = jit.load(saxpy).kernel("saxpy"), jit.device.create_stream()
    y, x = jit.device.allocate_pinned(256), stream.allocate(256)
    values = np.frombuffer(y.view(), np.float32)
    values[:] = 1
    stream.write(x, np.arange(64, dtype=np.float32))
    packed = struct.pack("PPfi", y.address, x.address, 2, 64)
    kernel.launch_packed(packed, grid=1, block=64, stream=stream, cooperative=True)
    stream.synchronize()
    np.testing.assert_array_equal(values, 1 + 2 * np.arange(64))
    with pytest.raises(wavejit.LaunchError, match="24"):
        kernel.launch_packed(packed[:-4], grid=1, block=64)
    with pytest.raises(wavejit.LaunchError, match="cooperative"):
        kernel.launch_packed(
            packed, grid=kernel.resident_workgroups(64) + 1, block=64, cooperative=True
        )


def test_an_integer_is_an_address_unless_it_is_too_small_for_one(jit, module):
    out = jit.device.upload(np.ones(1, np.uint64))
    for address in [0, out.address, np.uint64(out.address + 4)]:
        module.kernel("address").launch(out.address, address, grid=1, block=1)
        assert out.read(np.zeros(1, np.uint64)) == address
    for wrong in [1000, -(2**40), 2**64, True]:
        with pytest.raises(wavejit.LaunchError, match="argument 0.*an address"):
            module.kernel("address").launch(wrong, 0, grid=1, block=1)
    with pytest.raises(wavejit.KernelError, match="out-of-bounds"):
        module.kernel("address").launch(1 << 17, 0, grid=1, block=1)


@pytest.mark.parametrize("wrap", [lambda it: it, OnlyDlpack])
def test_a_buffer_shares_its_memory_through_dlpack(jit, wrap):
    buffer = jit.device.upload(np.arange(8, dtype=np.float32))
    part = buffer.slice(8, 16)
    view = np.from_dlpack(wrap(part))
    buffer.write(np.full(3, 9, np.float32))
    watched = weakref.ref(part)
    del buffer, part
    gc.collect()
    assert view.view(np.float32).tolist() == [9, 3, 4, 5] and watched() is not None
    del view
    assert watched() is None


def test_a_gpus_buffer_and_kernel_say_where_they_are(gpu, module):
    buffer = gpu.device.allocate(16)
    assert buffer.__dlpack_device__() == (10, 0)
    assert gpu.device.adopt(buffer).address == buffer.address
    assert np.from_dlpack(gpu.device.allocate_pinned(16)).shape == (16,)
    with pytest.raises(BufferError):
        buffer.__dlpack__(dl_device=(1, 0))
    on_gpu = gpu.load(IR)
    first, second = on_gpu.kernel("bump"), on_gpu.kernel("pair")
    assert 0 != first.handle != second.handle and first.module_handle == second.module_handle != 0
    assert module.kernel("bump").handle == 0
