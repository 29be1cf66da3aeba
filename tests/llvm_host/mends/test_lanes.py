"""What LLVM 22 gets wrong about the lanes of a wave, and about the hardware's rules."""

import numpy as np
import pytest
from judge import GPUS, LANES, Case, assert_mended, floats, in_each_lane, integers

A, B = integers(np.uint32), integers(np.uint32, seed=1)
ITEM = np.arange(LANES)
CDNA = GPUS[:3]
NEIGHBOUR = "call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %a, i32 177, i32 15, i32 15, i1 true)"


def test_an_id_under_a_varying_mask_varies():
    body = """%mask = shl i32 %a, 6   %slot = and i32 %local, %mask
              %at = getelementptr i32, ptr addrspace(1) %b.all, i32 %slot
              %r = load i32, ptr addrspace(1) %at"""
    case = in_each_lane(
        "i32", body, B[ITEM & A << 6], [("i32", A), ("i32", B)], grid=1, block=LANES
    )
    case.ir = case.ir.replace(") {", ") !reqd_work_group_size !0 {", 1).replace(
        "%out,", "noalias %out,", 1
    )
    case.ir += f"!0 = !{{i32 {LANES}, i32 1, i32 1}}"
    assert_mended(case)


def test_a_vote_after_a_divergent_loop_asks_every_lane():
    rounds = (A % np.repeat(B[:8] % 7 + 1, 64) + 1).astype("u4")
    body = """br label %start   start: br label %loop
        loop: %round = phi i32 [0, %start], [%next, %loop]
          %early = icmp ult i32 %round, 3
          %votes = call i64 @llvm.amdgcn.ballot.i64(i1 %early)   %late = icmp eq i64 %votes, 0
          %next = add i32 %round, 1   %again = icmp ult i32 %next, %a
          br i1 %again, label %loop, label %done
        done: %who = call i64 @llvm.amdgcn.ballot.i64(i1 %late)
          %any = icmp ne i64 %who, 0   %r = zext i1 %any to i32"""
    expected = np.repeat((rounds > 3).reshape(-1, 64).any(1), 64).astype("u4")
    assert_mended(in_each_lane("i32", body, expected, [("i32", rounds)]), CDNA)


@pytest.mark.parametrize(("name", "total"), [("add", 192), ("xor", 0), ("sub", -192)])
def test_a_reduction_of_a_constant_counts_the_lanes(name, total):
    body = f"%s = call i32 @llvm.amdgcn.wave.reduce.{name}.i32(i32 3, i32 0)   %r = add i32 %s, %a"
    assert_mended(in_each_lane("i32", body, A.view("i4") + total, [("i32", A)]), CDNA)


@pytest.mark.parametrize("operation", ["sub", "lshr"])
def test_dpp_stays_out_of_reversed_operations(operation):
    counts = A % 32
    body = f"%moved = {NEIGHBOUR}   %r = {operation} i32 %b, %moved"
    expected = B - counts[ITEM ^ 1] if operation == "sub" else B >> counts[ITEM ^ 1]
    assert_mended(in_each_lane("i32", body, expected, [("i32", counts), ("i32", B)]))


def test_dpp_stays_out_of_64_bits():
    counts, wide = A % 64, integers(np.uint64)
    body = f"%moved = {NEIGHBOUR}   %count = zext i32 %moved to i64   %r = shl i64 %b, %count"
    case = in_each_lane("i64", body, wide << counts[ITEM ^ 1], [("i32", counts), ("i64", wide)])
    assert_mended(case, GPUS[::-1])


def test_the_halves_of_a_dual_instruction_read_both_parities():
    expected = a = floats("f4", 16)
    row, body = "<16 x float>", "%x0 = freeze <16 x float> %a"
    for turn, step in enumerate([2, 5, 6, 3]):
        order = (np.arange(16) * 7 + step) % 16
        indices = ", ".join(f"i32 {it}" for it in order)
        body += f"""
            %y{turn} = shufflevector {row} %x{turn}, {row} poison, <16 x i32> <{indices}>
            %x{turn + 1} = {"fadd" if turn % 2 else "fmul"} {row} %x{turn}, %y{turn}"""
        expected = (np.add if turn % 2 else np.multiply)(expected, expected[:, order])
    case = in_each_lane(row, f"{body}  %r = freeze {row} %x4", expected, [(row, a)])
    assert_mended(case, ["gfx1100", "gfx1151"])


def test_a_wide_store_is_waited_for_before_its_data_changes():
    store = "call void @llvm.amdgcn.raw.ptr.buffer.store(<4 x float> {}, ptr addrspace(8) %rows, i32 %column, i32 {}, i32 0)"
    ir = f"""define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %first, i32 %second) {{
      %lane = call i32 @llvm.amdgcn.workitem.id.x()
      %rows = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 2048, i32 u0x27000)
      %from = getelementptr <4 x float>, ptr addrspace(1) %in, i32 %lane
      %x = load <4 x float>, ptr addrspace(1) %from
      %column = shl i32 %lane, 4
      {store.format("%x", "%first")}
      %square = fmul <4 x float> %x, %x
      {store.format("%square", "%second")}
      ret void
    }}"""
    x = floats("f4", 4)[:64]
    assert_mended(Case(ir, np.stack([x, x * x]), (x, 0, 1024), grid=1), ["gfx942", "gfx950"])


def test_what_another_workgroup_published_is_not_read_through_the_scalar_cache():
    ir = """define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %box) {
      %group = call i32 @llvm.amdgcn.workgroup.id.x()
      %letter = getelementptr inbounds i32, ptr addrspace(1) %box, i64 100
      %lane = call i32 @llvm.amdgcn.workitem.id.x()
      %sends = icmp eq i32 %group, 0
      br i1 %sends, label %send, label %wait
    send:
      store i32 77, ptr addrspace(1) %letter
      store atomic i32 1, ptr addrspace(1) %box syncscope("agent") release, align 4
      ret void
    wait:
      %flag = atomicrmw umax ptr addrspace(1) %box, i32 %lane syncscope("agent") monotonic
      %empty = icmp eq i32 %flag, 0
      br i1 %empty, label %wait, label %receive
    receive:
      fence syncscope("agent") acquire
      %got = load i32, ptr addrspace(1) %letter
      store i32 %got, ptr addrspace(1) %out
      ret void
    }"""
    assert_mended(Case(ir, np.array([77], "i4"), (np.zeros(101, "i4"),), grid=2, block=1))


def test_one_address_for_all_lanes_stays_within_each_half_of_a_wide_wave():
    body = "%r = call i32 @llvm.amdgcn.ds.bpermute(i32 20, i32 %a)"
    case = in_each_lane("i32", body, A[ITEM // 32 * 32 + 5], [("i32", A)])
    case.ir = case.ir.replace(") {", ') "target-features"="+wavefrontsize64" {', 1)
    assert_mended(case, ["gfx1100"])


def test_the_upper_half_of_a_uniform_word_joins_the_lanes_own_bytes():
    body = """%u = call i32 @llvm.amdgcn.wave.reduce.umin.i32(i32 %a, i32 0)
              %s0 = ashr i32 %u, 8   %b0 = and i32 %s0, 255   %s1 = ashr i32 %u, 16
              %b1 = and i32 %s1, 65280   %low = or i32 %b0, %b1
              %s2 = shl i32 %a, 24   %b2 = and i32 %s2, 16711680   %most = or i32 %low, %b2
              %s3 = ashr i32 %u, 24   %b3 = and i32 %s3, -16777216   %r = or i32 %most, %b3"""
    least = np.repeat(A.reshape(-1, 32).min(1), 32).view(np.int32)
    expected = least >> 8 & 255 | least >> 16 & 65280 | least >> 24 & -16777216
    assert_mended(in_each_lane("i32", body, expected, [("i32", A)]), ["gfx1100", "gfx1201"])


def test_a_uniform_condition_outlives_a_reduction():
    body = """%early = icmp ult i32 %group, 2
              %number = uitofp i32 %group to float   %u = bitcast float %number to i32
              %sum = add i32 %u, 5   %any = call i32 @llvm.amdgcn.wave.reduce.or.i32(i32 %u, i32 0)
              %r = select i1 %early, i32 %sum, i32 %any"""
    u = (ITEM // 64).astype("f4").view("u4")
    expected = np.where(ITEM < 128, u + 5, u)
    assert_mended(in_each_lane("i32", body, expected, [("i32", A)], grid=LANES // 64, block=64))


def test_a_narrowed_read_of_the_first_lane_stays_where_it_was():
    a, b = integers("u4", 2), integers("u4", 2, seed=1)
    body = """%read = call <2 x i32> @llvm.amdgcn.readfirstlane(<2 x i32> %a)
              %test = icmp ult <2 x i32> %a, %b
              %chosen = select <2 x i1> %test, <2 x i32> %b, <2 x i32> %read
              %r = insertelement <2 x i32> %chosen, i32 7, i32 0"""
    expected = np.where(a < b, b, a[::64].repeat(64, 0))
    expected[:, 0] = 7
    inputs = [("<2 x i32>", a), ("<2 x i32>", b)]
    assert_mended(in_each_lane("<2 x i32>", body, expected, inputs), GPUS[:3])


@pytest.mark.parametrize("pointer", ["ptr addrspace(5) %slot", "ptr %flat"])
def test_each_lane_loads_a_half_from_its_own_private_memory(pointer):
    a = floats("f4")
    body = f"""%slot = alloca bfloat, addrspace(5)   %flat = addrspacecast ptr addrspace(5) %slot to ptr
               store volatile bfloat %a, {pointer}   %own = load volatile bfloat, {pointer}
               %factor = uitofp i32 %group to bfloat   %r = fmul bfloat %own, %factor"""
    given, expected = (
        (it.astype("f4").view("u4") >> 16).astype("u2") for it in (a, a * (ITEM // 64))
    )
    assert_mended(in_each_lane("bfloat", body, expected, [("bfloat", given)]), GPUS[::-1])


def test_a_reduction_is_not_that_of_the_value_which_this_lane_is_known_to_have():
    a = A & 7
    body = """%most = call i32 @llvm.amdgcn.wave.reduce.umax(i32 %a, i32 0)
              %five = icmp eq i32 %a, 5   %r = select i1 %five, i32 %most, i32 %b"""
    expected = np.where(a == 5, np.repeat(a.reshape(-1, 64).max(1), 64), B)
    assert_mended(in_each_lane("i32", body, expected, [("i32", a), ("i32", B)]), CDNA)


@pytest.mark.parametrize(
    ("leaves", "last_round"),
    [("icmp uge i32 %i, %a", lambda a: a), ("icmp ult i32 %a, 4", lambda a: np.where(a < 4, 0, 9))],
    ids=["counted", "invariant"],
)
def test_a_lane_votes_until_it_leaves_the_loop(leaves, last_round):
    a, rounds = A & 7, 5
    body = f"""br label %head
         head: %i = phi i32 [0, %0], [%next, %tail]   %sum = phi i64 [0, %0], [%more, %tail]
               %here = call i64 @llvm.amdgcn.ballot.i64(i1 true)
               %leaves = {leaves}   br i1 %leaves, label %gone, label %tail
         tail: %more = add i64 %sum, %here   %next = add i32 %i, 1
               %again = icmp ult i32 %next, %b   br i1 %again, label %head, label %done
         gone: ret void
         done: %r = add i64 %more, 0"""
    present = last_round(a).reshape(-1, 1, 64) >= np.arange(rounds).reshape(-1, 1)
    votes = np.packbits(present, -1, "little").view("u8").sum((1, 2))
    expected = np.where(last_round(a) >= rounds, np.repeat(votes, 64), 0).astype("u8")
    inputs = [("i32", a), ("i32", np.full_like(a, rounds))]
    assert_mended(in_each_lane("i64", body, expected, inputs), CDNA)
