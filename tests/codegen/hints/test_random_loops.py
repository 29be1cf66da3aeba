"""Seeded random loops give the same bits after interleaving as their unoptimised IR does."""

import os
import random

import numpy as np
import pytest

import wavejit

SEEDS = range(int(os.environ.get("WAVEJIT_TEST_LOOP_SEEDS", "3")))
SIZE = 4096

PRELUDE = """
#define DEVICE static __attribute__((device, always_inline))
// Inlined, this promises no alias within one call, and nothing between two.
DEVICE void move(unsigned* __restrict to, const unsigned* __restrict from) { *to = *from * 3 + 1; }
"""
HEADERS = [
    "for (i = 0; i < n; ++i)",
    "for (i = 3; i <= n; i += 3)",
    "for (i = n; i > 0; --i)",
    "for (i = 0; i != n; ++i)",
    "for (i = 1; i < n; i += stride)",
    "for (i = n; i >= stride; i -= stride)",
    "for (i = 1; i < n; i = 2 * i + 1)",
    "for (i = 0; i < n && j < 70; ++i)",
    "for (i = 0; i < 96; ++i)",
    "for (i = 0; i < (n & ~7); ++i)",
    "for (i = 0; i < (n & 3); ++i)",
]
INDICES = ["i", "i", "i + 1", "2 * i", "j", "i * stride", "x[i] % 50", "a % 50", "i & 3", "n"]
STATEMENTS = [
    "a += {load};",
    "a = a * 5 ^ {load};",
    "f = f * 0.75f + ({load} & 1023) / 7.0f;",
    "b = a; a = {load} - b;",
    "a += 1000 / ({load} | 1);",
    "if ({load} & 1) b += {load}; else a ^= b;",
    "out[{index}] = a + {load};",
    "out[i] += {load};",
    "out[j] ^= {load};",
    "if ({load} & 2) out[{index}] = b;",
    "move(out + i + 1, out + i);",
    "move(out + i + 600, x + ({index}));",
    "((unsigned char*)out)[i] += {load};",
    "__hip_atomic_fetch_add(out + ({index}), {load}, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);",
    "switch ({load} % 3) {{ case 0: ++a; break; case 1: out[i] = a; break; default: b *= 3; }}",
]


def random_kernel(name, rng):
    def statement():
        array = rng.choice(["x", "x", "x", "out"])
        load = f"{array}[{rng.choice(INDICES)}]"
        return rng.choice(STATEMENTS).format(load=load, index=rng.choice(INDICES))

    def loop():
        body = " ".join(statement() for _ in range(rng.randint(1, 3)))
        step = rng.choice(["1", "2", "stride", "stride - 1"])
        return f"j = 0; {rng.choice(HEADERS)} {{ {body} j += {step}; }}"

    restrict = rng.choice(["__restrict"] * 3 + [""])
    counter = rng.choice(["int", "unsigned", "long", "unsigned char", "short"])
    return f"""extern "C" __attribute__((global))
void {name}(unsigned* {restrict} out, const unsigned* {restrict} x, int n, int stride) {{
  x += __builtin_amdgcn_workitem_id_x();  // which makes its loads vector loads
  unsigned a = 1, b = 2, j; float f = 0; {counter} i;
  for (int round = 0; round < {rng.choice(["1", "stride"])}; ++round) {{ {loop()} }}
  {loop() if rng.random() < 0.3 else ""}
  out[4000] = a; out[4001] = b; out[4002] = __builtin_bit_cast(unsigned, f); out[4003] = i + j;
}}
"""


def test_the_default_leaves_a_callee_that_may_read_the_stack_alone(compile_ir):
    def remarks(pointer, **options):
        ir = f"""
        define i32 @sum({pointer} %x, i32 %n) noinline {{
        start:
          br label %loop
        loop:
          %i = phi i32 [0, %start], [%next, %loop]
          %total = phi i32 [0, %start], [%more, %loop]
          %at = getelementptr i32, {pointer} %x, i32 %i
          %value = load i32, {pointer} %at
          %more = add i32 %total, %value
          %next = add nsw i32 %i, 64
          %again = icmp slt i32 %next, %n
          br i1 %again, label %loop, label %done
        done:
          ret i32 %more
        }}
        define amdgpu_kernel void @k({pointer} %x, i32 %n) {{
          %total = call i32 @sum({pointer} %x, i32 %n)
          store i32 %total, {pointer} %x
          ret void
        }}"""
        return " ".join(compile_ir(ir, **options).report.remarks)

    assert "may be to the stack" in remarks("ptr")
    assert ": interleaved by" in remarks("ptr", interleave=4)
    assert ": interleaved by" in remarks("ptr addrspace(1)")


@pytest.mark.parametrize("seed", SEEDS)
def test_interleaving_changes_no_bit(seed, llvm_tool, tmp_path):
    rng = random.Random(seed)
    names = [f"k{i}" for i in range(16)]
    source = tmp_path / "loops.hip"
    source.write_text(PRELUDE + "".join(random_kernel(name, rng) for name in names))
    ir = llvm_tool(
        *("clang", "-x", "hip", "--cuda-device-only", "--offload-arch=gfx942", "-nogpuinc"),
        *("-nogpulib", "-O3", "-ffp-contract=off", "-Xclang", "-disable-llvm-passes"),
        *("-S", "-emit-llvm", source, "-o", "-"),
    )
    original = wavejit.Jit(device="cpu").load(ir, opt_level=0, spills="allow")
    count = [8, 3, 4, 16, 2, 7][seed % 6]
    hinted = wavejit.Jit(device=wavejit.Device("cpu", run_optimized=True)).load(
        ir, interleave=count
    )
    assert any(": interleaved by" in remark for remark in hinted.code.report.remarks)

    x, start = np.random.default_rng(seed).integers(0, 2**32, (2, SIZE), dtype=np.uint32)
    for name in names:
        for n in [0, 1, 2, count - 1, count, count + 1, 2 * count, 47, 48, 49, 100]:
            for stride in (1, 2, 3):
                expected, actual = start.copy(), start.copy()
                original.kernel(name).launch(expected, x, n, stride, grid=1, block=1)
                hinted.kernel(name).launch(actual, x, n, stride, grid=1, block=1)
                assert np.array_equal(actual, expected), (name, n, stride)
