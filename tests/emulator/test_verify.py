"""A launch as IR and as machine code: what must agree, and what may differ."""

import numpy as np
import pytest
from judge import stock_code
from lane_ir import lane_kernel, run_lanes

import wavejit

RANDOM = np.random.default_rng(0)
FLOATS = RANDOM.standard_normal(256).astype("f4")


def verified(ir, rough=False, **options):
    return wavejit.Jit(wavejit.Device(verify=True, rough=rough)).load(ir, arch="gfx942", **options)


def code_of(ir):
    return wavejit.Compiler().compile(ir, arch="gfx942")


def of_floats(body):
    return lane_kernel("k", "float", ["float"], body)


def test_a_miscompile_of_stock_llvm_is_reported_with_its_element():
    body = "%n = sext i8 %a to i32  %odd = or i8 %a, 127  %d = sext i8 %odd to i32"
    ir = lane_kernel("k", "i32", ["i8"], body + "  %r = sdiv i32 %n, %d")
    values = np.arange(64, 192).astype("i1")
    run_lanes(verified(ir), "k", "i32", "i4", values)
    theirs = verified(ir, against=wavejit.CodeObject.from_bytes(stock_code(ir, "gfx942", True)))
    report = r"argument 0, at element 64 \(i32\): the IR gives 128 .* machine code -128"
    with pytest.raises(wavejit.KernelError, match=report) as caught:
        run_lanes(theirs, "k", "i32", "i4", values)
    assert caught.value.finding == "mismatch"


def test_an_exact_float_may_not_differ_in_its_last_bit():
    ir = of_floats("%r = fmul float %a, 0x3FF0000020000000")
    with pytest.raises(wavejit.KernelError, match=r"element 0 \(f32\)"):
        run_lanes(
            verified(ir, against=code_of(of_floats("%r = freeze float %a"))),
            "k",
            "float",
            "f4",
            FLOATS,
        )


def test_an_approximation_may_differ_a_little_and_no_more():
    ir = of_floats("%r = call float @llvm.exp2(float %a)")
    np.testing.assert_allclose(
        run_lanes(verified(ir, rough=True), "k", "float", "f4", FLOATS), 2**FLOATS, 1e-6
    )
    wrong = code_of(of_floats("%p = call float @llvm.exp2(float %a)  %r = fmul float %p, 1.015625"))
    with pytest.raises(wavejit.KernelError, match="the two runs differ"):
        run_lanes(verified(ir, against=wrong), "k", "float", "f4", FLOATS)


def test_every_nan_equals_every_other():
    ir = of_floats("%r = call float @llvm.sqrt(float %a)")
    assert np.array_equal(np.isnan(run_lanes(verified(ir), "k", "float", "f4", FLOATS)), FLOATS < 0)


def test_an_update_happens_once_also_through_a_pointer_in_memory():
    body = """%cell = inttoptr i64 %a to ptr addrspace(1)
              %old = load i32, ptr addrspace(1) %cell   %r = add i32 %old, 1
              store i32 %r, ptr addrspace(1) %cell"""
    jit = wavejit.Jit(wavejit.Device(verify=True))
    cells = np.arange(64, dtype="i4")
    held = jit.device.adopt(cells.ctypes.data, cells.nbytes)
    module = jit.load(lane_kernel("k", "i32", ["i64"], body))
    got = run_lanes(module, "k", "i32", "i4", cells.ctypes.data + 4 * np.arange(64))
    assert got.tolist() == held.read(np.empty(64, "i4")).tolist() == list(range(1, 65))


def test_tickets_may_come_in_any_order_but_their_count_may_not_differ():
    def tickets(step):
        return lane_kernel(
            "k", "i32", ["i32"], f"%r = atomicrmw add ptr addrspace(1) %a.all, i32 {step} monotonic"
        )

    counter = np.zeros(4096, "i4")
    assert sorted(run_lanes(verified(tickets(1)), "k", "i32", "i4", counter)) == list(range(4096))
    with pytest.raises(wavejit.KernelError, match="argument 1, at element 0"):
        run_lanes(verified(tickets(1), against=code_of(tickets(2))), "k", "i32", "i4", counter)


def test_a_global_follows_the_hosts_writes():
    ir = "@gain = addrspace(1) global i32 0" + lane_kernel(
        "k", "i32", ["i32"], "%g = load i32, ptr addrspace(1) @gain  %r = mul i32 %a, %g"
    )
    module, x = verified(ir), np.arange(64, dtype="i4")
    module.variable("gain").write(np.array([3], "i4"))
    np.testing.assert_array_equal(run_lanes(module, "k", "i32", "i4", x), 3 * x)


def test_what_cannot_be_verified_is_refused():
    with pytest.raises(wavejit.DeviceError, match="inline assembly"):
        verified(lane_kernel("k", "i32", [], '%r = call i32 asm "v_mov_b32 $0, 1", "=v"()'))
    with pytest.raises(wavejit.DeviceError, match="verify runs LLVM IR"):
        verified(code_of(of_floats("%r = fneg float %a")))


def test_the_command_verifies(cli, saxpy, tmp_path):
    np.save(tmp_path / "y.npy", FLOATS)
    np.save(tmp_path / "x.npy", FLOATS)
    words = ["run", saxpy, "--kernel", "saxpy", "--grid", 1, "--block", 256, "--verify"]
    cli(*words, "--out", "out", "y.npy", "x.npy", 1.0, 256, cwd=tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "out/0.npy"), 2 * FLOATS)
