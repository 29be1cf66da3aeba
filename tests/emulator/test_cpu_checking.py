"""Each kind of bug is caught where it is, and the mended kernel passes."""

from pathlib import Path

import numpy as np
import pytest
from lane_ir import lane_kernel, run_lanes

import wavejit

SOURCE = (Path(__file__).parent / "kernels/bugs.hip").read_text().splitlines()

# The workgroup and work-item at fault, and the report.
FINDINGS = {
    "write_past_end": (1, 127, "write of 4 bytes at offset 1024 of the buffer in argument 0"),
    "read_before_start": (0, 0, "read of 4 bytes at offset -4 of the buffer in argument 1"),
    "stray_into_neighbour": (0, 0, "of the buffer in argument 0, which has 1024 bytes"),
    "null_pointer": (0, 0, "write of 4 bytes at address 0x0, through a null pointer"),
    "global_overrun": (0, 63, "at offset 256 of the variable 'table', which has 256 bytes"),
    "private_overrun": (0, 3, "at offset 16 of a private variable, which has 16 bytes"),
    "lds_overrun": (0, 127, "at offset 512 of the LDS variable '_ZZ11lds_overrunE5first'"),
    "dynamic_lds_overrun": (0, 127, "at offset 512 of dynamic LDS, which has 512 bytes"),
    "unwritten_lds": (0, 127, "read of uninitialised LDS: nothing wrote offset 0 of"),
    "unzeroed_counter": (0, 0, "atomic access of uninitialised LDS"),
    "read_too_early": (0, None, "LDS race: no barrier separates this"),
    "write_too_early": (0, None, "LDS race"),
    "rival_writes": (0, 64, "from a write by wave 0, lane 63"),
    "unreleased_flag": (0, 0, "LDS race: no barrier separates this read"),
    "barrier_in_branch": (0, 64, "divergent barrier: only 63 of the wave's 64 lanes reached it"),
    "barrier_in_uneven_loop": (0, 0, "divergent barrier: only 1 of"),
}
FAULTS = {
    "trap": (1, 72, "the kernel trapped"),
    "endless_recursion": (0, 0, "stack overflow"),
    "wild_call": (0, 0, "call through a pointer that is not to a function"),
    "unreachable": (0, 0, "unreachable"),
}


@pytest.fixture(scope="module")
def device():
    return "cpu"


def launch(module, name, faulty):
    out, other = np.zeros((2, 256), np.int32)
    module.kernel(name).launch(out, other, faulty, grid=2, block=128, shared=512)
    return out


@pytest.mark.parametrize(
    ("name", "check"),
    [(name, True) for name in FINDINGS | FAULTS] + [(name, False) for name in FAULTS],
)
def test_a_bug_is_reported_and_the_mended_kernel_passes(hip, name, check):
    module = hip("bugs.hip", check=check)
    with pytest.raises(wavejit.KernelError) as caught:
        launch(module, name, 1)
    report = str(caught.value)
    workgroup, item, text = (FINDINGS | FAULTS)[name]
    assert f"kernel '{name}', workgroup ({workgroup}, 0, 0)" in report
    assert text in report
    if item is not None:
        assert f"wave {item // 64}, lane {item % 64}, work-item ({item}, 0, 0)" in report
    for number, line in enumerate(SOURCE, 1):
        if line.endswith(f"// {name}"):
            assert f"bugs.hip:{number}:" in report
    launch(module, name, 0)


def test_unchecked_lds_overruns_and_partial_barriers_pass_as_on_a_gpu(hip):
    module = hip("bugs.hip", check=False)
    assert not launch(module, "dynamic_lds_overrun", 1 << 28).any()
    assert launch(module, "barrier_in_branch", 1).all()


def test_a_write_to_a_read_only_array_is_reported(hip):
    out = np.frombuffer(bytes(1024), np.int32)
    kernel = hip("bugs.hip", check=True).kernel("write_past_end")
    with pytest.raises(wavejit.Error, match="read-only"):
        kernel.launch(out, out, 0, grid=2, block=128)


SIGNAL = "call void @llvm.amdgcn.s.barrier.signal(i32 -1)"
WAIT = "call void @llvm.amdgcn.s.barrier.wait(i16 -1)"
READ = "%r = load i32, ptr addrspace(3) %theirs"


def reverse_through_lds(load, *steps):
    body = """%mine = getelementptr i32, ptr addrspace(3) @tile, i32 %local
        %mirror = sub i32 63, %local
        %theirs = getelementptr i32, ptr addrspace(3) @tile, i32 %mirror
        store i32 %a, ptr addrspace(3) %mine\n"""
    ir = "@tile = internal addrspace(3) global [64 x i32] poison"
    ir += lane_kernel("k", "i32", ["i32"], body + "\n".join(steps))
    module = load(ir, "gfx1201", check=True)
    return run_lanes(module, "k", "i32", np.int32, np.arange(64, dtype=np.int32)).tolist()


def test_a_split_barrier_orders_what_is_before_its_signal_and_after_its_wait(load):
    assert reverse_through_lds(load, SIGNAL, WAIT, READ) == list(reversed(range(64)))
    with pytest.raises(wavejit.KernelError, match="LDS race"):
        reverse_through_lds(load, SIGNAL, READ, WAIT)


def test_waiting_for_a_signal_that_never_comes_is_an_error(load):
    with pytest.raises(wavejit.KernelError, match="barrier deadlock"):
        reverse_through_lds(load, WAIT, READ)


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("%r = call i32 @llvm.amdgcn.s.getreg(i32 63492)", "'llvm.amdgcn.s.getreg'"),
        ("%r = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %item)", "'llvm.amdgcn.strict.wwm.i32'"),
        ("%r = call i32 @llvm.get.rounding()", "'llvm.get.rounding'"),
    ],
)
def test_what_is_not_supported_is_refused_by_name_when_the_module_loads(load, body, name):
    with pytest.raises(wavejit.CompileError, match=f"does not support {name}.* in kernel 'k'"):
        load(lane_kernel("k", "i32", [], body))


def test_the_command_reports_a_finding_with_status_1(cli, saxpy, tmp_path):
    np.save(tmp_path / "x.npy", np.zeros(100, np.float32))
    words = ["run", saxpy, "--kernel", "saxpy", "--grid", 1, "--block", 256, "--check", "--"]
    words += [tmp_path / "x.npy", tmp_path / "x.npy", 2.0]
    assert "lane 36, work-item (100, 0, 0): out-of-bounds" in cli(*words, 101, status=1).stderr
    cli(*words, 100)
