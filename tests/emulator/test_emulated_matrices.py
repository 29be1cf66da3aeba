"""Matrix instructions match NumPy, with their operands laid out as the ISA manuals give them."""

import re

import numpy as np
import pytest
from lane_ir import call, lane_kernel, pack_codes, run_lanes, small_float_values

import wavejit

# The name, the type of A and B, and the number of blocks.
MFMA = {
    "gfx90a": [
        *[(f"f32.{n}x{n}x1f32", "float", b) for n, b in [(32, 2), (16, 4), (4, 16)]],
        *[(f"f32.{shape}f32", "float", 1) for shape in ["32x32x2", "16x16x4"]],
        *[(f"f32.{n}x{n}x4f16", "<4 x half>", b) for n, b in [(32, 2), (16, 4), (4, 16)]],
        *[(f"f32.{shape}f16", "<4 x half>", 1) for shape in ["32x32x8", "16x16x16"]],
        *[(f"f32.{shape}bf16", "<2 x i16>", 1) for shape in ["32x32x4", "16x16x8"]],
        *[(f"f32.{shape}bf16.1k", "<4 x i16>", 1) for shape in ["32x32x8", "16x16x16"]],
        *[(f"i32.{shape}i8", "i32", 1) for shape in ["32x32x8", "16x16x16"]],
        ("f32.4x4x4bf16.1k", "<4 x i16>", 16),
        ("i32.4x4x4i8", "i32", 16),
        ("f64.16x16x4f64", "double", 1),
        ("f64.4x4x4f64", "double", 4),
    ],
    "gfx942": [
        *[(f"f32.{shape}.xf32", "<2 x float>", 1) for shape in ["32x32x4", "16x16x8"]],
        *[(f"i32.{shape}.i8", "i64", 1) for shape in ["32x32x16", "16x16x32"]],
        ("f32.32x32x16.fp8.bf8", "i64", 1),
        ("f32.16x16x32.bf8.fp8", "i64", 1),
    ],
    "gfx950": [
        *[(f"f32.{shape}.f16", "<8 x half>", 1) for shape in ["32x32x16", "16x16x32"]],
        *[(f"f32.{shape}.bf16", "<8 x bfloat>", 1) for shape in ["32x32x16", "16x16x32"]],
        *[(f"i32.{shape}.i8", "<4 x i32>", 1) for shape in ["32x32x32", "16x16x64"]],
        ("f32.16x16x32.fp8.bf8", "i64", 1),
    ],
}
# The name, the type of A and B, and that of C and D.
WMMA = {
    ("gfx1100", 32): [
        ("f32.16x16x16.f16", "<16 x half>", "<8 x float>"),
        ("f32.16x16x16.bf16", "<16 x i16>", "<8 x float>"),
        ("f16.16x16x16.f16", "<16 x half>", "<16 x half>"),
        ("bf16.16x16x16.bf16", "<16 x i16>", "<16 x i16>"),
        ("i32.16x16x16.iu8", "<4 x i32>", "<8 x i32>"),
        ("i32.16x16x16.iu4", "<2 x i32>", "<8 x i32>"),
    ],
    ("gfx1100", 64): [("f32.16x16x16.f16", "<16 x half>", "<4 x float>")],
    ("gfx1201", 32): [
        ("f32.16x16x16.f16", "<8 x half>", "<8 x float>"),
        ("f16.16x16x16.f16", "<8 x half>", "<8 x half>"),
        ("f32.16x16x16.bf8.fp8", "<2 x i32>", "<8 x float>"),
        ("i32.16x16x16.iu8", "<2 x i32>", "<8 x i32>"),
        ("i32.16x16x32.iu4", "<2 x i32>", "<8 x i32>"),
    ],
    ("gfx1201", 64): [("f32.16x16x16.bf16", "<4 x i16>", "<4 x float>")],
}
PLAIN = {"f64": float, "f32": np.float32, "xf32": np.float32, "f16": np.float16, "i32": np.int32}


def encode(values, kind, arch=""):
    """The bytes of small whole numbers, which every format holds exactly."""
    if kind in PLAIN:
        return values.astype(PLAIN[kind])
    if kind == "bf16":
        return (values.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
    if kind[0] == "i":
        return pack_codes(values, int(kind[-1]))
    table = small_float_values(kind + "_fnuz" * (arch == "gfx942"))
    return pack_codes((values[..., None] == table).argmax(-1), int(kind[-1]))


def parse(name):
    result, size, depth, kinds = re.fullmatch(r"(\w+)\.(\d+)x\d+x(\d+)\.?(.*)", name).groups()
    kinds = kinds.removesuffix(".1k").split(".")
    return result, int(size), int(depth), kinds[0], kinds[-1]


def operands(blocks, size, depth):
    rng = np.random.default_rng(size + depth)
    a, b = rng.integers(-3, 4, (2, blocks, size, depth))  # B is transposed
    return a, b, rng.integers(-9, 9, (blocks, size, size))


def spread(matrix, lanes=64):
    """Lanes go by row, then by block, then by each run along the depth."""
    blocks, size, _ = matrix.shape
    runs = matrix.reshape(blocks * size, lanes // (blocks * size), -1)
    return runs.swapaxes(0, 1).reshape(lanes, -1)


def cdna_result(matrix, height):
    """`height` rows share a lane. Columns, then rows, fill the lanes before further registers."""
    blocks, size, _ = matrix.shape
    if size == 4:
        order = (1, 0, 2) if height == 1 else (0, 2, 1)
        return matrix.transpose(order).reshape(64, -1)
    parts = matrix.reshape(blocks, -1, 64 // size, height, size)
    return parts.transpose(2, 4, 0, 1, 3).reshape(64, -1)


def mfma_kernel(name, operand, blocks, modifiers="i32 0, i32 0, i32 0", symbol=None):
    result, size, *_ = parse(name)
    count, element = (
        size * size * blocks // 64,
        {"f32": "float", "f64": "double"}.get(result, "i32"),
    )
    kind = f"<{count} x {element}>" if count > 1 else element
    body = call(kind, f"mfma.{name}", f"{operand} %a, {operand} %b, {kind} %c, {modifiers}")
    return kind, lane_kernel(symbol or name, kind, [operand, operand, kind], body)


@pytest.mark.parametrize("arch", MFMA)
def test_mfma_matches_numpy(load, arch):
    module = load("".join(mfma_kernel(*case)[1] for case in MFMA[arch]), arch, check=True)
    for case in MFMA[arch]:
        name, _, blocks = case
        result, size, depth, a_kind, b_kind = parse(name)
        a, b, c = operands(blocks, size, depth)
        height = 1 if result == "f64" else 4
        inputs = encode(spread(a), a_kind, arch), encode(spread(b), b_kind, arch)
        inputs += (encode(cdna_result(c, height), result),)
        got = run_lanes(module, name, mfma_kernel(*case)[0], PLAIN[result], *inputs)
        expected = cdna_result(a @ b.swapaxes(1, 2) + c, height).squeeze()
        np.testing.assert_array_equal(got, expected, name)


def test_mfma_modifiers_broadcast_blocks_of_a_and_b(load):
    kind, ir = mfma_kernel("f32.16x16x4f16", "<4 x half>", 4, "i32 1, i32 1, i32 3", "k")
    a, b, c = operands(4, 16, 4)
    inputs = encode(spread(a), "f16"), encode(spread(b), "f16"), encode(cdna_result(c, 4), "f32")
    expected = a[[1, 1, 3, 3]] @ b[[1, 2, 3, 0]].swapaxes(1, 2) + c
    got = run_lanes(load(ir), "k", kind, np.float32, *inputs)
    np.testing.assert_array_equal(got, cdna_result(expected, 4))


def test_scaled_mfma_scales_each_32_elements(load):
    arguments = (
        "<8 x i32> %a, <4 x i32> %b, <4 x float> %c, i32 2, i32 4, i32 1, i32 %d, i32 2, i32 %d"
    )
    body = call("<4 x float>", "mfma.scale.f32.16x16x128.f8f6f4", arguments)
    ir = lane_kernel("k", "<4 x float>", ["<8 x i32>", "<4 x i32>", "<4 x float>", "i32"], body)
    a, b, c = operands(1, 16, 128)
    exponents = np.random.default_rng(3).integers(-2, 3, (4, 1, 16, 4))
    scales = np.hstack([spread(byte) + 127 for byte in exponents]).astype(np.uint8)
    inputs = np.pad(encode(spread(a), "fp6"), ((0, 0), (0, 8))), encode(spread(b), "fp4")
    inputs += encode(cdna_result(c, 4), "f32"), scales
    factors = 2.0 ** exponents.repeat(32, -1)
    expected = (a * factors[1]) @ (b * factors[2]).swapaxes(1, 2) + c
    got = run_lanes(load(ir, "gfx950"), "k", "<4 x float>", np.float32, *inputs)
    np.testing.assert_array_equal(got, cdna_result(expected, 4))


@pytest.mark.parametrize(("arch", "lanes"), WMMA)
def test_wmma_matches_numpy(load, arch, lanes):
    def kernel(name, operand, kind):
        arguments = f"{operand} %a, {operand} %b, {kind} %c"
        if name.startswith("i32"):
            arguments = f"i1 true, {operand} %a, i1 true, {operand} %b, {kind} %c, i1 false"
        elif not name.startswith("f32"):
            arguments += ", i1 false"
        text = lane_kernel(
            name, kind, [operand, operand, kind], call(kind, f"wmma.{name}", arguments)
        )
        return text.replace(") {", f') "target-features"="+wavefrontsize{lanes}" {{', 1)

    def result_lanes(matrix, kind):
        if arch == "gfx1100":  # rows take turns between the sets of 16 lanes
            values = matrix.reshape(-1, lanes).T
            return encode(values if kind[1:] == "32" else values.repeat(2, 1), kind)
        quarters = matrix.reshape(2, lanes // 32, -1, 16).transpose(1, 0, 3, 2)
        return encode(quarters.reshape(lanes, -1), kind)

    def input_lanes(matrix, kind):
        copies = arch == "gfx1100"
        return encode(
            np.tile(matrix[0], (lanes // 16, 1)) if copies else spread(matrix, lanes), kind
        )

    module = load("".join(kernel(*case) for case in WMMA[arch, lanes]), arch)
    for name, _, kind in WMMA[arch, lanes]:
        result, size, depth, a_kind, b_kind = parse(name)
        a, b, c = operands(1, size, depth)
        inputs = input_lanes(a, a_kind), input_lanes(b, b_kind), result_lanes(c, result)
        expected = result_lanes(a @ b.swapaxes(1, 2) + c, result)
        got = run_lanes(module, name, kind, expected.dtype, *inputs)
        step = 2 if arch == "gfx1100" and result.endswith("16") else 1
        np.testing.assert_array_equal(got[:, ::step], expected[:, ::step], name)


def test_a_matrix_instruction_in_part_of_a_wave_is_an_error(device, load):
    if device == "gcn":
        pytest.skip("an MFMA takes no notice of EXEC")
    kind, ir = mfma_kernel("f32.16x16x4f32", "float", 1, symbol="k")
    values = np.zeros((48, 4), np.float32)
    with pytest.raises(wavejit.KernelError, match="needs all 64 lanes of a wave, and only 48"):
        run_lanes(load(ir), "k", kind, np.float32, values, values, values)
