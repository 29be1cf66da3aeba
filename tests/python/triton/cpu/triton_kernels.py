"""Triton kernels of other kinds than the corpus has."""

import triton
import triton.language as tl
from triton.language.extra import libdevice


@triton.jit
def scan(out, values, ROWS: tl.constexpr, COLUMNS: tl.constexpr, AXIS: tl.constexpr):
    at = tl.arange(0, ROWS)[:, None] * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    tl.store(out + at, tl.cumsum(tl.load(values + at), AXIS))


@triton.jit
def sort(out, values, SPAN: tl.constexpr):
    at = tl.program_id(0) * SPAN + tl.arange(0, SPAN)
    tl.store(out + at, tl.sort(tl.load(values + at)))


@triton.jit
def histogram(counts, values, SPAN: tl.constexpr, BINS: tl.constexpr):
    at = tl.program_id(0) * SPAN + tl.arange(0, SPAN)
    tl.atomic_add(counts + tl.arange(0, BINS), tl.histogram(tl.load(values + at), BINS))


@triton.jit
def matmul(c, a, b, depth, SIZE: tl.constexpr, STEP: tl.constexpr):
    index, inner = tl.arange(0, SIZE), tl.arange(0, STEP)
    total = tl.zeros([SIZE, SIZE], c.dtype.element_ty)
    for base in range(0, depth, STEP):
        left = tl.load(a + index[:, None] * depth + base + inner[None, :])
        right = tl.load(b + (base + inner[:, None]) * SIZE + index[None, :])
        total = tl.dot(left, right, total, out_dtype=total.dtype)
    tl.store(c + index[:, None] * SIZE + index[None, :], total)


@triton.jit
def split_k(c, a, b, depth, SIZE: tl.constexpr, STEP: tl.constexpr):
    index, inner = tl.arange(0, SIZE), tl.program_id(0) * STEP + tl.arange(0, STEP)
    left = tl.load(a + index[:, None] * depth + inner[None, :])
    right = tl.load(b + inner[:, None] * SIZE + index[None, :])
    product = tl.dot(left, right).to(c.dtype.element_ty)
    tl.atomic_add(c + index[:, None] * SIZE + index[None, :], product, sem="relaxed")


@triton.jit
def scaled_matmul(c, a, a_scales, b, b_scales, SIZE: tl.constexpr, DEPTH: tl.constexpr):
    """A is fp8, and B is fp4 with two to a byte along the depth."""
    index, groups = tl.arange(0, SIZE), tl.arange(0, DEPTH // 32)
    left = tl.load(a + index[:, None] * DEPTH + tl.arange(0, DEPTH)[None, :])
    right = tl.load(b + tl.arange(0, DEPTH // 2)[:, None] * SIZE + index[None, :])
    at = index[:, None] * (DEPTH // 32) + groups[None, :]
    product = tl.dot_scaled(
        left, tl.load(a_scales + at), "e4m3", right, tl.load(b_scales + at), "e2m1"
    )
    tl.store(c + index[:, None] * SIZE + index[None, :], product)


@triton.jit
def fp4_matmul(c, a, a_scales, b, b_scales, SIZE: tl.constexpr, DEPTH: tl.constexpr):
    """Two to a byte across the depth, which takes transposing reads."""
    index, pair, inner = tl.arange(0, SIZE), tl.arange(0, SIZE // 2), tl.arange(0, DEPTH)
    left = tl.load(a + pair[:, None] + inner[None, :] * (SIZE // 2))
    right = tl.load(b + inner[:, None] * (SIZE // 2) + pair[None, :])
    at = index[:, None] * (DEPTH // 32) + tl.arange(0, DEPTH // 32)[None, :]
    left_scales, right_scales = tl.load(a_scales + at), tl.load(b_scales + at)
    product = tl.dot_scaled(
        left, left_scales, "e2m1", right, right_scales, "e2m1", lhs_k_pack=False, rhs_k_pack=False
    )
    tl.store(c + index[:, None] * SIZE + index[None, :], product)


@triton.jit
def random_bits(out, seed, SPAN: tl.constexpr):
    at = tl.program_id(0) * SPAN + tl.arange(0, SPAN)
    tl.store(out + at, tl.randint(seed, at))


@triton.jit
def transpose(out, values, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    row, column = tl.arange(0, ROWS), tl.arange(0, COLUMNS)
    tile = tl.load(values + row[:, None] * COLUMNS + column[None, :])
    tl.store(out + column[:, None] * ROWS + row[None, :], tl.trans(tile))


@triton.jit
def argmax(out, values, width, SPAN: tl.constexpr):
    column = tl.arange(0, SPAN)
    row = tl.load(values + tl.program_id(0) * width + column, column < width, float("-inf"))
    tl.store(out + tl.program_id(0), tl.argmax(row, 0))


@triton.jit
def gather(out, values, indices, SPAN: tl.constexpr):
    at = tl.arange(0, SPAN)
    tl.store(out + at, tl.gather(tl.load(values + at), tl.load(indices + at), 0))


@triton.jit
def locked_sum(total, lock, values, SPAN: tl.constexpr):
    at = tl.arange(0, SPAN)
    part = tl.load(values + tl.program_id(0) * SPAN + at)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(total + at, tl.load(total + at) + part)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


@triton.jit
def convert(out, values, SPAN: tl.constexpr):
    at = tl.arange(0, SPAN)
    tl.store(out + at, tl.load(values + at).to(out.dtype.element_ty))


@triton.jit
def special_functions(out, values, SPAN: tl.constexpr):
    at = tl.arange(0, SPAN)
    x = tl.load(values + at)
    tl.store(out + at, tl.sin(x * 1000) + tl.erf(x) + libdevice.tanh(x) * tl.log(x) + tl.rsqrt(x))


@triton.jit
def talkative(values, SPAN: tl.constexpr):
    x = tl.load(values + tl.arange(0, SPAN))
    tl.device_print("x", x)
    tl.device_assert(x >= 0, "x is negative")


@triton.jit
def unmasked_copy(out, values, SPAN: tl.constexpr):
    at = tl.program_id(0) * SPAN + tl.arange(0, SPAN)
    tl.store(out + at, tl.load(values + at))
