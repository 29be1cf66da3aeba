"""What LLVM 22 gets wrong or refuses, and a rewrite of the IR sets right."""

import numpy as np
import pytest
from judge import LANES, Case, assert_mended, assert_right, floats, in_each_lane, integers

ITEM = np.arange(LANES)
BUFFER = """%buffer = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(
                ptr addrspace(1) %a.all, i16 0, i64 1048576, i32 u0x31027000)"""


@pytest.mark.parametrize("flags", ["", "afn"])
@pytest.mark.parametrize(("name", "exponent"), [("pow", "float"), ("powi", "i32")])
@pytest.mark.parametrize(("kind", "dtype"), [("float", "f4"), ("half", "f2")])
def test_a_negative_base_has_whole_powers(kind, dtype, name, exponent, flags):
    base, power = np.array([-3, -2, -1, 1, 3])[ITEM % 5], ITEM % 4
    given = (kind, power.astype(dtype)) if name == "pow" else (exponent, power.astype("i4"))
    body = f"""%p = call {flags} {kind} @llvm.{name}({kind} %a, {given[0]} %b)
               %r = call {kind} @llvm.rint({kind} %p)"""
    inputs = [(kind, base.astype(dtype)), given]
    assert_mended(in_each_lane(kind, body, (base**power).astype(dtype), inputs))


def test_a_strict_rounding_to_bfloat_compiles():
    a = floats("f4")
    body = """%r = call bfloat @llvm.experimental.constrained.fptrunc.bf16.f32(
                  float %a, metadata !"round.tonearest", metadata !"fpexcept.strict") strictfp"""
    case = in_each_lane("bfloat", body, (a.view("u4") >> 16).astype("u2"), [("float", a)])
    case.ir = case.ir.replace(") {", ") strictfp {", 1)
    assert_mended(case)


def test_a_weak_swap_through_a_buffer_tells_who_won():
    body = f"""{BUFFER}
        %slot = getelementptr i32, ptr addrspace(7) %buffer, i32 %item
        %outcome = cmpxchg weak ptr addrspace(7) %slot, i32 0, i32 7 monotonic monotonic
        %won = extractvalue {{i32, i1}} %outcome, 1    %r = select i1 %won, i32 111, i32 222"""
    taken = (ITEM % 3).astype("i4")
    assert_mended(
        in_each_lane("i32", body, np.where(taken, 222, 111).astype("i4"), [("i32", taken)])
    )


def test_an_array_in_a_buffer_keeps_its_padding():
    rows = integers(np.int32, 8)
    body = f"""{BUFFER}
        %row = getelementptr [2 x <3 x i32>], ptr addrspace(7) %buffer, i32 %item
        %both = load [2 x <3 x i32>], ptr addrspace(7) %row
        %second = extractvalue [2 x <3 x i32>] %both, 1
        %r = extractelement <3 x i32> %second, i32 0"""
    assert_mended(in_each_lane("i32", body, rows[:, 4].copy(), [("i32", rows)]))


def test_three_halves_are_loaded_through_a_buffer():
    rows = floats("f2", 4)
    body = """%buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(
                  ptr addrspace(1) %a.all, i16 0, i64 1048576, i32 u0x31027000)
        %offset = shl i32 %item, 3
        %three = call <3 x half> @llvm.amdgcn.raw.ptr.buffer.load.v3f16(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
        %r = extractelement <3 x half> %three, i32 2"""
    assert_mended(in_each_lane("half", body, rows[:, 2].copy(), [("half", rows)]))


def test_a_workgroups_y_has_nothing_of_its_z():
    ir = """define amdgpu_kernel void @k(ptr addrspace(1) %out) {
      %y = call i32 @llvm.amdgcn.workgroup.id.y()
      %lane = call i32 @llvm.amdgcn.workitem.id.x()
      %at = getelementptr i32, ptr addrspace(1) %out, i32 %lane
      atomicrmw add ptr addrspace(1) %at, i32 %y monotonic
      ret void
    }"""
    assert_mended(Case(ir, np.full(64, 6, "i4"), grid=(1, 3, 2)), ["gfx1201"])


@pytest.mark.parametrize(("kind", "dtype"), [("double", "f8"), ("float", "f4")])
def test_a_vector_of_one_float_splits_into_its_parts(kind, dtype):
    a, one = floats(dtype), f"<1 x {kind}>"
    body = f"""%parts = call {{{one}, {one}}} @llvm.modf({one} %a)
               %fraction = extractvalue {{{one}, {one}}} %parts, 0
               %whole = extractvalue {{{one}, {one}}} %parts, 1
               %r = fsub {one} %whole, %fraction"""
    fraction, whole = np.modf(a)
    case = in_each_lane(one, body, whole - fraction, [(one, a)])
    (assert_mended if kind == "double" else assert_right)(case)


@pytest.mark.parametrize(
    ("name", "result"), [("lround", 32), ("llround", 64), ("lrint", 32), ("llrint", 64)]
)
def test_a_bfloat_rounds_to_an_integer(name, result):
    a = floats("f4") * 8
    nearest = np.rint(a) if "rint" in name else np.trunc(a + np.copysign(0.5, a))
    body = f"%r = call i{result} @llvm.{name}.i{result}.bf16(bfloat %a)"
    inputs = [("bfloat", (a.view("u4") >> 16).astype("u2"))]
    assert_mended(in_each_lane(f"i{result}", body, nearest.astype(f"i{result // 8}"), inputs))


def test_a_sum_of_shifted_vectors_of_an_odd_width_compiles():
    a, b = integers(np.int64, 4), integers(np.uint64, 4, seed=1)
    body = """%a3 = shufflevector <4 x i64> %a, <4 x i64> poison, <3 x i32> <i32 0, i32 1, i32 2>
              %b3 = shufflevector <4 x i64> %b, <4 x i64> poison, <3 x i32> <i32 0, i32 1, i32 2>
              %x = trunc <3 x i64> %a3 to <3 x i48>   %high = ashr <3 x i48> %x, splat (i48 37)
              %y = trunc <3 x i64> %b3 to <3 x i48>   %low = lshr <3 x i48> %y, splat (i48 5)
              %sum = add <3 x i48> %high, %low        %wide = zext <3 x i48> %sum to <3 x i64>
              %r = shufflevector <3 x i64> %wide, <3 x i64> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 0>"""
    expected = ((a << 16 >> 53).view("u8") + (b << 16 >> 21)) % 2**48
    inputs = [("<4 x i64>", a), ("<4 x i64>", b)]
    assert_mended(in_each_lane("<4 x i64>", body, expected[:, [0, 1, 2, 0]], inputs))


@pytest.mark.parametrize("name", ["fshl", "fshr"])
def test_a_funnel_shift_of_an_odd_width(name):
    a, b = integers(np.uint64), integers(np.uint64, seed=1)
    body = f"""%x = zext i64 %a to i68   %y = sext i64 %b to i68
               %z = call i68 @llvm.{name}(i68 %x, i68 %y, i68 %y)   %r = trunc i68 %z to i64"""
    wide = [y % 2**68 for y in b.view("i8").tolist()]
    expected = [
        (x << 68 | y) >> (68 - y % 68 if name == "fshl" else y % 68) & 2**64 - 1
        for x, y in zip(a.tolist(), wide, strict=True)
    ]
    assert_mended(in_each_lane("i64", body, np.array(expected, "u8"), [("i64", a), ("i64", b)]))
