"""What LLVM's back end for the host would get wrong, on the CPU device."""

import numpy as np
import pytest
from judge import bits, floats, in_each_lane, integers, run
from lane_ir import lane_kernel, run_lanes

import wavejit


def assert_right_on_the_cpu(case):
    np.testing.assert_array_equal(bits(run(case, case.ir, "cpu")), bits(case.expected))


def test_each_half_of_a_pair_is_scaled():
    a, powers = floats("f2", 2), integers(np.int32, 2) >> 28
    body = "%r = call <2 x half> @llvm.ldexp(<2 x half> %a, <2 x i32> %b)"
    inputs = [("<2 x half>", a), ("<2 x i32>", powers)]
    assert_right_on_the_cpu(in_each_lane("<2 x half>", body, np.ldexp(a, powers), inputs))


@pytest.mark.parametrize(("name", "function"), [("minimumnum", np.fmin), ("maximumnum", np.fmax)])
def test_a_number_wins_against_a_nan(name, function):
    a = floats("f4", special=[np.nan])
    body = f"""%low = icmp ult i32 %local, 9   %known = select i1 %low, float 0.5, float 1.5
               %r = call float @llvm.{name}(float %known, float %a)"""
    expected = function(np.where(np.arange(len(a)) % 64 < 9, 0.5, 1.5), a).astype("f4")
    assert_right_on_the_cpu(in_each_lane("float", body, expected, [("float", a)]))


def test_the_sign_of_a_bfloat_is_its_top_bit():
    a = integers(np.uint16)
    body = "%bits = bitcast bfloat %a to i16   %same = fcmp oeq bfloat %a, 2.0\n"
    body += "%either = select i1 %same, i16 0, i16 %bits   %r = lshr i16 %either, 15"
    assert_right_on_the_cpu(in_each_lane("i16", body, a >> 15, [("bfloat", a)]))


def test_a_sum_of_bfloats_keeps_its_denormals():
    small = integers(np.uint16) % 64
    case = in_each_lane("bfloat", "%r = fadd bfloat %a, %a", 2 * small, [("bfloat", small)])
    assert_right_on_the_cpu(case)


def test_a_bit_cast_to_odd_elements_keeps_each_in_its_place():
    a = integers(np.uint64, 4)
    body = """%three = shufflevector <4 x i64> %a, <4 x i64> poison, <3 x i32> <i32 0, i32 1, i32 2>
              %signs = ashr <3 x i64> %three, splat (i64 63)   %low = icmp ult i32 %local, 9
              %either = select i1 %low, <3 x i64> %signs, <3 x i64> %three
              %odd = bitcast <3 x i64> %either to <4 x i48>
              %r = zext <4 x i48> %odd to <4 x i64>"""
    either = np.where(np.arange(len(a))[:, None] % 64 < 9, (a.view("i8") >> 63).view("u8"), a)
    expected = np.pad(either.view("u1")[:, :24].reshape(-1, 4, 6), [(0, 0), (0, 0), (0, 2)])
    assert_right_on_the_cpu(in_each_lane("<4 x i64>", body, expected, [("<4 x i64>", a)]))


@pytest.mark.parametrize("predicate", ["slt", "ult", "sge", "ugt"])
@pytest.mark.parametrize("start", [0, 2**31 - 100, 2**32 - 100])
def test_a_guard_is_dropped_only_where_it_holds_in_all_lanes(predicate, start):
    ir = f"""define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %start, i32 %n) {{
      %lane = call i32 @llvm.amdgcn.workitem.id.x()
      %group = call i32 @llvm.amdgcn.workgroup.id.x()
      %first = mul i32 %group, 64   %item = add i32 %first, %lane   %i = add i32 %item, %start
      %in = icmp {predicate} i32 %i, %n   br i1 %in, label %work, label %end
    work:
      %at = getelementptr i32, ptr addrspace(1) %out, i32 %item
      store i32 1, ptr addrspace(1) %at   br label %end
    end: ret void }}"""
    kernel = wavejit.Jit("cpu").load(ir).kernel("k")
    kind = np.int32 if predicate[0] == "s" else np.uint32
    compare = {"lt": np.less, "ge": np.greater_equal, "gt": np.greater}[predicate[1:]]
    for n in [0, 63, 64, 130, 2**31 - 1, 2**31 + 5, 2**32 - 1]:
        out = np.zeros(256, np.int32)
        kernel.launch(out, start, n, grid=4, block=64)
        expected = compare((np.arange(256) + start).astype(kind), np.array(n).astype(kind))
        np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize(("funnel", "turned"), [("fshl", 0xFC000001), ("fshr", 0x7F000000)])
def test_an_element_that_is_rotated_by_zero_stays(funnel, turned):
    a = integers(np.uint32)
    body = f"""%pair = insertelement <2 x i32> splat (i32 u0xFE000000), i32 %a, i32 0
               %r = call <2 x i32> @llvm.{funnel}(<2 x i32> %pair, <2 x i32> %pair,
                                                  <2 x i32> <i32 0, i32 1>)"""
    expected = np.stack([a, np.full_like(a, turned)], 1)
    assert_right_on_the_cpu(in_each_lane("<2 x i32>", body, expected, [("i32", a)]))


def test_an_element_that_is_picked_thrice_is_loaded_in_finite_time():
    a, b = integers(np.uint64, 4) >> 30, integers(np.uint64, 4, seed=1) >> 33
    body = """%picks = shufflevector <4 x i64> %a, <4 x i64> poison,
                                     <4 x i32> <i32 3, i32 3, i32 3, i32 0>
              %both = call {<4 x i64>, <4 x i1>} @llvm.umul.with.overflow(<4 x i64> %picks,
                                                                          <4 x i64> %b)
              %over = extractvalue {<4 x i64>, <4 x i1>} %both, 1
              %r = select <4 x i1> %over, <4 x i64> %b, <4 x i64> zeroinitializer"""
    overflows = a[:, [3, 3, 3, 0]].astype(object) * b.astype(object) >= 2**64
    inputs = [("<4 x i64>", a), ("<4 x i64>", b)]
    assert_right_on_the_cpu(in_each_lane("<4 x i64>", body, np.where(overflows, b, 0), inputs))


@pytest.mark.parametrize("check", [None, True])
def test_one_flag_selects_all_four_bfloats(check):
    a, b, c = integers(np.uint8), integers(np.uint16, 4, seed=1) >> 2, integers(np.uint32, seed=2)
    body = """%flags = load <8 x i1>, ptr addrspace(1) %a.at
              %one = load bfloat, ptr addrspace(1) %b.at
              %number = load i32, ptr addrspace(1) %c.at   %place = and i32 %number, 3
              %set = insertelement <4 x bfloat> %b, bfloat %one, i32 %place
              %picks = shufflevector <4 x bfloat> %set, <4 x bfloat> poison,
                                     <4 x i32> <i32 1, i32 3, i32 1, i32 0>
              %flag = shufflevector <8 x i1> %flags, <8 x i1> poison, <4 x i32> zeroinitializer
              %r = select <4 x i1> %flag, <4 x bfloat> splat (bfloat 4.0), <4 x bfloat> %picks"""
    ir = lane_kernel("k", "<4 x bfloat>", ["i8", "<4 x bfloat>", "i32"], body)
    module = wavejit.Jit(wavejit.Device("cpu", check=check)).load(ir)
    picks = np.where(np.arange(4) == c[:, None] % 4, b[:, :1], b)[:, [1, 3, 1, 0]]
    got = run_lanes(module, "k", "<4 x bfloat>", np.uint16, a, b, c)
    np.testing.assert_array_equal(got, np.where(a[:, None] & 1, 0x4080, picks))


def test_a_vector_of_one_flag_passes_through_a_checked_call():
    callees = "".join(
        f"""define internal i8 @{name}(<1 x i1> %flags) noinline {{
              %flag = bitcast <1 x i1> %flags to i1   %r = select i1 %flag, {arms}   ret i8 %r
            }}"""
        for name, arms in [("keep", "i8 1, i8 0"), ("flip", "i8 0, i8 1")]
    )
    body = """%flags = trunc <1 x i8> %a to <1 x i1>   %flips = trunc i8 %b to i1
              %callee = select i1 %flips, ptr @flip, ptr @keep
              %r = call i8 %callee(<1 x i1> %flags)"""
    ir = callees + lane_kernel("k", "i8", ["<1 x i8>", "i8"], body)
    module = wavejit.Jit(wavejit.Device("cpu", check=True)).load(ir)
    a, b = integers(np.uint8), integers(np.uint8, seed=1)
    np.testing.assert_array_equal(run_lanes(module, "k", "i8", np.uint8, a, b), (a ^ b) & 1)
