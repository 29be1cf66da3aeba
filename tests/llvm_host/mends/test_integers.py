"""Integer arithmetic that LLVM 22 gets wrong."""

import numpy as np
import pytest
from judge import GPUS, LANES, Case, assert_mended, assert_right, in_each_lane, integers

A, B, C, D = (integers(np.uint32, seed=seed) for seed in range(4))
WORDS = [("i32", A), ("i32", B), ("i32", C), ("i32", D)]


def near_multiples(bits, *shape):
    random = np.random.default_rng(bits)
    size = (LANES, *shape)
    divisors = random.integers(1, 2 ** random.integers(2, bits, size))
    multiples = random.integers(2 ** (bits - 1), 2**bits, size) // divisors * divisors
    return multiples - (random.random(size) < 0.8), divisors


def truncated(n, d):
    return np.sign(n) * np.sign(d) * (abs(n) // abs(d))


@pytest.mark.parametrize(
    ("kind", "dtype", "shape"), [("i32", "u4", ()), ("i64", "u8", ()), ("<2 x i32>", "u4", (2,))]
)
@pytest.mark.parametrize("operation", ["udiv", "urem"])
def test_a_division_of_24_bits_is_exact(operation, kind, dtype, shape):
    n, d = (it.astype(dtype) for it in near_multiples(24, *shape))
    mask = "splat (i32 u0xffffff)" if shape else "u0xffffff"
    body = f"%n = and {kind} %a, {mask}  %d = and {kind} %b, {mask}  %r = {operation} {kind} %n, %d"
    expected = n // d if operation == "udiv" else n % d
    assert_mended(in_each_lane(kind, body, expected, [(kind, n), (kind, d)], rough=True))


def test_a_signed_division_of_23_bits_survives_a_rough_reciprocal():
    n, d = near_multiples(23)
    n, d = np.where(A % 2, n, -n), np.where(B % 2, d >> 1 | 1, -(d >> 1 | 1))
    inputs = [("i32", (n << 8).astype("i4")), ("i32", (d << 9).astype("i4"))]
    body = "%n = ashr i32 %a, 8  %d = ashr i32 %b, 9  %r = sdiv i32 %n, %d"
    assert_mended(in_each_lane("i32", body, truncated(n, d).astype("i4"), inputs, rough=True))


@pytest.mark.parametrize(("narrow", "wide"), [(8, 32), (16, 32), (8, 64), (32, 64)])
def test_the_least_value_over_minus_one_is_positive_where_it_fits(narrow, wide):
    n, d = (integers(f"i{narrow // 8}", seed=seed) | seed for seed in (0, 1))
    n[::2], d[::3] = -(2 ** (narrow - 1)), -1
    body = f"""%n = sext i{narrow} %a to i{wide}  %d = sext i{narrow} %b to i{wide}
               %r = sdiv i{wide} %n, %d"""
    expected = truncated(n.astype("i8"), d.astype("i8")).astype(f"i{wide // 8}")
    assert_mended(in_each_lane(f"i{wide}", body, expected, [(f"i{narrow}", n), (f"i{narrow}", d)]))


def test_a_wide_sum_of_a_masked_product_keeps_its_masks():
    addend = integers(np.uint64)
    body = """%a24 = and i32 %a, u0xffffff   %x = zext i32 %a24 to i64
              %b24 = and i32 %b, u0xffffff   %y = zext i32 %b24 to i64
              %p = mul i64 %x, %y            %r = add i64 %c, %p"""
    expected = (A & 0xFFFFFF).astype("u8") * (B & 0xFFFFFF) + addend
    assert_mended(in_each_lane("i64", body, expected, [*WORDS[:2], ("i64", addend)]))


def test_a_wide_sum_of_a_signed_product_keeps_its_extensions():
    addend = integers(np.int64)
    body = """%a24 = trunc i32 %a to i24   %x = sext i24 %a24 to i64
              %b24 = trunc i32 %b to i24   %y = sext i24 %b24 to i64
              %p = mul i64 %x, %y          %r = add i64 %p, %c"""
    x, y = ((it << 8).view("i4").astype("i8") >> 8 for it in (A, B))
    assert_right(in_each_lane("i64", body, x * y + addend, [*WORDS[:2], ("i64", addend)]))


@pytest.mark.parametrize("operation", ["add", "sub"])
def test_a_carry_out_does_not_count_an_earlier_wrap(operation):
    body = f"""%lower = call {{i32, i1}} @llvm.u{operation}.with.overflow(i32 %a, i32 %b)
               %carry = extractvalue {{i32, i1}} %lower, 1   %one = zext i1 %carry to i32
               %plain = {operation} i32 %c, %d
               %both = call {{i32, i1}} @llvm.u{operation}.with.overflow(i32 %plain, i32 %one)
               %sum = extractvalue {{i32, i1}} %both, 0    %over = extractvalue {{i32, i1}} %both, 1
               %flag = zext i1 %over to i32
               %low = insertelement <2 x i32> poison, i32 %sum, i32 0
               %r = insertelement <2 x i32> %low, i32 %flag, i32 1"""
    plain = C + D if operation == "add" else C - D
    total = plain.astype("i8") + (A + B < A if operation == "add" else -1 * (A < B))
    expected = np.stack([total, total >> 32 & 1], 1).astype("u4")
    case = in_each_lane("<2 x i32>", body, expected, WORDS)
    (assert_mended if operation == "add" else assert_right)(case)


def test_bytes_of_a_sign_are_packed_as_they_are():
    body = """%s = ashr i32 %a, 24    %signs = and i32 %s, u0xff00
              %top = lshr i32 %b, 24  %rest = shl i32 %b, 16
              %low = or i32 %signs, %top   %r = or i32 %low, %rest"""
    expected = (A.view("i4") >> 24 & 0xFF00).view("u4") | B >> 24 | B << 16
    assert_mended(in_each_lane("i32", body, expected, WORDS[:2]))


def test_a_shifted_short_is_widened_with_zeros():
    a, b = integers(np.int16), integers(np.int16, seed=1)
    body = (
        "%sum = add i16 %a, %b  %s = ashr i16 %sum, 8  %z = zext i16 %s to i32  %r = add i32 %z, %c"
    )
    inputs = [("i16", a), ("i16", b), ("i32", C)]
    assert_mended(in_each_lane("i32", body, (a + b >> 8).view("u2") + C, inputs))


def test_logic_that_uses_a_term_twice_gets_its_own_truth_table():
    body = "%both = and i32 %c, %b  %all = and i32 %both, %a  %only = xor i32 %both, %b  %r = or i32 %all, %only"
    assert_mended(in_each_lane("i32", body, A & B & C | B & ~C, WORDS[:3]), ["gfx950"])


def test_a_product_that_is_shifted_is_no_dot_product():
    body = """%a0 = and i32 %a, 255   %a.1 = lshr i32 %a, 8   %a1 = and i32 %a.1, 255
              %b0 = and i32 %b, 255   %b.1 = lshr i32 %b, 8   %b1 = and i32 %b.1, 255
              %m0 = mul i32 %a0, %b0  %m1 = mul i32 %a1, %b1
              %link = xor i32 %m1, %c   %r = add i32 %m0, %link"""
    expected = (A & 255) * (B & 255) + ((A >> 8 & 255) * (B >> 8 & 255) ^ C)
    assert_mended(in_each_lane("i32", body, expected, WORDS[:3]))


@pytest.mark.parametrize("width", [40, 48])
def test_a_vector_of_odd_elements_crosses_a_call(width):
    a, b = integers(np.uint64, 2), integers(np.uint64, 2, seed=1)
    odd = f"<2 x i{width}>"
    callee = f"define internal {odd} @sum({odd} %x, {odd} %y) noinline {{ %s = add {odd} %x, %y  ret {odd} %s }}"
    body = f"""%x = trunc <2 x i64> %a to {odd}   %y = trunc <2 x i64> %b to {odd}
               %s = call {odd} @sum({odd} %x, {odd} %y)   %r = zext {odd} %s to <2 x i64>"""
    inputs = [("<2 x i64>", a), ("<2 x i64>", b)]
    assert_mended(in_each_lane("<2 x i64>", body, (a + b) % 2**width, inputs, callee))


def test_a_wide_sum_after_a_trap_compiles():
    a = integers(np.uint64)
    body = """%bad = icmp eq i32 %group, 99   br i1 %bad, label %stop, label %go
              stop: call void @llvm.trap()    unreachable
              go: %r = add i64 %a, %b"""
    assert_mended(in_each_lane("i64", body, a + a, [("i64", a)] * 2), ["gfx1100", *GPUS])


def test_a_uniform_bit_is_tested_both_ways():
    ir = """define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
      %lane = call i32 @llvm.amdgcn.workitem.id.x()
      %pair.at = getelementptr <2 x i64>, ptr addrspace(1) %in, i32 %lane
      %pair = load <2 x i64>, ptr addrspace(1) %pair.at
      %new.at = getelementptr <2 x i64>, ptr addrspace(1) %pair.at, i32 64
      %new = load i64, ptr addrspace(1) %new.at
      %index = and i32 %n, 1
      %r = insertelement <2 x i64> %pair, i64 %new, i32 %index
      %to = getelementptr <2 x i64>, ptr addrspace(1) %out, i32 %lane
      store <2 x i64> %r, ptr addrspace(1) %to
      ret void
    }"""
    pairs = integers(np.uint64, 2)
    expected = np.stack([pairs[64:128, 0], pairs[:64, 1]], 1)
    assert_mended(Case(ir, expected, (pairs, 6), grid=1), ["gfx1100", *GPUS])


def test_all_eight_bytes_are_swapped():
    a = integers(np.int64)
    body = "%size = call i64 @llvm.abs(i64 %a, i1 false)   %r = call i64 @llvm.bswap(i64 %size)"
    case = in_each_lane("i64", body, abs(a).byteswap(), [("i64", a)])
    assert_mended(case, ["gfx1100", "gfx1201", "gfx942"])


def test_an_odd_element_in_memory_is_found_by_its_index():
    a = integers(np.uint64, 4)
    body = """%all = load <4 x i48>, ptr addrspace(1) %a.at   %which = and i32 %item, 3
              %one = extractelement <4 x i48> %all, i32 %which   %r = zext i48 %one to i64"""
    each = np.pad(a.view("u1")[:, :24].reshape(-1, 4, 6), [(0, 0), (0, 0), (0, 2)]).view("u8")
    item = np.arange(len(a))
    assert_mended(in_each_lane("i64", body, each[item, item & 3, 0], [("<4 x i64>", a)]))


def test_a_distance_from_the_largest_number_keeps_its_top_bit():
    a = integers(np.uint64)
    body = """%down = sub i64 %a, -1   %up = sub i64 -1, %a   %over = icmp uge i64 %a, -1
              %r = select i1 %over, i64 %down, i64 %up"""
    assert_mended(in_each_lane("i64", body, ~a, [("i64", a)]))


@pytest.mark.parametrize(
    ("operation", "mask", "apply"),
    [
        ("and", 2**31 - 1, np.bitwise_and),
        ("or", 2**31, np.bitwise_or),
        ("xor", 2**31, np.bitwise_xor),
    ],
)
def test_a_pair_is_selected_with_its_top_bits_changed(operation, mask, apply):
    a, b = integers(np.uint32, 2), integers(np.uint32, 2, seed=1)
    body = f"""%changed = {operation} <2 x i32> %a, splat (i32 {mask})
               %less = icmp ult <2 x i32> %b, splat (i32 u0x70000000)
               %r = select <2 x i1> %less, <2 x i32> %b, <2 x i32> %changed"""
    expected = np.where(b < 0x70000000, b, apply(a, np.uint32(mask)))
    assert_mended(in_each_lane("<2 x i32>", body, expected, [("<2 x i32>", a), ("<2 x i32>", b)]))


@pytest.mark.parametrize("bits", [8, 24])
def test_the_range_of_a_narrow_result_says_nothing_of_the_rest_of_its_register(bits):
    kind, a = f"i{bits}", (A << bits) | (B & 3)
    callee = f"""define range({kind} 0, 4) {kind} @cut(i32 %x) noinline {{
                   %low = trunc i32 %x to {kind}   ret {kind} %low }}"""
    body = f"%low = call {kind} @cut(i32 %a)   %r = zext {kind} %low to i32"
    assert_mended(in_each_lane("i32", body, B & 3, [("i32", a)], callee))


@pytest.mark.parametrize("operation", ["add", "sub"])
@pytest.mark.parametrize("bits", [128, 256])
def test_a_uniform_lower_half_carries_into_a_varying_upper_half(operation, bits):
    kind, words = f"i{bits}", bits // 64
    a = integers(np.uint64, words)
    body = f"""%at = getelementptr {kind}, ptr addrspace(1) %a.all, i32 %first
               %u = load {kind}, ptr addrspace(1) %at   %upper = shl {kind} %a, {bits - 64}
               %left = or {kind} %upper, {2**63}   %r = {operation} {kind} %left, %u"""
    numbers = [int.from_bytes(row.tobytes(), "little") for row in a]
    sign = 1 if operation == "add" else -1
    sums = [(it << bits - 64) + 2**63 + sign * numbers[i & -64] for i, it in enumerate(numbers)]
    expected = np.frombuffer(
        b"".join((it % 2**bits).to_bytes(bits // 8, "little") for it in sums), "u8"
    )
    assert_mended(in_each_lane(kind, body, expected, [(kind, a)]))


@pytest.mark.parametrize(("shift", "width"), [(0, 31), (20, 12)])
def test_an_unsigned_field_of_a_negative_number_has_no_sign(shift, width):
    body = f"""%x = ashr i32 %a, {shift}
               %r = call i32 @llvm.amdgcn.ubfe.i32(i32 %x, i32 0, i32 {width})"""
    assert_mended(in_each_lane("i32", body, (A >> shift) % 2**width, [("i32", A)]))


def test_an_or_with_a_select_between_two_upper_halves_of_ones():
    a = integers(np.uint64)
    body = """%zeros = call i64 @llvm.cttz(i64 %a, i1 false)   %flipped = xor i64 %zeros, -1
              %pair = insertelement <2 x i64> splat (i64 -1), i64 %flipped, i32 0
              %flags = trunc <2 x i8> %b to <2 x i1>
              %either = select <2 x i1> %flags, <2 x i64> splat (i64 -1), <2 x i64> %pair
              %given = insertelement <2 x i64> splat (i64 5), i64 %a, i32 0
              %r = or <2 x i64> %either, %given"""
    b = integers(np.uint8, 2)
    expected = np.full((LANES, 2), 2**64 - 1, np.uint64)
    zeros = np.log2(a & -a).astype(np.uint64)
    expected[:, 0] = np.where(b[:, 0] & 1, expected[:, 0], ~zeros | a)
    case = in_each_lane("<2 x i64>", body, expected, [("i64", a), ("<2 x i8>", b)])
    assert_mended(case, GPUS[::-1])


def test_the_upper_half_of_a_word_of_a_waves_reduction_is_moved():
    a = integers(np.uint64)
    body = """%all = call i64 @llvm.amdgcn.wave.reduce.xor(i64 %a, i32 0)
              %third = lshr i64 %all, 16   %low = and i64 %third, 255
              %second = ashr i64 %all, 8   %high = and i64 %second, 65280
              %pair = or i64 %low, %high   %up = shl i64 %all, 8
              %top = and i64 %up, u0xFF00000000000000   %both = or i64 %pair, %top
              %odd = trunc i64 %a to i1   %r = select i1 %odd, i64 %a, i64 %both"""
    whole = np.repeat(np.bitwise_xor.reduce(a.reshape(-1, 32), 1), 32)
    expected = np.where(a & 1, a, (whole >> 16 & 255) * 257 | whole >> 48 << 56)
    assert_mended(in_each_lane("i64", body, expected, [("i64", a)]), GPUS[3:])
