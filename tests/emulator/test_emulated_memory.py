"""Address spaces, buffer resources and atomics."""

import numpy as np
import pytest
from lane_ir import call, lane_kernel, run_lanes

import wavejit

LANE = np.arange(64, dtype=np.int32)
NEXT = (LANE + 1) % 64
EXPECTED = {
    "flat_pointers": 100 + LANE + 1000 * (LANE % 3),
    "narrow_pointers": (63 - NEXT) * 100 + NEXT,
    "by_value": 4 * LANE + 1002,
    "sized_at_run_time": LANE.cumsum(),
    "heap": LANE,
    "virtual_call": LANE * np.where(LANE % 2, 3, LANE),
    "variadic_call": LANE + 30,
    "pointer_in_initialiser": np.where(LANE % 2, -1, 3),
    "large_private_array": LANE * 301,
}


@pytest.mark.parametrize("check", [False, True])
@pytest.mark.parametrize("name", EXPECTED)
def test_pointers_and_calls_keep_their_meaning(hip, name, check):
    out, scratch = np.zeros((2, 64), np.int32)
    hip("memory.hip", check=check).kernel(name).launch(out, scratch, grid=1, block=64)
    np.testing.assert_array_equal(out, EXPECTED[name])


def test_more_workgroups_than_cores_can_wait_for_each_other(hip):
    out, arrived = np.zeros((40, 64), np.int32), np.zeros(1, np.int32)
    hip("memory.hip").kernel("grid_barrier").launch(out, arrived, 40, grid=40, block=64)
    assert (out == 40).all()


def resource(records, stride=0, flags=0x27000, space=8):
    return (
        f"%buffer = call ptr addrspace({space}) @llvm.amdgcn.make.buffer.rsrc.p{space}.p1("
        f"ptr addrspace(1) %a.all, i16 {stride}, i64 {records}, i32 {flags})\n"
    )


def run_on_buffer(load, body, data, offsets, result="i32", arch="gfx942", prelude="", check=True):
    module = load(prelude + lane_kernel("k", result, ["i32", "i32"], body), arch, check=check)
    return run_lanes(module, "k", result, np.int32, data, np.int32(offsets))


BUFFER = "ptr addrspace(8) %buffer"


@pytest.mark.parametrize(("arch", "flags"), [("gfx942", 0x27000), ("gfx1100", 0x31027000)])
def test_each_dword_of_a_buffer_load_has_its_own_range_check(load, arch, flags):
    body = resource(200, flags=flags)
    body += call("<4 x i32>", "raw.ptr.buffer.load", f"{BUFFER}, i32 %b, i32 8, i32 0")
    got = run_on_buffer(load, body, LANE + 1, LANE * 4, "<4 x i32>", arch)
    index = LANE[:, None] + np.arange(4)
    end = 48 if arch == "gfx942" else 50  # only on CDNA does the scalar offset count
    np.testing.assert_array_equal(got, np.where(index < end, index + 3, 0))


def test_stores_and_atomics_out_of_range_write_nothing(load):
    data = LANE.copy()
    body = resource(128)
    body += f"call void @llvm.amdgcn.raw.ptr.buffer.store(i32 7, {BUFFER}, i32 %b, i32 0, i32 0)\n"
    body += call("i32", "raw.ptr.buffer.atomic.add", f"i32 2, {BUFFER}, i32 %b, i32 0, i32 0")
    old = run_on_buffer(load, body, data, np.where(LANE % 2, LANE * 4, -(2**31)))
    reached = (LANE % 2 == 1) & (LANE < 32)
    np.testing.assert_array_equal(old, 7 * reached)
    np.testing.assert_array_equal(data, np.where(reached, 9, LANE))


def test_a_structured_buffer_checks_its_index(load):
    body = resource(20, stride=8)
    body += call("i32", "struct.ptr.buffer.load", f"{BUFFER}, i32 %b, i32 4, i32 0, i32 0")
    got = run_on_buffer(load, body, LANE, LANE)
    np.testing.assert_array_equal(got, np.where(LANE < 20, 2 * LANE + 1, 0))


def test_a_resource_may_be_four_words_or_a_fat_pointer(load):
    expected = np.where(LANE < 25, LANE + 1, 0)
    body = resource(100) + f"%bits = ptrtoint {BUFFER} to i128\n"
    body += "%words = bitcast i128 %bits to <4 x i32>\n"
    body += call("i32", "raw.buffer.load", "<4 x i32> %words, i32 %b, i32 0, i32 0")
    np.testing.assert_array_equal(run_on_buffer(load, body, LANE + 1, LANE * 4), expected)
    body = resource(100, space=7) + "%at = getelementptr i32, ptr addrspace(7) %buffer, i32 %b\n"
    body += "%r = load i32, ptr addrspace(7) %at"
    np.testing.assert_array_equal(run_on_buffer(load, body, LANE + 1, LANE), expected)


def test_an_access_within_the_range_and_past_the_buffer_is_reported(load):
    body = resource(4096) + call("i32", "raw.ptr.buffer.load", f"{BUFFER}, i32 %b, i32 0, i32 0")
    with pytest.raises(
        wavejit.KernelError, match="lane 32.* offset 256 of the buffer in argument 1"
    ):
        run_on_buffer(load, body, LANE, LANE * 8)


TILE = "@tile = internal addrspace(3) global [256 x i32] poison, align 16"


def test_lanes_load_straight_to_lds_side_by_side(load):
    body = (
        resource(128)
        + f"""call void @llvm.amdgcn.raw.ptr.buffer.load.lds(
            {BUFFER}, ptr addrspace(3) @tile, i32 16, i32 %b, i32 0, i32 0, i32 0)
        %mirror = sub i32 63, %local
        %at = getelementptr <4 x i32>, ptr addrspace(3) @tile, i32 %mirror
        %r = load <4 x i32>, ptr addrspace(3) %at"""
    )
    got = run_on_buffer(load, body, LANE + 1, LANE * 16, "<4 x i32>", "gfx950", TILE)
    np.testing.assert_array_equal(got[::-1].ravel(), np.pad(LANE[:32] + 1, (0, 224)))


def test_masked_accesses_go_through_vectors_of_lds_pointers(load):
    body = """%at = getelementptr i32, ptr addrspace(3) @tile, <4 x i32> %a
        call void @llvm.masked.scatter(<4 x i32> %a, <4 x ptr addrspace(3)> %at, <4 x i1> splat (i1 1))
        %flat = addrspacecast <4 x ptr addrspace(3)> %at to <4 x ptr>
        %some = icmp ugt <4 x i32> %a, splat (i32 9)
        %r = call <4 x i32> @llvm.masked.gather(<4 x ptr> %flat, <4 x i1> %some, <4 x i32> splat (i32 9))
        """  # noqa: E501
    module = load(TILE + lane_kernel("k", "<4 x i32>", ["<4 x i32>"], body), check=True)
    indices = np.random.default_rng(0).permutation(256).astype(np.int32).reshape(64, 4)
    got = run_lanes(module, "k", "<4 x i32>", np.int32, indices)
    np.testing.assert_array_equal(got, indices.clip(9))


def test_a_transposing_read_gives_each_lane_a_column(load):
    body = """%at = getelementptr i64, ptr addrspace(3) @tile, i32 %local
        store i64 %a, ptr addrspace(3) %at\n"""
    body += call("<4 x i16>", "ds.read.tr16.b64", "ptr addrspace(3) %at")
    module = load(TILE + lane_kernel("k", "<4 x i16>", ["i64"], body), "gfx950", check=True)
    tiles = np.arange(256, dtype=np.int16).reshape(4, 4, 16)
    got = run_lanes(module, "k", "<4 x i16>", np.int16, tiles.reshape(64, 4))
    np.testing.assert_array_equal(got, tiles.swapaxes(1, 2).reshape(64, 4))


def test_every_atomic_is_atomic_across_workgroups(load):
    x = np.random.default_rng(7).integers(-1000, 1000, 64 * 200, np.int32)
    reals, pairs = x.astype(np.float32), np.float16(x.reshape(-1, 1) % [2, 3] == 0) / 8
    pairs[2000:] = 0  # so that every partial sum is exact
    cases = {
        "add": ("i32", x, x.sum()),
        "sub": ("i32", x, -x.sum()),
        "max": ("i32", x, x.max()),
        "umax": ("i32", x, -1),
        "min": ("i64", x.astype(np.int64), x.min()),
        "xor": ("i32", x, np.bitwise_xor.reduce(x)),
        "or": ("i8", np.int8(x & 0x55), 0x55),
        "uinc_wrap": ("i32", np.full_like(x, 998), x.size % 999),
        "udec_wrap": ("i32", np.full_like(x, 998), -x.size % 999),
        "fadd": ("<2 x half>", pairs, pairs.sum(0, float)),
        "fsub": ("float", reals, -x.sum()),
        "fmin": ("double", x.astype(float), x.min()),
    }
    ir = ""
    for name, (kind, _, _) in cases.items():
        body = (
            f'%r = atomicrmw {name} ptr addrspace(1) %b.all, {kind} %a syncscope("agent") monotonic'
        )
        ir += lane_kernel(name, kind, [kind, kind], body)
    module = load(ir)
    for name, (kind, values, expected) in cases.items():
        total = np.zeros_like(values)
        run_lanes(module, name, kind, values.dtype, values, total)
        np.testing.assert_array_equal(total[0], expected, name)
