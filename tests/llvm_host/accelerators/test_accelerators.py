"""The accelerators give LLVM's own bytes, and an early verdict rejects only what spills."""

import os
import random

import pytest

import wavejit

SEEDS = range(int(os.environ.get("WAVEJIT_TEST_PRESSURE_SEEDS", "6")))
ARCHS = ["gfx942", "gfx1100", "gfx90a", "gfx1201", "gfx1030", "gfx950"]


@pytest.fixture(scope="module")
def both():
    accelerated = wavejit.Compiler(cache=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WAVEJIT_STOCK_LLVM", "1")
        stock = wavejit.Compiler(cache=False)

    def run(ir, **options):
        futures = [it.compile_async(ir, spills="allow", **options) for it in (accelerated, stock)]
        return [bytes(future.result()) for future in futures]

    return run


def crowded_kernel(rng, count):
    """A loop that carries `count` values of several widths, and mixes them at random."""
    types = [rng.choice(["float", "float", "<2 x float>", "<4 x float>"]) for _ in range(count)]
    entry, phis, body, end = [], [], [], []
    for i, kind in enumerate(types):
        entry += [
            f"%o{i} = add nsw i32 %lane, {64 * i}",
            f"%s{i} = mul nsw i32 %o{i}, %n",
            f"%p{i} = getelementptr inbounds <4 x float>, ptr addrspace(1) %out, i32 %s{i}",
            f"%v{i} = load {kind}, ptr addrspace(1) %p{i}",
        ]
        phis.append(f"%a{i} = phi {kind} [%v{i}, %entry], [%b{i}, %loop]")
        left, right = rng.choices([j for j, other in enumerate(types) if other == kind], k=2)
        right = f"%b{right}" if right < i else f"%a{right}"
        body.append(f"%m{i} = fmul {kind} %a{left}, {right}")
        body.append(f"%b{i} = {rng.choice(['fadd', 'fsub'])} {kind} %m{i}, %a{i}")
        end.append(f"store {kind} %b{i}, ptr addrspace(1) %p{i}")
    return "\n".join(
        [
            "define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {\nentry:",
            "%lane = call i32 @llvm.amdgcn.workitem.id.x()",
            *entry,
            "br label %loop\nloop:\n%i = phi i32 [0, %entry], [%next, %loop]",
            *phis,
            *body,
            "%next = add i32 %i, 1\n%more = icmp slt i32 %next, %n",
            "br i1 %more, label %loop, label %end\nend:",
            *end,
            "ret void\n}",
        ]
    )


def half_defined_kernel(rng, count):
    """Pairs that one path leaves half undefined, while their other registers hold live values."""
    entry, taken, skipped, phis, end = [], [], [], [], []
    for i in range(count):
        half = rng.randrange(2)
        entry += [
            f"%o{i} = add nsw i32 %lane, {64 * i}",
            f"%p{i} = getelementptr inbounds <2 x i32>, ptr addrspace(1) %out, i32 %o{i}",
        ]
        taken.append(f"%w{i} = load volatile <2 x i32>, ptr addrspace(1) %p{i}")
        entry.append(f"%v{i} = load volatile i32, ptr addrspace(1) %p{i}")
        entry.append(f"%u{i} = load volatile i32, ptr addrspace(1) %p{i}")
        skipped += [
            f"%x{i} = mul i32 %v{i}, %u{rng.randrange(count)}",
            f"%h{i} = insertelement <2 x i32> poison, i32 %x{i}, i32 {half}",
            f"store volatile i32 %u{i}, ptr addrspace(1) %p{rng.randrange(count)}",
        ]
        phis.append(f"%a{i} = phi <2 x i32> [%w{i}, %taken], [%h{i}, %skipped]")
        end.append(f"store volatile <2 x i32> %a{i}, ptr addrspace(1) %p{i}")
    return "\n".join(
        [
            "define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {",
            "%lane = call i32 @llvm.amdgcn.workitem.id.x()",
            *entry,
            "%which = icmp eq i32 %n, 0\nbr i1 %which, label %taken, label %skipped\ntaken:",
            *taken,
            "br label %end\nskipped:",
            *skipped,
            "br label %end\nend:",
            *phis,
            *end,
            "ret void\n}",
        ]
    )


def test_the_corpus_gets_the_same_bytes(both, corpus):
    for path in sorted(corpus.glob("*/*.ll")):
        options = {"arch": path.suffixes[0][1:], "preoptimized": path.parent.name == "triton"}
        ours, stock = both(path.read_text(), **options)
        assert ours == stock, path.name


@pytest.mark.parametrize("seed", SEEDS)
def test_a_kernel_that_is_short_of_registers_gets_the_same_bytes(both, seed):
    rng = random.Random(seed)
    ir = crowded_kernel(rng, rng.randint(50, 150))
    ours, stock = both(ir, arch=ARCHS[seed % len(ARCHS)], preoptimized=True)
    assert ours == stock


@pytest.mark.parametrize("seed", range(2 * len(SEEDS)))
def test_values_that_are_half_undefined_get_the_same_bytes(both, seed):
    rng = random.Random(seed)
    ir = half_defined_kernel(rng, rng.randint(30, 80))
    ours, stock = both(ir, arch="gfx942", preoptimized=True)
    assert ours == stock


@pytest.mark.parametrize("count", [10, 28, 32, 36, 48])
def test_an_early_verdict_rejects_nothing_that_fits(compile_ir, count):
    ir = crowded_kernel(random.Random(count), count)
    exact = compile_ir(ir)
    if exact.kernels["k"].scratch_bytes == 0:
        assert bytes(compile_ir(ir, spills="reject-early")) == bytes(exact)
    else:
        with pytest.raises(wavejit.SpillError):
            compile_ir(ir, spills="reject-early")


@pytest.mark.parametrize("isolate", [False, True])
def test_an_estimate_says_so_and_reaches_no_other_policy(isolate):
    ir, compiler = crowded_kernel(random.Random(0), 150), wavejit.Compiler(isolate=isolate)
    early, exact, allowed = (
        compiler.compile_async(ir, arch="gfx942", spills=policy)
        for policy in ("reject-early", "reject", "allow")
    )
    assert isinstance(early.exception(), wavejit.SpillError)
    assert isinstance(exact.exception(), wavejit.SpillError)
    assert "estimate" not in str(exact.exception())
    assert allowed.result().kernels["k"].scratch_bytes > 0
    with pytest.raises(wavejit.SpillError, match="estimate"):
        wavejit.Compiler(cache=False, isolate=isolate).compile(
            ir, arch="gfx942", spills="reject-early"
        )
