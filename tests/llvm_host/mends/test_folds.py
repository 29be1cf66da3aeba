"""Folds that LLVM 22 makes where they do not hold."""

import numpy as np
import pytest
from judge import GPUS, LANES, assert_mended, floats, in_each_lane, integers

ITEM = np.arange(LANES)
# LLVM folds a power into one of these only if the module has it.
ROOTS = """
define float @_Z4sqrtf(float %x) { %y = call float @llvm.sqrt(float %x)   ret float %y }
define float @_Z5rsqrtf(float %x) { %y = call float @llvm.sqrt(float %x)   %z = fdiv float 1.0, %y   ret float %z }
"""


@pytest.mark.parametrize("mask", [(-1, 5), (0, -1), (1000, -1)], ids=str)
def test_an_or_with_all_ones_gives_all_ones(mask):
    a, kind = integers(np.int32, len(mask)), f"<{len(mask)} x i32>"
    body = f"%r = or {kind} %a, <{', '.join(f'i32 {it}' for it in mask)}>"
    assert_mended(in_each_lane(kind, body, a | np.array(mask, "i4"), [(kind, a)]))


def two_products(first, second):
    return f"""
        %a0 = extractelement <2 x half> %a, i32 {first}    %x0 = fpext half %a0 to float
        %b0 = extractelement <2 x half> %b, i32 {first}    %y0 = fpext half %b0 to float
        %a1 = extractelement <2 x half> %a, i32 {second}   %x1 = fpext half %a1 to float
        %b1 = extractelement <2 x half> %b, i32 {second}   %y1 = fpext half %b1 to float
        %s = call contract float @llvm.fma(float %x0, float %y0, float 1.0)
        %r = call contract float @llvm.fma(float %x1, float %y1, float %s)"""


def test_two_products_of_one_element_are_no_dot_product():
    a, b, picks = floats("f2", 2), floats("f2", 2, seed=1), integers(np.uint32) % 2
    products = a.astype("f4") * b
    inputs = [("<2 x half>", a), ("<2 x half>", b), ("i32", picks)]
    expected = products[:, 0] + products[ITEM, picks] + 1
    assert_mended(in_each_lane("float", two_products(0, "%c"), expected, inputs))


@pytest.mark.parametrize(
    ("name", "exponent", "results"),
    [
        ("3powff", "float 0.5", [0, np.inf, np.nan, 2]),
        ("3powff", "float -0.5", [np.inf, 0, np.nan, 0.5]),
        ("4powrff", "float 0.0", [np.nan, np.nan, np.nan, 1]),
        ("4powrff", "float 1.0", [0, np.nan, np.nan, 4]),
        ("4powrff", "float 2.0", [0, np.nan, np.nan, 16]),
        ("4powrff", "float -1.0", [np.inf, np.nan, np.nan, 0.25]),
        ("5rootnfi", "i32 2", [0, np.nan, np.nan, 2]),
        ("5rootnfi", "i32 -2", [np.inf, np.nan, np.nan, 0.5]),
    ],
)
def test_opencls_powers_keep_their_special_cases(name, exponent, results):
    bases = np.resize(np.array([-0.0, -np.inf, -4, 4], "f4"), LANES)
    body = f"%r = call float @_Z{name}(float %a, {exponent})"
    declaration = f"declare float @_Z{name}(float, {exponent.split()[0]})"
    declaration += ROOTS
    expected = np.resize(np.array(results, "f4"), LANES)
    assert_mended(in_each_lane("float", body, expected, [("float", bases)], declaration))


@pytest.mark.parametrize("shift", [1, 2, 3, 4])
def test_a_chain_of_shifts_and_sums_stays_in_its_lane(shift):
    expected = a = integers(np.uint32)
    body = "%x0 = freeze i32 %a"
    for turn in range(6):
        body += f"  %y{turn} = shl i32 %x{turn}, {shift}  %x{turn + 1} = add i32 %y{turn}, %group"
        expected = (expected << shift) + (ITEM // 64).astype("u4")
    assert_mended(in_each_lane("i32", f"{body}  %r = freeze i32 %x6", expected, [("i32", a)]))


def test_a_median_with_nan_is_the_smaller_number():
    a, b = floats("f4"), floats("f4", seed=1)
    body = "%r = call float @llvm.amdgcn.fmed3.f32(float %a, float %b, float 0x7FF8000000000000)"
    case = in_each_lane("float", body, np.minimum(a, b), [("float", a), ("float", b)])
    case.ir = case.ir.replace(") {", ') "amdgpu-ieee"="false" {', 1)
    assert_mended(case)


@pytest.mark.parametrize(
    "steps",
    [
        "%set = or <5 x i16> %words, splat (i16 32767)   %cast = bitcast <5 x i16> %set to <2 x i40>",
        """%mask = bitcast <5 x i16> splat (i16 32767) to <2 x i40>
           %plain = bitcast <5 x i16> %words to <2 x i40>   %cast = or <2 x i40> %plain, %mask""",
        """%plain = bitcast <5 x i16> %words to <2 x i40>
           %cast = or <2 x i40> %plain, bitcast (<5 x i16> splat (i16 32767) to <2 x i40>)""",
        """%mask = load <2 x i40>, ptr addrspace(4) @words
           %plain = bitcast <5 x i16> %words to <2 x i40>   %cast = or <2 x i40> %plain, %mask""",
    ],
)
def test_a_constant_keeps_its_bits_in_elements_of_an_unrelated_size(steps):
    a = integers("u2", 8)
    body = f"""%words = shufflevector <8 x i16> %a, <8 x i16> poison, <5 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4>
               {steps}   %r = zext <2 x i40> %cast to <2 x i64>"""
    expected = np.zeros((len(a), 2, 8), "u1")
    expected[..., :5] = (a[:, :5] | 32767).view("u1").reshape(-1, 2, 5)
    table = "@words = internal addrspace(4) constant <5 x i16> splat (i16 32767)"
    assert_mended(in_each_lane("<2 x i64>", body, expected.view("u8"), [("<8 x i16>", a)], table))


def test_an_element_that_a_funnel_shifts_by_zero_stays():
    a = integers("u4", 2)
    body = """%moved = call <2 x i32> @llvm.fshl(<2 x i32> zeroinitializer, <2 x i32> %a, <2 x i32> <i32 21, i32 64>)
              %r = add <2 x i32> %moved, splat (i32 7)"""
    expected = (a >> 11) * np.uint32([1, 0]) + 7
    assert_mended(in_each_lane("<2 x i32>", body, expected, [("<2 x i32>", a)]))


def test_the_product_of_three_minus_ones_is_negative():
    a = integers("i4", 4)
    body = """%three = shufflevector <4 x i32> %a, <4 x i32> poison, <3 x i32> <i32 0, i32 1, i32 2>
              %flags = icmp ugt <3 x i32> %three, splat (i32 1000000000)   %signs = sext <3 x i1> %flags to <3 x i32>
              %r = call i32 @llvm.vector.reduce.mul(<3 x i32> %signs)"""
    expected = np.where(a.view("u4")[:, :3] > 10**9, -1, 0).prod(1).astype("i4")
    assert_mended(in_each_lane("i32", body, expected, [("<4 x i32>", a)]))


@pytest.mark.parametrize("conversion", ["sitofp", "uitofp"])
def test_an_integer_of_few_bits_overflows_a_half(conversion):
    a = integers("u4")
    body = f"""%few = and i32 %a, u0x3C000   %half = {conversion} i32 %few to half
               %r = fpext half %half to float"""
    expected = np.where(a & 0x30000, np.inf, a & 0xC000).astype("f4")
    assert_mended(in_each_lane("float", body, expected, [("i32", a)]))


def test_a_shuffled_vector_is_cast_to_elements_of_an_unrelated_size():
    a = integers("u8", 4)
    body = """%three = load <3 x i64>, ptr addrspace(1) %a.at
              %turned = shufflevector <3 x i64> %three, <3 x i64> poison, <3 x i32> <i32 1, i32 2, i32 0>
              %cast = bitcast <3 x i64> %turned to <4 x i48>   %r = zext <4 x i48> %cast to <4 x i64>"""
    expected = np.zeros((LANES, 4, 8), "u1")
    expected[..., :6] = np.ascontiguousarray(a[:, [1, 2, 0]]).view("u1").reshape(-1, 4, 6)
    assert_mended(in_each_lane("<4 x i64>", body, expected.view("u8"), [("<4 x i64>", a)]))


def test_conversions_of_floats_and_of_doubles_are_shuffled_together():
    a, b = floats("f4", 2) * 200, floats("f8", 2, seed=1) * 200
    body = """%x = call <2 x i8> @llvm.fptoui.sat(<2 x float> %a)   %y = call <2 x i8> @llvm.fptoui.sat(<2 x double> %b)
              %r = shufflevector <2 x i8> %x, <2 x i8> %y, <2 x i32> <i32 2, i32 1>"""
    expected = np.stack([b[:, 0], a[:, 1]], 1).clip(0, 255).astype("u1")
    case = in_each_lane("<2 x i8>", body, expected, [("<2 x float>", a), ("<2 x double>", b)])
    assert_mended(case, GPUS[::-1])
