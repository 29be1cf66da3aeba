"""Kernels that the real Triton compiles match NumPy on CDNA and RDNA, and raise no report."""

import functools
import math
import re

import numpy as np
import pytest
from lane_ir import pack_codes, small_float_values

import wavejit
import wavejit.triton

tl = pytest.importorskip("triton.language")
kernels = pytest.importorskip("triton_kernels")


@pytest.fixture(params=["gfx942", "gfx1100", "gfx950 verified"])
def run(request):
    arch, *verified = request.param.split()
    return functools.partial(runner(arch), verify=bool(verified))


def runner(arch):
    return functools.partial(wavejit.triton.run, arch=arch, check=True)


@pytest.fixture
def rng():
    return np.random.default_rng(8)


@pytest.mark.parametrize("axis", [0, 1])
def test_scan(run, rng, axis):
    x = rng.integers(-99, 99, (8, 128), np.int32)
    out = np.zeros_like(x)
    run(kernels.scan, 1, out, x, 8, 128, axis)
    np.testing.assert_array_equal(out, x.cumsum(axis))


def test_sort(run, rng):
    x = rng.standard_normal((3, 256), np.float32)
    out = np.zeros_like(x)
    run(kernels.sort, 3, out, x, 256)
    np.testing.assert_array_equal(out, np.sort(x))


def test_histogram(run, rng):
    x, counts = rng.integers(0, 64, 5 * 512, np.int32), np.zeros(64, np.int32)
    run(kernels.histogram, 5, counts, x, 512, 64)
    np.testing.assert_array_equal(counts, np.bincount(x))


def typed(values, kind):
    """Small whole numbers in one of Triton's types."""
    if kind == "bfloat16":
        codes = (values.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
    elif kind in FP8:
        codes = (values[..., None] == small_float_values(FP8[kind])).argmax(-1).astype(np.uint8)
    else:
        return values.astype(kind)
    return wavejit.triton.reinterpret(codes, getattr(tl, kind))


FP8 = {"float8e4nv": "fp8", "float8e5": "bf8", "float8e4b8": "fp8_fnuz", "float8e5b16": "bf8_fnuz"}
MATMULS = {
    "gfx90a": ["float32", "bfloat16", "int8"],
    "gfx942": ["float32", "bfloat16", "int8", "float8e4b8", "float8e5b16"],
    "gfx950": ["float16", "bfloat16", "int8", "float8e4nv", "float8e5"],
    "gfx1100": ["bfloat16", "int8", "float8e5"],
    "gfx1201": ["bfloat16", "int8", "float8e4nv", "float8e5"],
}


@pytest.mark.parametrize(("arch", "kind"), [(a, kind) for a in MATMULS for kind in MATMULS[a]])
def test_matmul(rng, arch, kind):
    size, step = (64, 64) if arch == "gfx950" else (32, 32)
    a, b = rng.integers(-7, 8, (size, 192)), rng.integers(-7, 8, (192, size))
    c = np.zeros((size, size), np.int32 if kind == "int8" else np.float32)
    runner(arch)(kernels.matmul, 1, c, typed(a, kind), typed(b, kind), 192, size, step)
    np.testing.assert_array_equal(c, a @ b)


@pytest.mark.parametrize("size", [16, 32])
def test_scaled_matmul_of_fp8_and_fp4(rng, size):
    a, b = rng.integers(0x28, 0x48, (32, 128), np.uint8), rng.integers(0, 16, (32, 128))
    a_scales, b_scales = rng.integers(125, 130, (2, 32, 4), np.uint8)
    c = np.zeros((32, 32), np.float32)
    arguments = c, a, a_scales, pack_codes(b, 4).T.copy(), b_scales, 32, 128
    runner("gfx950")(kernels.scaled_matmul, 1, *arguments, matrix_instr_nonkdim=size)
    left = small_float_values("fp8")[a] * 2.0 ** (a_scales.repeat(32, 1) - 127.0)
    right = small_float_values("fp4")[b] * 2.0 ** (b_scales.repeat(32, 1) - 127.0)
    np.testing.assert_allclose(c, left @ right.T, 1e-6)


def test_scaled_matmul_of_transposed_fp4(rng):
    codes, scales = rng.integers(0, 16, (2, 128, 64)), rng.integers(125, 130, (2, 64, 4), np.uint8)
    (a, b), c = pack_codes(codes, 4), np.zeros((64, 64), np.float32)
    runner("gfx950")(kernels.fp4_matmul, 1, c, a, scales[0], b, scales[1], 64, 128)
    left, right = small_float_values("fp4")[codes.swapaxes(1, 2)] * 2.0 ** (
        scales.repeat(32, 2) - 127.0
    )
    np.testing.assert_allclose(c, left @ right.T, 1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_split_k_with_atomics(run, rng, dtype):
    a, b = rng.integers(-3, 4, (32, 128)), rng.integers(-3, 4, (128, 32))
    c = np.zeros((32, 32), dtype)
    run(kernels.split_k, 8, c, a.astype(np.float16), b.astype(np.float16), 128, 32, 16)
    np.testing.assert_array_equal(c, a @ b)


def philox(seed, offsets):
    """The first word of Philox 4x32 with ten rounds."""
    counter = [offsets.astype(np.uint64), *np.zeros((3, offsets.size), np.uint64)]
    for i in range(10):
        keys = (seed + i * 0x9E3779B9) % 2**32, (i * 0xBB67AE85) % 2**32
        high0, low0 = np.divmod(counter[0] * 0xD2511F53, 2**32)
        high1, low1 = np.divmod(counter[2] * 0xCD9E8D57, 2**32)
        counter = [high1 ^ counter[1] ^ keys[0], low1, high0 ^ counter[3] ^ keys[1], low0]
    return counter[0]


def test_random_numbers(run):
    out = np.zeros(1024, np.uint32)
    run(kernels.random_bits, 4, out, 1234, 256)
    np.testing.assert_array_equal(out, philox(1234, np.arange(1024)))


def test_transpose(run, rng):
    x, out = rng.standard_normal((32, 64)).astype(np.float16), np.zeros((64, 32), np.float16)
    run(kernels.transpose, 1, out, x, 32, 64)
    np.testing.assert_array_equal(out, x.T)


def test_argmax(run, rng):
    x, out = rng.standard_normal((6, 333)), np.zeros(6, np.int32)
    run(kernels.argmax, 6, out, x, 333, 512)
    np.testing.assert_array_equal(out, x.argmax(1))


def test_gather(run, rng):
    x, indices = rng.standard_normal(256, np.float32), rng.integers(0, 256, 256, np.int32)
    out = np.zeros_like(x)
    run(kernels.gather, 1, out, x, indices, 256)
    np.testing.assert_array_equal(out, x[indices])


def test_a_lock_between_programs(run, rng):
    x, total = rng.integers(0, 99, (50, 256), np.int32), np.zeros(256, np.int32)
    run(kernels.locked_sum, 50, total, np.zeros(1, np.int32), x, 256)
    np.testing.assert_array_equal(total, x.sum(0))


@pytest.mark.parametrize(
    ("arch", "kind"),
    [
        ("gfx942", "float8e4b8"),
        ("gfx950", "float8e4nv"),
        ("gfx950", "float8e5"),
        ("gfx1201", "float8e4nv"),
    ],
)
def test_conversion_to_fp8_rounds_and_saturates(rng, arch, kind):
    x = (rng.standard_normal(1024) * 10 ** rng.uniform(-3, 6, 1024)).astype(np.float32)
    codes, back = np.zeros(1024, np.uint8), np.zeros_like(x)
    narrow = wavejit.triton.reinterpret(codes, getattr(tl, kind))
    runner(arch)(kernels.convert, 1, narrow, x, 1024)
    runner(arch)(kernels.convert, 1, back, narrow, 1024)
    table = small_float_values(FP8[kind])
    table = table[np.isfinite(table)]
    np.testing.assert_array_equal(back, table[abs(x[:, None] - table).argmin(1)])


def test_special_functions_in_f64(run, rng):
    x = rng.uniform(0.1, 3, 256) * np.repeat([1, 1e12], 128)
    out = np.zeros_like(x)
    wavejit.triton.enable()  # Triton's own code fuses the sine's exact products, and is wrong
    try:
        run(kernels.special_functions, 1, out, x, 256)
    finally:
        wavejit.triton.disable()
    expected = np.sin(x * 1000) + np.vectorize(math.erf)(x) + np.tanh(x) * np.log(x) + x**-0.5
    np.testing.assert_allclose(out, expected, 1e-13, 1e-13)


def test_print_and_assert(run, capfd):
    x = np.arange(256, dtype=np.int32) * 3
    run(kernels.talkative, 1, x, 256, debug=True)
    printed = re.findall(r"idx \( *(\d+)\) x: (\d+)", capfd.readouterr().out)
    assert sorted((int(at), int(value)) for at, value in printed) == list(enumerate(x))
    x[77] = -1
    with pytest.raises(wavejit.KernelError, match=r"triton_kernels\.py:\d+.*x is negative"):
        run(kernels.talkative, 1, x, 256, debug=True)


def test_a_missing_mask_is_reported_with_its_line(run):
    out, x = np.zeros(1024, np.float32), np.zeros(1000, np.float32)
    report = r"workgroup \(3, 0, 0\).* at triton_kernels\.py:\d+.* read .* in argument 1"
    with pytest.raises(wavejit.KernelError, match=report):
        run(kernels.unmasked_copy, 4, out, x, 256)
