"""Float arithmetic that LLVM 22 gets wrong, or refuses."""

import numpy as np
import pytest
from judge import GPUS, LANES, assert_mended, assert_right, floats, in_each_lane, run

KINDS = {"half": "f2", "float": "f4", "double": "f8"}
ZEROS = (0.0, -0.0)
each_kind = pytest.mark.parametrize("kind", KINDS)


def pair(kind, *special):
    return floats(KINDS[kind], special=special), floats(KINDS[kind], seed=1)


@pytest.mark.parametrize("source", ["float", "double"])
@pytest.mark.parametrize("count", [2, 4])
def test_halves_take_the_signs_of_wider_floats(count, source):
    halves, wider = f"<{count} x half>", f"<{count} x {source}>"
    a, b = floats("f2", count), (floats("f8", count, seed=1) / 3).astype(KINDS[source])
    body = f"""%sign = fptrunc {wider} %b to {halves}
               %r = call {halves} @llvm.copysign({halves} %a, {halves} %sign)"""
    case = in_each_lane(halves, body, np.copysign(a, b).astype("f2"), [(halves, a), (wider, b)])
    (assert_mended if (count, source) == (2, "double") else assert_right)(case)


@each_kind
def test_a_nan_is_not_unequal_to_a_constant(kind):
    a, b = pair(kind, np.nan, 10)
    body = f"%differs = fcmp one {kind} %a, 10.0   %r = select i1 %differs, {kind} %b, {kind} 10.0"
    expected = np.where((a < 10) | (a > 10), b, 10).astype(a.dtype)
    assert_mended(in_each_lane(kind, body, expected, [(kind, a), (kind, b)]))


@each_kind
def test_zero_minus_zero_is_positive(kind):
    a, b = pair(kind, *ZEROS)
    body = f"%n = fsub {kind} 0.0, %a   %r = fmul {kind} %n, %b"
    case = in_each_lane(kind, body, (0 - a) * b, [(kind, a), (kind, b)])
    (assert_right if kind == "double" else assert_mended)(case)


@each_kind
def test_the_clamp_of_a_magnitude_keeps_the_magnitude(kind):
    a, b = pair(kind)
    body = f"""%d = fsub {kind} %a, %b    %size = call {kind} @llvm.fabs({kind} %d)
               %most = call {kind} @llvm.maxnum({kind} %d, {kind} %size)
               %floor = call {kind} @llvm.maxnum({kind} %most, {kind} 0.0)
               %r = call {kind} @llvm.minnum({kind} %floor, {kind} 1.0)"""
    assert_mended(in_each_lane(kind, body, abs(a - b).clip(0, 1), [(kind, a), (kind, b)]))


@each_kind
def test_the_negative_part_of_minus_zero_is_plus_zero(kind):
    a, _ = pair(kind, *ZEROS)
    body = f"%below = fcmp olt {kind} %a, 0.0   %r = select i1 %below, {kind} %a, {kind} 0.0"
    case = in_each_lane(kind, body, np.where(a < 0, a, 0).astype(a.dtype), [(kind, a)])
    (assert_mended if kind == "float" else assert_right)(case)


def test_a_legacy_product_of_zero_is_positive():
    a, _ = pair("float", *ZEROS)
    body = "%r = call float @llvm.amdgcn.fmul.legacy(float %a, float -3.0)"
    assert_mended(
        in_each_lane("float", body, np.where(a == 0, 0, a * -3).astype("f4"), [("float", a)])
    )


def test_a_product_of_minus_zero_keeps_its_sign_as_a_half():
    a, b = floats("f2", special=ZEROS), floats("f4", seed=1)
    body = "%x = fpext half %a to float   %p = fmul float %x, %b   %r = fptrunc float %p to half"
    assert_mended(in_each_lane("half", body, (a * b).astype("f2"), [("half", a), ("float", b)]))


def test_a_half_takes_the_sign_of_a_bfloat():
    a, b = floats("f2"), floats("f4", seed=1)
    body = """%wide = fpext bfloat %b to float   %sign = fptrunc float %wide to half
              %r = call half @llvm.copysign(half %a, half %sign)"""
    inputs = [("half", a), ("bfloat", (b.view("u4") >> 16).astype("u2"))]
    assert_mended(in_each_lane("half", body, np.copysign(a, b).astype("f2"), inputs))


def test_minus_zero_stays_so_in_a_pair_of_halves():
    a = floats("f2")
    body = "%r = insertelement <2 x half> splat (half -0.0), half %a, i32 0"
    expected = np.stack([a, np.full_like(a, -0.0)], 1)
    assert_mended(in_each_lane("<2 x half>", body, expected, [("half", a)]))


def test_minus_zero_stays_so_before_the_upper_half_of_a_pair():
    a = floats("f2", 2)
    body = "%r = insertelement <2 x half> %a, half -0.0, i32 0"
    expected = np.stack([np.full_like(a[:, 0], -0.0), a[:, 1]], 1)
    assert_mended(in_each_lane("<2 x half>", body, expected, [("<2 x half>", a)]), GPUS[::-1])


@each_kind
def test_nan_has_no_vote_in_a_ballot_of_ordered_inequality(kind):
    a, b = pair(kind, np.nan)
    body = f"""%test = fcmp one {kind} %a, %b   %votes = call i64 @llvm.amdgcn.ballot.i64(i1 %test)
               %place = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
               %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %place)
               %wide = zext i32 %lane to i64   %down = lshr i64 %votes, %wide
               %r = and i64 %down, 1"""
    expected = ((a < b) | (a > b)).astype("u8")
    assert_mended(in_each_lane("i64", body, expected, [(kind, a), (kind, b)]), GPUS[:3])


def test_a_negated_legacy_product_of_zero_is_negative():
    a, b = pair("float", *ZEROS)
    body = "%p = call float @llvm.amdgcn.fmul.legacy(float %a, float %b)   %r = fneg float %p"
    expected = -np.where(a == 0, 0, a * b).astype("f4")
    assert_mended(in_each_lane("float", body, expected, [("float", a), ("float", b)]))


def test_minus_zero_stays_so_in_a_pair_of_bfloats():
    a = (floats("f4", 2).view("u4") >> 16).astype("u2")
    body = "%r = shufflevector <2 x bfloat> %a, <2 x bfloat> splat (bfloat -0.0), <2 x i32> <i32 2, i32 1>"
    expected = np.stack([np.full_like(a[:, 0], 0x8000), a[:, 1]], 1)
    assert_mended(in_each_lane("<2 x bfloat>", body, expected, [("<2 x bfloat>", a)]), GPUS[1:])


def test_a_doubles_multiply_add_of_two_constants_is_clamped():
    a = floats("f8") * 8
    body = """%sum = call double @llvm.fma(double %a, double 0.75, double 10.0)
              %above = call double @llvm.maxnum(double %sum, double 0.0)
              %r = call double @llvm.minnum(double %above, double 1.0)"""
    assert_mended(in_each_lane("double", body, np.clip(a * 0.75 + 10, 0, 1), [("double", a)]))


def test_minus_zero_is_below_any_maximum_with_zero():
    a = floats("f4")
    body = """%test = fcmp ogt float %a, 0.0   %x = select i1 %test, float 0.0, float -0.0
              %some = call float @llvm.maximumnum(float %x, float 0.0)
              %r = call float @llvm.minimum(float %some, float -0.0)"""
    case = in_each_lane("float", body, np.full_like(a, -0.0), [("float", a)])
    assert_mended(case, ["gfx1100", *GPUS[:3], "gfx1201"])


@pytest.mark.parametrize("towards_zero", [False, True])
def test_a_pair_is_clamped_as_it_is_narrowed(towards_zero):
    """No fault of LLVM's: the clamp bit of the packing instruction serves both halves."""
    a = floats("f4", 2)
    narrow = "%pair = fptrunc <2 x float> %a to <2 x half>"
    if towards_zero:
        narrow = """%x = extractelement <2 x float> %a, i32 0   %y = extractelement <2 x float> %a, i32 1
                    %pair = call <2 x half> @llvm.amdgcn.cvt.pkrtz(float %x, float %y)"""
    body = f"""{narrow}
               %above = call <2 x half> @llvm.maxnum(<2 x half> %pair, <2 x half> zeroinitializer)
               %r = call <2 x half> @llvm.minnum(<2 x half> %above, <2 x half> splat (half 1.0))"""
    expected = np.clip(a, 0, 1).astype("f2")
    assert_right(in_each_lane("<2 x half>", body, expected, [("<2 x float>", a)]))


def test_a_bfloat_keeps_its_range_in_a_product_that_ends_as_a_half():
    big, small = floats("f4") * 2**20, (floats("f4", seed=1) * 2**-10).astype("f2")
    body = """%x = fpext bfloat %a to float   %y = fpext half %b to float
              %product = fmul float %x, %y   %r = fptrunc float %product to half"""
    inputs = [("bfloat", (big.view("u4") >> 16).astype("u2")), ("half", small)]
    assert_mended(in_each_lane("half", body, (big * small).astype("f2"), inputs))


def test_a_double_takes_the_sign_of_a_uniform_half():
    a, b = floats("f2", special=[np.nan]), floats("f8", seed=1)
    body = """%at = getelementptr half, ptr addrspace(1) %a.all, i32 %first
               %u = load half, ptr addrspace(1) %at, align 4   %nan = fcmp uno half %u, 0.0
               %h = select i1 %nan, half 2.0, half %u   %sign = fpext half %h to double
               %one = call double @llvm.copysign(double 1.0, double %sign)
               %r = call double @llvm.minimum(double %one, double %b)"""
    signs = np.repeat(np.where(a[::64] < 0, -1, 1), 64).astype("f8")
    case = in_each_lane("double", body, np.minimum(signs, b), [("half", a), ("double", b)])
    assert_mended(case, ["gfx1100", "gfx1201", "gfx942"])


@pytest.mark.parametrize("exponent", [-0x4000, 0x3C00])
def test_a_half_is_scaled_by_an_exponent_with_the_bits_of_a_round_half(exponent):
    """No fault of LLVM's, which writes these as the inline constants -2.0 and 1.0."""
    a = floats("f2")
    body = f"%r = call half @llvm.ldexp(half %a, i32 {exponent})"
    expected = np.copysign(np.inf if exponent > 0 else 0, a).astype("f2")
    assert_right(in_each_lane("half", body, expected, [("half", a)]))


def test_a_zero_half_takes_the_sign_of_a_uniform_float():
    a = floats("f2", 4, special=[np.nan])
    body = """%at = getelementptr <4 x half>, ptr addrspace(1) %a.all, i32 %first
              %all = load <4 x half>, ptr addrspace(1) %at   %u = extractelement <4 x half> %all, i32 0
              %wide = fpext half %u to float   %nan = fcmp uno float %wide, 0.0
              %s = select i1 %nan, float 0.0, float %wide   %sign = fptrunc float %s to half
              %zero = call half @llvm.copysign(half 0.0, half %sign)
              %r = insertelement <4 x half> zeroinitializer, half %zero, i32 0"""
    expected = np.zeros_like(a)
    expected[:, 0] = np.repeat(np.where(a[::64, 0] < 0, -0.0, 0.0), 64)
    case = in_each_lane("<4 x half>", body, expected, [("<4 x half>", a)])
    assert_mended(case, ["gfx1100", "gfx1201"])


@pytest.mark.parametrize(("wide", "dtype"), [("double", "f8"), ("float", "f4")])
def test_a_zero_half_takes_the_sign_of_a_number_in_a_scalar_register(wide, dtype):
    a, b = floats(dtype), floats("f2", seed=1)
    a[::64] = np.resize([-1.5, 2.5], len(a[::64]))
    body = f"""%at = getelementptr {wide}, ptr addrspace(1) %a.all, i32 %first
               %u = load {wide}, ptr addrspace(1) %at   %sign = fptrunc {wide} %u to half
               %zero = call half @llvm.copysign(half 0.0, half %sign)
               %size = call half @llvm.fabs(half %b)   %below = fneg half %size
               %r = call half @llvm.maximum(half %zero, half %below)"""
    zeros = np.repeat(np.copysign(0, a[::64]), 64)
    expected = np.where(np.isnan(b), np.nan, zeros).astype("f2")
    case = in_each_lane("half", body, expected, [(wide, a), ("half", b)])
    assert_mended(case, ["gfx1100", "gfx1201"])


def test_one_half_is_spread_by_way_of_a_vector_of_four():
    a = floats("f2", 4)
    body = """%squares = fmul <4 x half> %a, %a   %one = load <1 x half>, ptr addrspace(1) %a.at, align 8
              %four = shufflevector <1 x half> %one, <1 x half> poison, <4 x i32> zeroinitializer
              %r = shufflevector <4 x half> %squares, <4 x half> %four, <2 x i32> <i32 4, i32 4>"""
    case = in_each_lane("<2 x half>", body, a[:, [0, 0]], [("<4 x half>", a)])
    assert_mended(case, ["gfx1100", "gfx1201"])


@pytest.mark.parametrize(
    ("conversion", "dtype"),
    [("uitofp", "u4"), ("sitofp", "i4"), ("sitofp", "i8"), ("uitofp", "u8")],
)
def test_an_integer_is_rounded_once_on_its_way_to_a_bfloat(conversion, dtype):
    bits, random = 8 * int(dtype[1]), np.random.default_rng(0)
    numbers, expected = [], []
    for _ in range(LANES):
        kept, shift = int(random.integers(128, 256)), int(random.integers(2, bits - 8))
        beside, sign = (
            int(random.integers(-1, 2)),
            int(random.choice([1, -1 if dtype[0] == "i" else 1])),
        )
        numbers.append(sign * ((kept << shift) + (1 << shift - 1) + beside))  # around a tie
        expected.append(sign * float(kept + (beside > 0 if beside else kept % 2) << shift))
    expected = (np.array(expected, "f4").view("u4") >> 16).astype("u2")
    body = f"%r = {conversion} i{bits} %a to bfloat"
    case = in_each_lane("bfloat", body, expected, [(f"i{bits}", np.array(numbers, dtype))])
    assert_mended(case)
    np.testing.assert_array_equal(run(case, case.ir, "cpu"), expected)
