"""The gcn device's counts, against what each kernel's addresses imply."""

import itertools
import json

import numpy as np
import pytest

import wavejit

HEAD = """
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr i32, ptr addrspace(1) %out, i32 %lane
"""
STRIDED = f"""{HEAD}
  %at = mul i32 %lane, STRIDE
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %at
  %value = load i32, ptr addrspace(1) %from
  store i32 %value, ptr addrspace(1) %mine
  ret void
}}"""
TRANSPOSE = f"""@tile = addrspace(3) global [32 x [32 x i32]] poison
{HEAD}
  %row = lshr i32 %lane, 5
  %column = and i32 %lane, 31
  %by_row = and i32 %row, MASK
  %by_column = and i32 %column, MASK
  %x = xor i32 %column, %by_row
  %y = xor i32 %row, %by_column
  %to = getelementptr [32 x i32], ptr addrspace(3) @tile, i32 %row, i32 %x
  %from = getelementptr [32 x i32], ptr addrspace(3) @tile, i32 %column, i32 %y
  store i32 %lane, ptr addrspace(3) %to
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %value = load i32, ptr addrspace(3) %from
  store i32 %value, ptr addrspace(1) %mine
  ret void
}}"""


def profile(ir, block=64, arch="gfx942", **options):
    device = wavejit.Device(profile=True, **options)
    out = np.zeros(block, np.int32)
    kernel = wavejit.Jit(device).load(ir, arch=arch, spills="allow").kernel("k")
    kernel.launch(out, np.arange(1 << 14, dtype=np.int32), grid=1, block=block)
    totals = device.take_profile().totals
    assert device.take_profile().totals["instructions"] == 0
    return out, totals


@pytest.mark.parametrize("arch", ["gfx942", "gfx1100"])
@pytest.mark.parametrize(("mask", "conflicts"), [(0, 32 * 31), (31, 0)])
def test_a_swizzle_takes_the_conflicts_out_of_a_transpose(arch, mask, conflicts):
    out, totals = profile(TRANSPOSE.replace("MASK", str(mask)), 1024, arch)
    assert (out.reshape(32, 32).T.ravel() == np.arange(1024)).all()
    assert totals["lds_bank_conflicts"] == conflicts


@pytest.mark.parametrize(("stride", "segments"), [(1, 4), (4, 16), (16, 64), (100, 64)])
@pytest.mark.parametrize("check", [None, False])
def test_a_strided_load_touches_more_segments(stride, segments, check):
    device = wavejit.Device(profile=True, check=check)
    kernel = wavejit.Jit(device).load(STRIDED.replace("STRIDE", str(stride))).kernel("k")
    kernel.launch(device.allocate(256), device.allocate(1 << 15), grid=3, block=64)
    totals = device.take_profile().totals
    assert (totals["global_accesses"], totals["memory_segments"]) == (6, 3 * (segments + 4))
    assert (totals["load_waits"], totals["loads_in_flight"]) == (3, 3)


@pytest.mark.parametrize("arch", ["gfx90a", "gfx942", "gfx1201"])
def test_scratch_accesses_are_not_global_ones(arch):
    body = """%slots = alloca [64 x i32], addrspace(5)
      %slot = getelementptr i32, ptr addrspace(5) %slots, i32 %lane
      store volatile i32 %lane, ptr addrspace(5) %slot
      %value = load volatile i32, ptr addrspace(5) %slot
      store i32 %value, ptr addrspace(1) %mine
      ret void }"""
    _, totals = profile(HEAD + body, 32, arch)
    assert (totals["scratch_accesses"], totals["global_accesses"]) == (2, 1)


def test_straight_code_counts_each_instruction_once_for_each_wave(compile_ir):
    ir = STRIDED.replace("STRIDE", "1")
    lines = compile_ir(ir).disassemble("k").split("s_endpgm")[0].splitlines()
    vector = sum(" v_" in f" {line.expandtabs()}" for line in lines)
    assert profile(ir, 256)[1]["vector_alu"] == 4 * vector > 0


def test_the_command_writes_each_form(cli, tmp_path):
    (tmp_path / "k.ll").write_text(TRANSPOSE.replace("MASK", "0").replace("@k", '@"<k>"'))
    np.save(tmp_path / "a.npy", np.zeros(1024, np.int32))
    launch = ["run", tmp_path / "k.ll", "--kernel=<k>", "--grid=1", "--block=1024"]
    for name in ("p.json", "p.html", "p.txt"):
        cli(*launch, "--profile", tmp_path / name, tmp_path / "a.npy", "null")
    report = json.loads((tmp_path / "p.json").read_text())
    assert report["totals"]["lds_bank_conflicts"] == report["lines"][0]["lds_bank_conflicts"] == 992
    assert "<h2>&lt;k&gt;</h2>" in (tmp_path / "p.html").read_text()
    assert " 992 " in (tmp_path / "p.txt").read_text()


def test_a_device_without_the_option_has_no_profile():
    with pytest.raises(wavejit.OptionError, match="profile"):
        wavejit.Device("gcn").take_profile()


@pytest.mark.parametrize("kind", ["cpu", "gcn"])
def test_only_the_elements_of_a_view_may_be_read(kind):
    device = wavejit.Device(kind, check=True)
    kernel = (
        wavejit.Jit(device)
        .load(STRIDED.replace("mul i32 %lane, STRIDE", "load i32, ptr addrspace(1) %mine"))
        .kernel("k")
    )
    whole = np.arange(120, dtype=np.int32).reshape(4, 5, 6)
    views = whole[:, 1:4, ::2], whole[::2, :, :5].T, whole[:, 2], whole[:2]
    for view, offset in itertools.product(views, range(0, 60, 7)):
        first = int(view.flat[0])
        buffer = device.adopt(whole).slice(4 * first, 4 * (int(view.max()) - first + 1))
        arguments = np.full(1, offset, np.int32), buffer.strided(view.shape, view.strides, 4)
        if first + offset in view:
            kernel.launch(*arguments, grid=1, block=1)
            assert arguments[0][0] == first + offset
        else:
            with pytest.raises(wavejit.KernelError, match="out-of-bounds"):
                kernel.launch(*arguments, grid=1, block=1)
