"""What LLVM 22 gets wrong about branches, and about the lanes that take them."""

import numpy as np
from judge import GPUS, LANES, assert_mended, floats, in_each_lane, integers

A, B = integers(np.uint32), integers(np.uint32, seed=1)
ITEM = np.arange(LANES)


def test_a_select_after_a_branch_on_its_condition_still_has_the_condition():
    body = """%limit = load i64, ptr addrspace(1) %b.all, !invariant.load !{}
          br label %start   start: br label %loop
        loop: %step = phi i64 [1, %start], [%next, %join]
          %sum = phi i32 [%a, %start], [%total, %join]
          %past = icmp sgt i64 %step, %limit   %end = select i1 %past, i64 3, i64 %limit
          br i1 %past, label %join, label %work
        work: %word = getelementptr i32, ptr addrspace(1) %a.all, i64 %end
          %seen = load volatile i32, ptr addrspace(1) %word
          br label %join
        join: %term = phi i32 [0, %loop], [%seen, %work]   %total = add i32 %sum, %term
          %next = add i64 %step, 1   %again = icmp ne i64 %next, 9
          br i1 %again, label %loop, label %done
        done: %r = freeze i32 %total"""
    inputs = [("i32", A), ("i64", np.full(LANES, 5, "i8"))]
    assert_mended(in_each_lane("i32", body, A + 5 * A[5:6], inputs))


def test_a_value_from_one_arm_stays_out_of_the_others():
    rows, ways = integers(np.uint32, 8), A % 4
    # The fault needs the blocks in this order.
    work = "store volatile i32 %a, ptr addrspace(1) %a.at"
    body = f"""%bit = and i32 %a, 1   %even = icmp eq i32 %bit, 0   {work}
          br label %start
        fork: %product = mul i32 %item, 11   {work}   %low = icmp ult i32 %a, 2
          br i1 %low, label %join, label %arm
        start: br i1 %even, label %fork, label %arm
        arm: %element = extractelement <8 x i32> %b, i32 5   {work}
          br label %join
        join: %r = phi i32 [%product, %fork], [%element, %arm]"""
    expected = np.where(ways == 0, ITEM * 11, rows[:, 5]).astype("u4")
    assert_mended(in_each_lane("i32", body, expected, [("i32", ways), ("<8 x i32>", rows)]))


def used_by_odd_lanes(computation):
    """All lanes compute the float %all, and the odd ones keep it."""
    return f"""{computation}
          %bit = and i32 %local, 1   %odd = icmp ne i32 %bit, 0
          br label %start   start: br i1 %odd, label %keep, label %join
        keep: %kept = fmul float %all, 2.0   store volatile i32 0, ptr addrspace(1) %b.at
          br label %join
        join: %r = phi float [0.0, %start], [%kept, %keep]"""


def test_all_lanes_take_part_in_a_wmma():
    a = floats("f2", 16).reshape(-1, 2, 16, 16)[:, [0, 0]]  # both halves of a wave hold the matrix
    body = used_by_odd_lanes("""
          %tile = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<16 x half> %a, <16 x half> %a, <8 x float> zeroinitializer)
          %all = extractelement <8 x float> %tile, i32 0""")
    rows = a[:, 0].astype("f4")
    expected = (rows @ rows.transpose(0, 2, 1))[:, :2].ravel() * 2
    expected[::2] = 0
    inputs = [("<16 x half>", a), ("i32", A)]
    assert_mended(in_each_lane("float", body, expected, inputs), ["gfx1100", "gfx1151"])


def test_all_lanes_take_part_in_a_scaled_mfma():
    one, two = 0x38383838, 0x40404040  # four of each, as fp8
    body = used_by_odd_lanes(f"""
          %word = xor i32 %a, {one ^ two}
          %one = insertelement <8 x i32> poison, i32 %word, i32 0
          %row = shufflevector <8 x i32> %one, <8 x i32> poison, <8 x i32> zeroinitializer
          %tile = call <4 x float> @llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4(<8 x i32> %row, <8 x i32> %row, <4 x float> zeroinitializer, i32 0, i32 0, i32 0, i32 127, i32 0, i32 127)
          %all = extractelement <4 x float> %tile, i32 0""")
    inputs = [("i32", np.full(LANES, one, "u4")), ("i32", A)]
    expected = (ITEM % 2 * 128 * 4 * 2).astype("f4")
    assert_mended(in_each_lane("float", body, expected, inputs), ["gfx950"])


def test_all_lanes_take_part_in_a_permutation():
    a = floats("f4")
    body = used_by_odd_lanes("""%left = xor i32 %local, 1   %from = and i32 %left, 15
          %bits = bitcast float %a to i32
          %moved = call i32 @llvm.amdgcn.permlane16.var(i32 0, i32 %bits, i32 %from, i1 false, i1 false)
          %all = bitcast i32 %moved to float""")
    expected = np.where(ITEM % 2, a[ITEM ^ 1] * 2, 0).astype("f4")
    assert_mended(in_each_lane("float", body, expected, [("float", a), ("i32", A)]), ["gfx1201"])


def test_dpp_stays_on_its_own_operand():
    a = floats("f4")
    body = """%edge = call float @llvm.amdgcn.update.dpp.f32(float 0.0, float 0.5, i32 257, i32 15, i32 15, i1 true)
          %sum = fadd float %edge, %a
          %r = call float @llvm.amdgcn.fmed3.f32(float %sum, float 0.0, float 1.0)"""
    expected = np.clip(a + np.where(ITEM % 16 == 15, 0, 0.5), 0, 1).astype("f4")
    assert_mended(in_each_lane("float", body, expected, [("float", a)]), GPUS[::-1])


def test_inactive_lanes_differ_from_the_active_ones():
    body = """%bit = and i32 %local, 1   %odd = icmp ne i32 %bit, 0
          br label %start   start: br i1 %odd, label %ask, label %join
        ask: %filled = call i32 @llvm.amdgcn.set.inactive.i32(i32 %group, i32 100)
          %moved = call i32 @llvm.amdgcn.readlane.i32(i32 %filled, i32 2)
          %both = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %moved)
          br label %join
        join: %r = phi i32 [0, %start], [%both, %ask]"""
    expected = (ITEM % 2 * 100).astype("u4")
    assert_mended(in_each_lane("i32", body, expected, []))


def test_a_select_of_stack_addresses_keeps_its_condition():
    pick = """define i32 @pick(i32 %x) noinline {
      %which = call i32 @llvm.amdgcn.workgroup.id.x()
      %first = alloca [20 x i32], addrspace(5)   %second = alloca [20 x i32], addrspace(5)
      store volatile i32 %x, ptr addrspace(5) %first
      store volatile i32 7, ptr addrspace(5) %second
      %early = icmp ult i32 %which, 3
      %slot = select i1 %early, ptr addrspace(5) %first, ptr addrspace(5) %second
      %got = load volatile i32, ptr addrspace(5) %slot
      ret i32 %got
    }"""
    body = "%r = call i32 @pick(i32 %a)"
    expected = np.where(ITEM < 3 * 64, A, 7).astype("u4")
    assert_mended(in_each_lane("i32", body, expected, [("i32", A)], pick))
