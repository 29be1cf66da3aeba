"""With no option set, no kernel harms the host, on either emulated device."""

import ctypes
import signal

import numpy as np
import pytest
from lane_ir import lane_kernel, run_lanes

import wavejit

X = np.arange(64, dtype=np.int32)
COPY = lane_kernel("k", "i32", ["i32"], "%r = add i32 %a, 1")
SPIN = """br label %spin
  spin: %seen = load {} i32, ptr addrspace(1) %a.at
    %go = icmp sge i32 %seen, 0   br i1 %go, label %spin, label %done
  done: %r = add i32 %seen, 0"""
ENDLESS = [lane_kernel("k", "i32", ["i32"], SPIN.format(it)) for it in ("volatile", "")]


@pytest.mark.parametrize(
    ("out", "finding"),
    [
        (None, "out_of_bounds"),
        (np.zeros(63, "i4"), "out_of_bounds"),
        (np.frombuffer(bytes(256), "i4"), "read_only"),
    ],
)
def test_a_wild_store_is_an_error_with_fields(load, out, finding):
    with pytest.raises(wavejit.KernelError) as caught:
        load(COPY).kernel("k").launch(out, X, grid=1, block=64)
    assert (caught.value.finding, caught.value.workgroup) == (finding, (0, 0, 0))


def test_a_ctypes_pointer_is_followed_as_far_as_its_memory_is_mapped(load):
    out, kernel = np.zeros(64, "i4"), load(COPY).kernel("k")
    kernel.launch(ctypes.c_void_p(out.ctypes.data), X, grid=1, block=64)
    np.testing.assert_array_equal(out, X + 1)
    with pytest.raises(wavejit.KernelError, match="out-of-bounds"):
        kernel.launch(ctypes.c_void_p(1 << 21), X, grid=1, block=64)


@pytest.mark.parametrize("ir", ENDLESS, ids=["polling", "plain"])
def test_a_time_limit_stops_an_endless_kernel_and_the_device_goes_on(load, ir):
    kernel, out = load(ir).kernel("k"), np.zeros(64, "i4")
    with pytest.raises(wavejit.KernelError, match=r"workgroup \(0, 0, 0\).*time limit of 0.05"):
        kernel.launch(out, X, grid=1, block=64, time_limit=0.05)
    kernel.launch(out, ~X, grid=1, block=64)
    np.testing.assert_array_equal(out, ~X)


def test_a_signals_exception_stops_an_endless_kernel(load):
    kernel = load(ENDLESS[1]).kernel("k")
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    try:
        with pytest.raises(KeyboardInterrupt):
            kernel.launch(np.zeros(64, "i4"), X, grid=1, block=64, time_limit=60)
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_a_load_out_of_range_gives_zero_after_the_other_device_has_run():
    body = """%range = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(
                  ptr addrspace(1) %a.at, i16 0, i64 0, i32 159744)
              %r = call i32 @llvm.amdgcn.raw.ptr.buffer.load(ptr addrspace(8) %range, i32 0, i32 0, i32 0)
              store volatile i32 -1, ptr addrspace(3) @word"""  # noqa: E501
    ir = "@word = internal addrspace(3) global i32 poison" + lane_kernel("k", "i32", ["i32"], body)
    for device in "gcn", "cpu":
        module = wavejit.Jit(device).load(ir, arch="gfx942")
        assert not run_lanes(module, "k", "i32", np.int32, np.ones(64, np.int32)).any()
