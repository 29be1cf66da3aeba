"""Names of the C library, as frontends with no libm of their own call them."""

import math

import numpy as np
import pytest

import wavejit

LANES = 64
X = np.linspace(0.05, 0.95, LANES)
UNARY = {name: getattr(np, name) for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh", "cbrt"]}
UNARY |= {name: getattr(np, name) for name in ["exp", "exp2", "expm1", "log", "log2", "log10"]}
UNARY |= {name: getattr(np, name) for name in ["log1p", "sqrt", "ceil", "floor", "trunc", "rint"]}
UNARY |= {
    name: getattr(np, f"arc{name[1:]}") for name in ["asin", "acos", "atan", "asinh", "atanh"]
}
UNARY |= {name: np.vectorize(getattr(math, name)) for name in ["erf", "erfc", "lgamma"]}
UNARY |= {"fabs": np.abs, "tgamma": np.vectorize(math.gamma), "roundeven": np.rint}
BINARY = {name: getattr(np, name) for name in ["copysign", "fmax", "fmin", "fmod", "hypot"]}
BINARY |= {"pow": np.power, "atan2": np.arctan2}
REALS = [("double", "", np.float64), ("float", "f", np.float32)]


def in_each_lane(real, body, declarations):
    """`body` has %x, and %rowN for the lane's place in each row of the output."""
    rows = "".join(
        f"%row{row} = getelementptr [{LANES} x {real}], ptr %out, i32 {row}, i32 %lane\n"
        for row in range(40)
    )
    return f"""{declarations}
    define amdgpu_kernel void @k(ptr %out) {{
      %lane = call i32 @llvm.amdgcn.workitem.id.x()
      {rows}%x = load {real}, ptr %row0
      {body}
      ret void
    }}"""


def rows_from(ir, device, x, **options):
    out = np.tile(x, (40, 1))
    wavejit.Jit(device).load(ir, **options).kernel("k").launch(out, grid=1, block=LANES)
    return out


@pytest.mark.parametrize("device", ["cpu", "gcn"])
@pytest.mark.parametrize(("real", "suffix", "dtype"), REALS)
def test_math_names_match_numpy(device, real, suffix, dtype):
    body = declarations = ""
    for row, name in enumerate(UNARY | BINARY):
        values = [f"{real} %x", f"{real} 0.25"][: 1 + (name in BINARY)]
        declarations += f"declare {real} @{name}{suffix}({', '.join([real] * len(values))})\n"
        body += f"%{name} = call {real} @{name}{suffix}({', '.join(values)})\n"
        body += f"store {real} %{name}, ptr %row{row}\n"
    x = X.astype(dtype)
    got = rows_from(in_each_lane(real, body, declarations), device, x)
    wide = x.astype(np.float64)
    expected = [it(wide) for it in UNARY.values()] + [it(wide, 0.25) for it in BINARY.values()]
    ulps = 8 * np.finfo(dtype).eps
    np.testing.assert_allclose(got[: len(expected)], expected, rtol=ulps, atol=ulps)


@pytest.mark.parametrize("preoptimized", [False, True])
@pytest.mark.parametrize(("real", "suffix", "dtype"), REALS)
def test_functions_with_integers_and_second_results(real, suffix, dtype, preoptimized):
    declarations = f"""declare void @sincos{suffix}({real}, ptr, ptr)
    declare {real} @modf{suffix}({real}, ptr)
    declare {real} @frexp{suffix}({real}, ptr addrspace(5))
    declare {real} @ldexp{suffix}({real}, i32)
    declare i64 @lround{suffix}({real})"""
    body = f"""call void @sincos{suffix}({real} %x, ptr %row1, ptr %row2)
    %fraction = call {real} @modf{suffix}({real} %x, ptr %row3)
    store {real} %fraction, ptr %row4
    %slot = alloca i32, addrspace(5)
    %mantissa = call {real} @frexp{suffix}({real} %x, ptr addrspace(5) %slot)
    store {real} %mantissa, ptr %row5
    %exponent = load i32, ptr addrspace(5) %slot
    %again = call {real} @ldexp{suffix}({real} %mantissa, i32 %exponent)
    store {real} %again, ptr %row6
    %whole = call i64 @lround{suffix}({real} %x)
    %back = sitofp i64 %whole to {real}
    store {real} %back, ptr %row7"""
    x = (np.arange(LANES) / 4 - 7.5).astype(dtype)
    got = rows_from(in_each_lane(real, body, declarations), "gcn", x, preoptimized=preoptimized)
    np.testing.assert_allclose(got[1:3], [np.sin(x), np.cos(x)], atol=4 * np.finfo(dtype).eps)
    away = np.trunc(x + np.copysign(0.5, x))
    np.testing.assert_array_equal(got[3:8], [*np.modf(x)[::-1], np.frexp(x)[0], x, away])


@pytest.mark.parametrize("device", ["cpu", "gcn"])
def test_malloc_gives_each_lane_its_own_block(device):
    body = """%block = call ptr @malloc(i64 8)
    store volatile double %x, ptr %block
    call void @llvm.amdgcn.s.barrier()
    %back = load volatile double, ptr %block
    %twice = fadd double %back, %back
    store double %twice, ptr %row1
    call void @free(ptr %block)"""
    ir = in_each_lane("double", body, "declare ptr @malloc(i64)\ndeclare void @free(ptr)")
    np.testing.assert_array_equal(rows_from(ir, device, X, spills="allow")[1], 2 * X)


@pytest.mark.parametrize("device", ["cpu", "gcn"])
def test_a_failed_assertion_says_which_and_where(device, capfd):
    declarations = r"""declare void @__assert_fail(ptr, ptr, i32, ptr)
    @condition = private addrspace(4) constant [6 x i8] c"x < 1\00"
    @file = private addrspace(4) constant [6 x i8] c"k.dsl\00"
    @function = private addrspace(4) constant [5 x i8] c"work\00" """
    condition, file, function = (
        f"ptr addrspacecast (ptr addrspace(4) @{name} to ptr)"
        for name in ["condition", "file", "function"]
    )
    body = f"""%holds = fcmp olt double %x, 1.0
    br i1 %holds, label %end, label %fail
    fail:
    call void @__assert_fail({condition}, {file}, i32 12, {function})
    unreachable
    end:"""
    ir = in_each_lane("double", body, declarations)
    rows_from(ir, device, X, spills="allow")
    with pytest.raises(wavejit.KernelError) as failure:
        rows_from(ir, device, np.where(np.arange(LANES) == 9, 2, X), spills="allow")
    said = "".join(capfd.readouterr()) + str(failure.value)
    assert "k.dsl:12: work: Assertion `x < 1' failed." in said


def test_a_librarys_own_definition_wins():
    ir = in_each_lane(
        "double",
        "%y = call double @sin(double %x)\nstore double %y, ptr %row1",
        "declare double @sin(double)",
    )
    library = "define double @sin(double %x) { ret double 7.0 }"
    assert (rows_from(ir, "gcn", X, link=[library])[1] == 7).all()


def test_another_signature_is_named(compile_ir):
    ir = in_each_lane("float", "%y = call float @sin(float %x)", "declare float @sin(float)")
    with pytest.raises(wavejit.LinkError, match=r"'sin' as float \(float\).*double \(double\)"):
        compile_ir(ir)
