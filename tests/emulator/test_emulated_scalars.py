"""Math and conversion intrinsics, against LLVM's constant folder and against NumPy."""

import numpy as np
import pytest
from lane_ir import call, lane_kernel, pack_codes, run_lanes, small_float_values

DTYPES = {"i32": np.int32, "i64": np.int64, "float": np.float32, "double": np.float64}
# The result, then the operands.
FOLDED = {
    "perm": "i32 i32 i32 i32",
    "cubeid": "float float float float",
    "cubema": "float float float float",
    "cubesc": "float float float float",
    "cubetc": "float float float float",
    "fmed3.f32": "float float float float",
    "fmul.legacy": "float float float",
    "fract.f32": "float float",
    "fract.f64": "double double",
    "frexp.mant.f64": "double double",
    "frexp.exp.i32.f32": "i32 float",
    "trig.preop.f64": "double double i32",
    "s.bitreplicate": "i64 i32",
    "s.quadmask.i32": "i32 i32",
    "s.wqm.i64": "i64 i64",
    "ubfe.i32": "i32 i32 i32 i32",
    "sbfe.i32": "i32 i32 i32 i32",
    "cvt.off.f32.i4": "float i32",
}


def random_values(rng, kind):
    if kind[0] == "i":  # sparse bits, so that small fields turn up
        bytes_ = rng.integers(0, 16, (64, int(kind[1:]) // 8)) * rng.choice([0, 1, 1, 17], (64, 1))
        return bytes_.astype(np.uint8).view(DTYPES[kind]).ravel()
    reach = 1000 if kind == "double" else 8
    values = rng.standard_normal(64) * 2.0 ** rng.integers(-8, reach, 64)
    values[rng.integers(0, 64, 4)] = 0, 1, -1, -2.5
    return values.astype(DTYPES[kind])


def literal(value):
    return str(value) if value.dtype.kind == "i" else f"0x{np.float64(value).view(np.uint64):016X}"


def test_intrinsics_agree_with_llvms_constant_folder(load, llvm_tool, tmp_path):
    rng = np.random.default_rng(4)
    kernels, constants, inputs = "", 'target triple = "amdgcn-amd-amdhsa"\n', {}
    for name, signature in FOLDED.items():
        result, *kinds = signature.split()
        inputs[name] = [random_values(rng, kind) for kind in kinds]
        if name.startswith("s."):
            inputs[name][0][:] = inputs[name][0][0]  # the scalar unit has one value for a wave
        if name == "trig.preop.f64":
            inputs[name][1] &= 3  # LLVM's table ends a little sooner than the hardware's
        operands = ", ".join(
            f"{kind} %{letter}" for kind, letter in zip(kinds, "abc", strict=False)
        )
        kernels += lane_kernel(name, result, kinds, call(result, name, operands))
        constants += f"define amdgpu_kernel void @{name}(ptr %out) {{\n"
        for i, row in enumerate(zip(*inputs[name], strict=True)):
            operands = ", ".join(f"{k} {literal(v)}" for k, v in zip(kinds, row, strict=True))
            constants += f"""{call(result, name, operands).replace("%r", f"%r{i}")}
                %at{i} = getelementptr {result}, ptr %out, i32 {i}
                store {result} %r{i}, ptr %at{i}\n"""
        constants += "ret void }\n"
    (tmp_path / "in.ll").write_text(constants)
    folded = llvm_tool("opt", "-S", "-mcpu=gfx942", "-passes=instcombine", tmp_path / "in.ll")
    assert " call " not in folded

    ours, llvms = load(kernels), load(folded)
    for name, signature in FOLDED.items():
        result = signature.split()[0]
        expected = np.zeros(64, DTYPES[result])
        llvms.kernel(name).launch(expected, grid=1, block=1)
        got = run_lanes(ours, name, result, DTYPES[result], *inputs[name])
        np.testing.assert_array_equal(got, expected, name)


def run_one(load, arch, result, dtype, kinds, body, *inputs):
    return run_lanes(load(lane_kernel("k", result, kinds, body), arch), "k", result, dtype, *inputs)


@pytest.mark.parametrize(
    ("name", "function"),
    {
        "rcp": np.reciprocal,
        "rsq": lambda x: x**-0.5,
        "sqrt": np.sqrt,
        "exp2": np.exp2,
        "log": np.log2,
        "sin": lambda x: np.sin(2 * np.pi * x),
        "cos": lambda x: np.cos(2 * np.pi * x),
    }.items(),
)
def test_a_transcendental_matches_numpy(load, name, function):
    x = np.random.default_rng(0).uniform(0.01, 9, 64).astype(np.float32)
    body = call("float", f"{name}.f32", "float %a")
    got = run_one(load, "gfx942", "float", np.float32, ["float"], body, x)
    np.testing.assert_allclose(got, function(x.astype(float)), 2e-7)


@pytest.mark.parametrize(
    ("arch", "name", "operands", "types"),
    [
        ("gfx942", "sdot4", "i32 %a, i32 %b", (np.int8, np.int8)),
        ("gfx942", "udot4", "i32 %a, i32 %b", (np.uint8, np.uint8)),
        ("gfx1100", "sudot4", "i1 true, i32 %a, i1 false, i32 %b", (np.int8, np.uint8)),
    ],
)
def test_an_integer_dot_product_matches_numpy(load, arch, name, operands, types):
    a, b = np.random.default_rng(1).integers(0, 256, (2, 64, 4), np.uint8)
    body = call("i32", name, f"{operands}, i32 5, i1 false")
    got = run_one(load, arch, "i32", np.int32, ["i32", "i32"], body, a, b)
    np.testing.assert_array_equal(got, (a.view(types[0]).astype(int) * b.view(types[1])).sum(1) + 5)


FP8 = [("gfx942", "fp8"), ("gfx942", "bf8"), ("gfx950", "fp8"), ("gfx1201", "bf8")]


@pytest.mark.parametrize(("arch", "kind"), FP8)
def test_every_8_bit_float_widens_to_its_value(load, arch, kind):
    codes = np.arange(256, dtype=np.uint32) << 16 | 0xAB00CDEF
    body = call("float", f"cvt.f32.{kind}", "i32 %a, i32 2")
    got = run_one(load, arch, "float", np.float32, ["i32"], body, codes)
    np.testing.assert_array_equal(got, small_float_values(kind + "_fnuz" * (arch == "gfx942")))


@pytest.mark.parametrize(("arch", "kind"), FP8)
def test_narrowing_to_8_bits_rounds_to_the_nearest_even_code(load, arch, kind):
    table = small_float_values(kind + "_fnuz" * (arch == "gfx942"))
    lower = np.arange(128) % (np.isfinite(table[:128]).sum() - 1)
    ties = ((table[lower] + table[lower + 1]) / 2).astype(np.float32)
    body = call("i32", f"cvt.pk.{kind}.f32", "float %a, float %b, i32 4660, i1 true")
    past_ties = -np.nextafter(ties, np.float32(np.inf))
    got = run_one(load, arch, "i32", np.uint8, ["float", "float"], body, ties, past_ties)
    expected = np.broadcast_arrays(0x34, 0x12, lower + lower % 2, 128 + lower + 1)
    np.testing.assert_array_equal(got.T, expected)


@pytest.mark.parametrize(("saturate", "expected"), [(0, [0x7F, 0xFF]), (1, [0x7E, 0xFE])])
def test_the_mode_register_decides_whether_an_8_bit_overflow_saturates(load, saturate, expected):
    body = f"call void @llvm.amdgcn.s.setreg(i32 1473, i32 {saturate})\n"
    body += call("i32", "cvt.pk.fp8.f32", "float %a, float -1.0e6, i32 0, i1 false")
    got = run_one(load, "gfx950", "i32", np.uint8, ["float"], body, np.float32([500]))
    assert got[:2].tolist() == expected


def test_scaled_conversions_multiply_to_widen_and_divide_to_narrow(load):
    codes = np.random.default_rng(2).integers(0, 16, (64, 8))
    packed = pack_codes(codes, 4)
    body = call("<2 x float>", "cvt.scalef32.pk.f32.fp4", "i32 %a, float 12.0, i32 3")
    wide = run_one(load, "gfx950", "<2 x float>", np.float32, ["i32"], body, packed)
    np.testing.assert_array_equal(wide, 8 * small_float_values("fp4")[codes[:, 6:]])
    body = call("i32", "cvt.scalef32.pk.fp4.f32", "i32 0, float %a, float %b, float 8.0, i32 1")
    narrow = run_one(load, "gfx950", "i32", np.uint8, ["float", "float"], body, *wide.T)
    np.testing.assert_array_equal(narrow[:, 1], packed[:, 3])


def test_pkrtz_rounds_toward_zero(load):
    x = (np.random.default_rng(3).standard_normal(64) * 10.0 ** np.linspace(-8, 4, 64)).astype("f")
    nearest = x.astype(np.float16)
    expected = np.where(abs(nearest) > abs(x), np.nextafter(nearest, np.float16(0)), nearest)
    body = call("<2 x half>", "cvt.pkrtz", "float %a, float 1.0e9")
    got = run_one(load, "gfx942", "<2 x half>", np.float16, ["float"], body, x)
    np.testing.assert_array_equal(got.T, [expected, [65504] * 64])


def test_constrained_arithmetic_follows_the_rounding_mode(load):
    body = """call void @llvm.amdgcn.s.setreg(i32 2049, i32 1) strictfp
        %r = call float @llvm.experimental.constrained.fadd.f32(float %a, float 1.0,
            metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp"""
    ir = lane_kernel("k", "float", ["float"], body).replace(") {", ") strictfp {", 1)
    got = run_lanes(load(ir), "k", "float", np.float32, np.float32([1e-20, -1e-20]))
    assert got.tolist() == [1 + 2**-23, 1]


def test_a_kernel_that_flushes_f32_denormals_gets_zero(load):
    ir = lane_kernel("k", "float", ["float"], "%r = fmul float %a, 0.5")
    x = np.float32([2e-38, 1])
    assert run_lanes(load(ir), "k", "float", np.float32, x).tolist() == (x / 2).tolist()
    ir = ir.replace(") {", ') "denormal-fp-math-f32"="preserve-sign,preserve-sign" {', 1)
    assert run_lanes(load(ir), "k", "float", np.float32, x).tolist() == [0, 0.5]


@pytest.mark.parametrize("operation", ["sdiv", "srem", "udiv"])
def test_a_division_that_would_trap_on_the_host_does_not(load, operation):
    a, b = np.int32([7, -(2**31), 45]), np.int32([0, -1, 6])
    got = run_one(
        load, "gfx942", "i32", np.int32, ["i32"] * 2, f"%r = {operation} i32 %a, %b", a, b
    )
    assert got[2] == (3 if operation == "srem" else 7)


def test_a_loop_with_a_long_unrolled_recurrence_compiles(load):
    steps = "".join(
        f"%part{i} = lshr i32 %i{i}, 2\n%sum{i} = add nuw nsw i32 %i{i}, %part{i}\n"
        f"%i{i + 1} = add nuw nsw i32 %sum{i}, 1\n"
        for i in range(48)
    )
    body = f"""br label %loop
    loop:
      %i0 = phi i32 [0, %0], [%i48, %loop]
      {steps}
      %again = icmp ult i32 %i48, %a
      br i1 %again, label %loop, label %done
    done:
      %r = add i32 %i48, 0"""
    expected = 0
    for _ in range(48):
        expected += expected // 4 + 1
    module = load(lane_kernel("k", "i32", ["i32"], body), preoptimized=True)
    assert run_lanes(module, "k", "i32", np.int32, np.int32([5])) == expected


def test_bfloat_arithmetic_rounds_to_nearest(load):
    x = np.random.default_rng(4).uniform(1, 2, 64).astype(np.float32)
    body = """%narrow = fptrunc float %a to bfloat
        %square = fmul bfloat %narrow, %narrow
        %r = fpext bfloat %square to float"""
    square = (np.round(x * 128) / 128) ** 2
    step = np.where(square < 2, 128, 64)
    got = run_one(load, "gfx942", "float", np.float32, ["float"], body, x)
    np.testing.assert_array_equal(got, np.round(square * step) / step)


@pytest.mark.parametrize(("kind", "dtype"), [("float", "f4"), ("double", "f8")])
def test_a_reciprocal_is_rounded_once_at_every_scale(load, kind, dtype):
    limits = np.finfo(dtype)
    powers = np.linspace(limits.minexp, limits.maxexp, 256).astype(int)
    x = np.ldexp(1 - limits.epsneg, powers).astype(dtype)
    module = load(lane_kernel("k", kind, [kind], f"%r = fdiv {kind} 1.0, %a"))
    np.testing.assert_array_equal(run_lanes(module, "k", kind, dtype, x), 1 / x)
