"""What only machine code can show: missing waits, stray registers, unknown instructions."""

import re

import numpy as np
import pytest
from judge import stock_code
from lane_ir import lane_kernel, run_lanes

import wavejit

X = np.arange(128, dtype=np.int32)
COPY = lane_kernel("k", "i32", ["i32"], "%r = add i32 %a, 1")
THROUGH_LDS = "@tile = internal addrspace(3) global [64 x i32] poison" + lane_kernel(
    "k",
    "i32",
    ["i32"],
    """call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %a.at, ptr addrspace(3) @tile, i32 4, i32 0, i32 0)
       %mine = getelementptr i32, ptr addrspace(3) @tile, i32 %local
       %r = load i32, ptr addrspace(3) %mine""",  # noqa: E501
)


@pytest.fixture(scope="module")
def device():
    return "gcn"


def listing_of(ir, arch):
    return wavejit.Compiler().compile(ir, arch=arch, emit="gcn").listing


def run(module):
    return run_lanes(module, "k", "i32", np.int32, X)


@pytest.mark.parametrize(
    ("arch", "wait"),
    [
        ("gfx90a", r"s_waitcnt vmcnt\(0\)"),
        ("gfx942", r"s_waitcnt lgkmcnt\(0\)"),
        ("gfx1100", r"s_waitcnt vmcnt\(0\)"),
        ("gfx1201", "s_wait_loadcnt 0x0"),
        ("gfx1201", "s_wait_kmcnt 0x0"),
    ],
)
def test_a_missing_wait_is_found_by_default(load, arch, wait):
    text = listing_of(COPY, arch)
    np.testing.assert_array_equal(run(load(text, arch)), X + 1)
    with pytest.raises(wavejit.KernelError, match=r"use of [sv]\d+ before the wait for") as caught:
        run(load(re.sub(wait, "s_nop 0", text), arch))
    assert caught.value.finding == "missing_wait"


def test_lds_is_not_read_before_the_load_that_writes_it(load):
    text = listing_of(THROUGH_LDS, "gfx942")
    np.testing.assert_array_equal(run(load(text)), X)
    with pytest.raises(wavejit.KernelError, match="LDS, before the load that writes it"):
        run(load(text.replace("s_waitcnt vmcnt(0)", "s_nop 0")))


def with_assembly(text):
    return lane_kernel("k", "i32", ["i32"], f'%r = call i32 asm "{text}", "=&v,v"(i32 %a)')


@pytest.mark.parametrize("kind", ["cpu", "gcn"])
def test_inline_assembly_computes_on_both_devices(kind):
    module = wavejit.Jit(kind).load(with_assembly("v_lshl_add_u32 $0, $1, 3, $1"), arch="gfx942")
    np.testing.assert_array_equal(run(module), 9 * X)


def test_an_unknown_instruction_is_named_when_it_runs(load):
    module = load(with_assembly("v_screen_partition_4se_b32 $0, $1"))
    with pytest.raises(wavejit.KernelError, match="not support.*v_screen_partition_4se_b32"):
        run(module)


def test_a_register_starts_as_garbage(load):
    assert (run(load(with_assembly("v_mov_b32 $0, s40"))) != 0).all()


def test_a_register_past_the_descriptors_count_is_a_finding(load):
    with pytest.raises(wavejit.KernelError, match="descriptor asks for only"):
        run(load(with_assembly("v_mov_b32 $0, v200")))


@pytest.mark.parametrize("wave_size", [32, 64])
def test_another_compilers_code_runs_alone_or_from_a_bundle(wave_size):
    ir = COPY.replace(") {", f') "target-features"="+wavefrontsize{wave_size}" {{', 1)
    code = wavejit.CodeObject.from_bytes(stock_code(ir, "gfx1151", optimise=True))
    assert code.kernels["k"].wave_size == wave_size
    for saved in (code, wavejit.Bundle([code])):
        np.testing.assert_array_equal(run(wavejit.Jit("gcn").load(saved)), X + 1)


def test_an_unknown_gpu_is_refused_by_name(load):
    with pytest.raises(wavejit.DeviceError, match="gfx1030 cannot run on the host"):
        load(COPY, "gfx1030")


def test_a_rough_reciprocal_errs_by_less_than_an_ulp():
    ir = lane_kernel("k", "float", ["float"], "%r = call float @llvm.amdgcn.rcp(float %a)")
    x = np.linspace(1.01, 1.99, 128, dtype=np.float32)
    exact, rough = (
        run_lanes(wavejit.Jit(wavejit.Device("gcn", rough=it)).load(ir), "k", "float", "f4", x)
        for it in (False, True)
    )
    np.testing.assert_array_equal(exact, 1 / x)
    assert (rough != exact).all() and (abs(rough - 1 / x.astype("f8")) < 2**-24).all()


@pytest.mark.parametrize(
    ("name", "finding"),
    [
        ("write_past_end", "out_of_bounds"),
        ("dynamic_lds_overrun", "out_of_bounds"),
        ("read_too_early", "lds_race"),
        ("rival_writes", "lds_race"),
        ("unwritten_lds", "uninitialised_lds"),
        ("trap", "trap"),
        ("wild_call", "wild_call"),
    ],
)
def test_a_bug_is_found_with_its_line_and_the_mended_kernel_passes(hip, name, finding):
    kernel = hip("bugs.hip", check=True).kernel(name)
    out, other = np.zeros((2, 300), np.int32)[:, :256]
    with pytest.raises(wavejit.KernelError) as caught:
        kernel.launch(out, other, 1, grid=2, block=128, shared=512)
    assert caught.value.finding == finding
    assert re.search(r"\.(hip|h):\d+", caught.value.source)
    kernel.launch(out, other, 0, grid=2, block=128, shared=512)
