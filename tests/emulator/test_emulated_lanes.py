"""Each cross-lane instruction moves values as the ISA manuals draw it."""

import numpy as np
import pytest
from lane_ir import call, lane_kernel, run_lanes

LANE = np.arange(64)
A, B = (100 + LANE).astype(np.int32), (1000 + LANE).astype(np.int32)
INDEX = np.random.default_rng(2).permutation(64).astype(np.int32)
ROWS, OLD_ROWS = A.reshape(4, 16), B.reshape(4, 16)
SELECTORS = [3, 1, 4, 1, 5, 9, 2, 6, 15, 14, 0, 7, 8, 8, 10, 12]


def dpp(control, rows=15, banks=15, zero="false"):
    return "update.dpp.i32", f"i32 %b, i32 %a, i32 {control}, i32 {rows}, i32 {banks}, i1 {zero}"


def swizzle(pattern):
    return "ds.swizzle", f"i32 %a, i32 {pattern}"


def packed(fields, width):
    return sum(field << width * i for i, field in enumerate(fields))


def permlane(name):
    low, high = packed(SELECTORS[:8], 4), packed(SELECTORS[8:], 4)
    return f"{name}.i32", f"i32 %b, i32 %a, i32 {low}, i32 {high}, i1 false, i1 false"


FFT = np.array([int(f"{lane:05b}"[::-1], 2) for lane in range(32)])
CASES = {
    "gfx942": {
        "quad_perm": (dpp(packed([3, 0, 0, 1], 2)), A.reshape(-1, 4)[:, [3, 0, 0, 1]]),
        "row_shl": (dpp(0x103), np.hstack([ROWS[:, 3:], OLD_ROWS[:, 13:]])),
        "row_shr": (dpp(0x112), np.hstack([OLD_ROWS[:, :2], ROWS[:, :14]])),
        "row_shr_zero": (dpp(0x112, zero="true"), np.pad(ROWS[:, :14], ((0, 0), (2, 0)))),
        "row_ror": (dpp(0x125), np.roll(ROWS, 5, 1)),
        "wave_shl": (dpp(0x130), np.append(A[1:], B[63])),
        "wave_rol": (dpp(0x134), np.roll(A, -1)),
        "wave_shr": (dpp(0x138), np.append(B[0], A[:63])),
        "wave_ror": (dpp(0x13C), np.roll(A, 1)),
        "row_mirror": (dpp(0x140), ROWS[:, ::-1]),
        "row_half_mirror": (dpp(0x141), A.reshape(-1, 8)[:, ::-1]),
        "row_bcast15": (dpp(0x142, 0xA), [B[:16], [A[15]] * 16, B[32:48], [A[47]] * 16]),
        "row_bcast31": (dpp(0x143, 0xC), [B[:32], [A[31]] * 32]),
        "row_newbcast": (dpp(0x156), ROWS[:, 6].repeat(16)),
        "bank_mask": (dpp(0xE4, banks=0b0101), np.where(LANE % 8 < 4, A, B)),
        "swizzle_xor": (swizzle(0x1F | 5 << 10), A[LANE ^ 5]),
        "swizzle_broadcast": (swizzle(0x18 | 2 << 5), A[2::8].repeat(8)),
        "swizzle_quad": (swizzle(0x8000 | 0x1B), A.reshape(-1, 4)[:, ::-1]),
        "swizzle_rotate": (swizzle(0xC020), np.roll(A.reshape(2, 32), -1, 1)),
        "swizzle_fft": (swizzle(0xE000), A.reshape(2, 32)[:, FFT]),
        "bpermute": (("ds.bpermute", "i32 %address, i32 %a"), A[INDEX]),
        "permute": (("ds.permute", "i32 %address, i32 %a"), A[np.argsort(INDEX)]),
        "readlane": (("readlane.i32", "i32 %a, i32 41"), [A[41]] * 64),
        "readfirstlane": (("readfirstlane.i32", "i32 %a"), [A[0]] * 64),
        "writelane": (("writelane.i32", "i32 7, i32 50, i32 %a"), np.where(LANE == 50, 7, A)),
        "mbcnt_lo": (("mbcnt.lo", "i32 255, i32 %a"), A + LANE.clip(0, 8)),
        "mbcnt_hi": (("mbcnt.hi", "i32 255, i32 %a"), A + (LANE - 32).clip(0, 8)),
        "reduce_add": (("wave.reduce.add.i32", "i32 %a, i32 0"), [A.sum()] * 64),
        "reduce_umax": (("wave.reduce.umax.i32", "i32 %c, i32 0"), [63] * 64),
        "reduce_xor": (("wave.reduce.xor.i32", "i32 %b, i32 0"), [np.bitwise_xor.reduce(B)] * 64),
    },
    "gfx1100": {
        "row_share": (dpp(0x153), ROWS[:, 3].repeat(16)),
        "row_xmask": (dpp(0x169), A[LANE ^ 9]),
        "dpp8": (
            ("mov.dpp8.i32", f"i32 %a, i32 {packed([7, 0, 0, 2, 5, 4, 3, 1], 3)}"),
            A.reshape(-1, 8)[:, [7, 0, 0, 2, 5, 4, 3, 1]],
        ),
        "permlane16": (permlane("permlane16"), ROWS[:, SELECTORS]),
        "permlanex16": (permlane("permlanex16"), ROWS[[1, 0, 3, 2]][:, SELECTORS]),
        "bpermute_wave32": (("ds.bpermute", "i32 %address, i32 %a"), A[LANE & 32 | INDEX & 31]),
        "readlane_wave32": (("readlane.i32", "i32 %a, i32 9"), A[[9, 41]].repeat(32)),
    },
    "gfx1201": {
        "permlanex16_var": (
            ("permlanex16.var", "i32 %b, i32 %a, i32 %c, i1 false, i1 false"),
            A[(LANE & 48 ^ 16) | INDEX & 15],
        ),
    },
}


@pytest.fixture(scope="module")
def modules(load):
    def kernel(name, operation):
        body = "%address = mul i32 %c, 4\n" + call("i32", *operation)
        return lane_kernel(name, "i32", ["i32"] * 3, body)

    return {
        arch: load("".join(kernel(name, case[0]) for name, case in cases.items()), arch)
        for arch, cases in CASES.items()
    }


@pytest.mark.parametrize(("arch", "name"), [(a, name) for a in CASES for name in CASES[a]])
def test_an_instruction_moves_values_between_the_right_lanes(modules, arch, name):
    got = run_lanes(modules[arch], name, "i32", np.int32, A, B, INDEX)
    np.testing.assert_array_equal(got, np.ravel(CASES[arch][name][1]))


def test_a_wide_value_moves_whole(load):
    body = call(
        "double", "update.dpp.f64", "double %a, double %a, i32 320, i32 15, i32 15, i1 true"
    )
    values = np.random.default_rng(0).standard_normal(64)
    got = run_lanes(
        load(lane_kernel("k", "double", ["double"], body)), "k", "double", float, values
    )
    np.testing.assert_array_equal(got, values.reshape(4, 16)[:, ::-1].ravel())


@pytest.mark.parametrize("size", [16, 32])
def test_a_swap_trades_the_odd_rows_of_one_value_for_the_even_rows_of_another(load, size):
    body = call("{i32, i32}", f"permlane{size}.swap", "i32 %a, i32 %b, i1 false, i1 false")
    module = load(lane_kernel("k", "{i32, i32}", ["i32", "i32"], body), "gfx950")
    first, second = A.reshape(-1, size).copy(), B.reshape(-1, size).copy()
    first[1::2], second[::2] = second[::2].copy(), first[1::2].copy()
    got = run_lanes(module, "k", "i64", np.int32, A, B)
    np.testing.assert_array_equal(got.T, [first.ravel(), second.ravel()])


def test_an_rdna_wave_of_64_crosses_its_halves_only_with_permlane64(load):
    def kernel(name, body):
        text = lane_kernel(name, "i32", ["i32", "i32"], body)
        return text.replace(") {", ') "target-features"="+wavefrontsize64" {', 1)

    ir = kernel("swap", call("i32", "permlane64.i32", "i32 %a"))
    ir += kernel("gather", call("i32", "ds.bpermute", "i32 %b, i32 %a"))
    module = load(ir, "gfx1100")
    np.testing.assert_array_equal(run_lanes(module, "swap", "i32", np.int32, A, B), np.roll(A, 32))
    got = run_lanes(module, "gather", "i32", np.int32, A, INDEX * 4)
    np.testing.assert_array_equal(got, A[LANE & 32 | INDEX & 31])


@pytest.mark.parametrize(("fetch", "zero"), [(0, 0), (0, 1), (1, 0)])
def test_the_flags_of_permlane_decide_what_an_inactive_lane_gives(device, load, fetch, zero):
    if device == "gcn":
        pytest.skip("a compiler may skip inactive lanes")
    body = f"""
      %low = icmp ult i32 %local, 16
      br i1 %low, label %then, label %join
    then:
      %moved = call i32 @llvm.amdgcn.permlanex16.i32(i32 %b, i32 %a, i32 0, i32 0, i1 {fetch}, i1 {zero})
      br label %join
    join:
      %r = phi i32 [%moved, %then], [-1, %0]"""  # noqa: E501
    module = load(lane_kernel("k", "i32", ["i32", "i32"], body), "gfx1100")
    got = run_lanes(module, "k", "i32", np.int32, A, B)[:16]
    np.testing.assert_array_equal(got, A[16] if fetch else 0 if zero else B[:16])


def test_a_lane_can_ask_for_its_compute_unit_and_the_time(load):
    body = """%unit = call i32 asm sideeffect "s_getreg_b32 $0, hwreg(23, 10, 4)", "=s"()
      %first.time = call i64 @llvm.amdgcn.s.sendmsg.rtn.i64(i32 131)
      %later = call i64 @llvm.amdgcn.s.sendmsg.rtn.i64(i32 131)
      %backwards = icmp ult i64 %later, %first.time
      %sum = add i32 %a, %unit
      %r = select i1 %backwards, i32 -1, i32 %sum"""
    module, lanes = (
        load(lane_kernel("k", "i32", ["i32"], body), "gfx1100"),
        np.arange(64, dtype="i4"),
    )
    np.testing.assert_array_equal(run_lanes(module, "k", "i32", "i4", lanes), lanes)
