"""Rules of the hardware that execution on the host cannot show, checked on the decoded code."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from judge import GPUS, LANES, assert_right, floats, in_each_lane, integers, stock_code

A = integers(np.uint32)
ITEM = np.arange(LANES)
CDNA = GPUS[:3]
LDS = "@lds = internal addrspace(3) global [64 x i32] poison"
SLOT = "%slot = getelementptr i32, ptr addrspace(3) @lds, i32 %local"
LDS_DONE = r"lgkmcnt\(0\)|s_wait_dscnt 0x0|_dscnt 0x(0|\w+00)$"
LOADS_DONE = r"vmcnt\(0\)"
STORES_DONE = r"s_waitcnt_vscnt null, 0x0|s_wait_storecnt 0x0|s_wait_storecnt_dscnt 0x\w$"


def decode(code):
    """Instructions and labels, one to a line."""
    command = [shutil.which("llvm-objdump-22") or "llvm-objdump", "-d", "--symbolize-operands", "-"]
    text = subprocess.run(command, input=bytes(code), capture_output=True, check=True).stdout
    lines = re.findall(r"^\t(.*?)\s*//|^\w* ?<(L\d+)>:", text.decode(), re.MULTILINE)
    return [instruction or f"{label}:" for instruction, label in lines]


def always_between(first, middle, last):
    """The rule that every path from `first` to `last` passes `middle`. All are patterns."""

    def holds(code):
        left = [place + 1 for place, line in enumerate(code) if re.search(first, line)]
        assert left
        assert any(re.search(last, line) for line in code)
        seen = set()
        while left:
            place = left.pop()
            line = code[place]
            if place in seen or re.search(middle, line) or line == "s_endpgm":
                continue
            seen.add(place)
            if re.search(last, line):
                return False
            if "branch" in line:
                left.append(code.index(f"{line.split()[1]}:"))
            if not line.startswith("s_branch"):
                left.append(place + 1)
        return True

    return holds


def registers(operand):
    found = re.fullmatch(r"([va])\[?(\d+)(?::(\d+)\])?", operand.split()[0])
    if not found:
        return set()
    bank, first, last = found.groups()
    return {(bank, it) for it in range(int(first), int(last or first) + 1)}


def operands(line):
    return [registers(it) for it in line.split(" ", 1)[1].split(", ")] if " " in line else []


def states_until_use(code):
    """The wait states between the first MFMA and the first instruction that reads its result."""
    start = next(place for place, line in enumerate(code) if line.startswith("v_mfma"))
    result, states = operands(code[start])[0], 0
    for line in code[start + 1 :]:
        if any(result & it for it in operands(line)):
            return states
        states += int(line.split()[1], 0) + 1 if line.startswith("s_nop") else 1
    raise AssertionError("nothing reads the result")


@pytest.fixture
def assert_kept(compile_ir):
    """Our code keeps the rule on all the GPUs, and stock LLVM's breaks it on the first."""

    def check(rule, ir, gpus):
        for arch in gpus:
            for preoptimized in (False, True):
                assert rule(decode(compile_ir(ir, arch, preoptimized=preoptimized))), arch
        assert not all(rule(decode(stock_code(ir, gpus[0], it))) for it in (False, True))

    return check


def rounds(scope, store):
    """Each round starts with a barrier, and ends with `store`."""
    return f"""{SLOT}   %seed = add i32 %a, %group
          store volatile i32 %seed, ptr addrspace(1) %a.at
          fence syncscope("agent") release
          br label %start   start: br label %loop
        loop: %round = phi i32 [0, %start], [%next, %loop]
          fence syncscope("{scope}") release   call void @llvm.amdgcn.s.barrier()
          {store}
          %next = add i32 %round, 1   %again = icmp ule i32 %next, %group
          br i1 %again, label %loop, label %done
        done:"""


@pytest.mark.parametrize("arch", GPUS)
def test_a_fence_waits_for_the_last_rounds_store_to_lds(arch, assert_kept):
    body = rounds("workgroup", "store volatile i32 %round, ptr addrspace(3) %slot")
    body += "%r = load volatile i32, ptr addrspace(3) %slot"
    case = in_each_lane("i32", body, (ITEM // 64).astype("u4"), [("i32", A)], LDS)
    assert_right(case, [arch])
    assert_kept(always_between("ds_(write|store)", LDS_DONE, "s_barrier"), case.ir, [arch])


@pytest.mark.parametrize("arch", ["gfx90a", "gfx1100", "gfx1201"])
def test_a_fence_waits_for_the_last_rounds_store_to_memory(arch, assert_kept):
    body = rounds("agent", "store i32 %round, ptr addrspace(1) %a.at") + "%r = add i32 %round, 0"
    case = in_each_lane("i32", body, (ITEM // 64).astype("u4"), [("i32", A)], LDS)
    assert_right(case, [arch])
    done = LOADS_DONE if arch in CDNA else STORES_DONE
    assert_kept(always_between("global_store", done, "s_barrier"), case.ir, [arch])


def test_a_fence_waits_for_the_last_rounds_transfer(assert_kept):
    transfer = "call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %a.at, ptr addrspace(3) @lds, i32 4, i32 0, i32 0)"
    body = rounds("workgroup", transfer) + "%r = load i32, ptr addrspace(3) %slot"
    case = in_each_lane("i32", body, A + (ITEM // 64).astype("u4"), [("i32", A)], LDS)
    assert_right(case, CDNA[1:])
    assert_kept(always_between("global_load_lds", LOADS_DONE, "s_barrier"), case.ir, CDNA[1:])


def test_a_release_waits_for_its_write_back(assert_kept):
    body = """store volatile i32 %a, ptr addrspace(1) %a.at
        store atomic i32 1, ptr addrspace(1) %a.at release, align 4   %r = add i32 %a, 0"""
    case = in_each_lane("i32", body, A, [("i32", A)])
    assert_right(case, CDNA)
    assert_kept(always_between("buffer_wbl2", LOADS_DONE, "global_store"), case.ir, CDNA)


@pytest.mark.parametrize("scope", ["wavefront", "singlethread"])
def test_a_transfer_waits_for_the_reads_before_a_fence(scope, assert_kept):
    body = f"""{SLOT}   store volatile i32 %a, ptr addrspace(3) %slot
        %r = load volatile i32, ptr addrspace(3) %slot
        fence syncscope("{scope}") release
        call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %a.at, ptr addrspace(3) @lds, i32 4, i32 0, i32 0)"""
    case = in_each_lane("i32", body, A, [("i32", A)], LDS)
    assert_right(case, CDNA[1:])
    assert_kept(always_between("ds_read", LDS_DONE, "global_load_lds"), case.ir, CDNA[1:])


@pytest.mark.parametrize("kind", ["fp6", "bf6"])
def test_a_conversion_in_passes_keeps_clear_of_its_sources(kind, assert_kept):
    def is_clear(code):
        [(result, *sources)] = [operands(line) for line in code if "2xpk16" in line]
        return not any(result & it for it in sources)

    row = "<16 x float>"
    body = f"""%words = call <6 x i32> @llvm.amdgcn.cvt.scalef32.2xpk16.{kind}.f32({row} %a, {row} %b, float 1.0)
        %r = call i32 @llvm.vector.reduce.or(<6 x i32> %words)"""
    zeros = np.zeros((LANES, 16), "f4")
    case = in_each_lane("i32", body, A * 0, [(row, zeros), (row, zeros)])
    assert_right(case, ["gfx950"])
    assert_kept(is_clear, case.ir, ["gfx950"])


def test_the_longest_mfma_gets_twenty_wait_states(assert_kept):
    stay = "call void @llvm.amdgcn.sched.barrier(i32 0)"
    body = f"""%tile = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x4f16(<4 x half> %a, <4 x half> %a, <32 x float> zeroinitializer, i32 0, i32 0, i32 0)
        {stay}   call void @llvm.amdgcn.s.nop(i16 15)   call void @llvm.amdgcn.s.nop(i16 2)   {stay}
        %element = extractelement <32 x float> %tile, i32 0
        %r = fadd float %element, 1.0   store volatile float %r, ptr addrspace(1) %a.at   {stay}"""
    ones = np.ones((LANES, 4), "f2")
    case = in_each_lane("float", body, np.full(LANES, 5, "f4"), [("<4 x half>", ones)])
    assert_right(case, ["gfx950"])
    assert_kept(lambda code: states_until_use(code) >= 20, case.ir, ["gfx950"])


def two_mfmas(first, second):
    """Each is a depth, and adds that to every element."""
    body, total = (
        "%a4 = shufflevector <8 x half> %a, <8 x half> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>",
        "zeroinitializer",
    )
    for turn, depth in enumerate([first, second]):
        name, row = ("32.f16", "<8 x half> %a") if depth == 32 else ("16f16", "<4 x half> %a4")
        body += f"""
            %sum{turn} = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x{name}({row}, {row}, <4 x float> {total}, i32 0, i32 0, i32 0)"""
        total = f"%sum{turn}"
    body += "  call void @llvm.amdgcn.sched.barrier(i32 0)   %r = freeze <4 x float> %sum1"
    expected = np.full((LANES, 4), first + second, "f4")
    return in_each_lane("<4 x float>", body, expected, [("<8 x half>", np.ones((LANES, 8), "f2"))])


@pytest.mark.parametrize("depths", [(32, 16), (16, 32)])
def test_an_mfma_waits_for_the_sum_of_another_kind(depths, assert_kept):
    case = two_mfmas(*depths)
    assert_right(case, ["gfx950"])
    assert_kept(lambda code: states_until_use(code) >= 5, case.ir, ["gfx950"])


def test_an_mfma_takes_the_sum_of_its_own_kind_at_once(compile_ir):
    assert states_until_use(decode(compile_ir(two_mfmas(32, 32).ir, "gfx950"))) < 5


def test_subnormal_halves_stay_out_of_gfx90as_dot_product(assert_kept, compile_ir):
    def lacks_dot(code):
        return not any("v_dot2" in line for line in code)

    a, b = floats("f2", 2, special=[2**-20]), np.ones((LANES, 2), "f2")
    body = "%r0 = fadd float 0.0, 0.0"
    for it in range(2):
        body += f"""
            %a{it} = extractelement <2 x half> %a, i32 {it}   %x{it} = fpext half %a{it} to float
            %b{it} = extractelement <2 x half> %b, i32 {it}   %y{it} = fpext half %b{it} to float
            %r{it + 1} = call contract float @llvm.fma(float %x{it}, float %y{it}, float %r{it})"""
    inputs = [("<2 x half>", a), ("<2 x half>", b)]
    case = in_each_lane("float", body.replace("%r2", "%r"), a.astype("f4").sum(1), inputs)
    assert_right(case)
    assert_kept(lacks_dot, case.ir, ["gfx90a"])
    assert not lacks_dot(decode(compile_ir(case.ir, "gfx942", preoptimized=True)))


def test_a_wave_of_32_reads_nothing_of_exec_hi(assert_kept):
    body = "%r = call i64 @llvm.amdgcn.icmp.i64.i32(i32 1, i32 1, i32 32)"
    case = in_each_lane("i64", body, np.full(LANES, 0xFFFFFFFF, "u8"), [])
    assert_right(case, GPUS[3:])
    assert_kept(lambda code: not any("exec_hi" in line for line in code), case.ir, GPUS[3:])


ATOMICS = {
    "load": "%r = load atomic i32, {} %place {} monotonic, align 4",
    "store": "store atomic i32 %local, {} %place {} monotonic, align 4   %r = add i32 0, 0",
    "atomic": "%r = atomicrmw xchg {} %place, i32 %local {} monotonic",
}


@pytest.mark.parametrize("arch", GPUS)
@pytest.mark.parametrize("access", ATOMICS)
def test_an_atomic_through_a_buffer_has_the_cache_bits_of_a_global_one(access, arch, compile_ir):
    def kernel(space, scope):
        pointer = f"ptr addrspace({space})"
        base = "%a.all" if space == 1 else "%buffer"
        body = f"""%buffer = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %a.all, i16 0, i64 4096, i32 u0x31027000)
            %place = getelementptr i32, {pointer} {base}, i32 %item
            {ATOMICS[access].format(pointer, f'syncscope("{scope}")')}"""
        return in_each_lane("i32", body, A, [("i32", A)]).ir

    def bits(code):
        lines = [it for it in decode(code) if re.match(rf"(global|buffer)_{access}", it)]
        return sorted(re.findall(r"\b(?:glc|dlc|sc[01]|scope:\w+)", " ".join(lines)))

    for scope in ["", "agent", "workgroup", "wavefront", "agent-one-as"]:
        wanted = bits(stock_code(kernel(1, scope), arch, optimise=True))
        assert bits(compile_ir(kernel(7, scope), arch)) == wanted, scope
    if access == "load":
        assert bits(stock_code(kernel(7, "agent"), arch, optimise=True)) != wanted
