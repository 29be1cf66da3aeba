import re

import numpy as np
import pytest

from wavejit._respell import respell


def constant(type_name, literal):
    return respell(f"  %y = fadd {type_name} %x, {literal}\n").split()[-1]


@pytest.mark.parametrize(
    ("type_name", "literal", "expected"),
    [
        ("float", "-inf", "0xFFF0000000000000"),
        ("float", "+qnan", "0x7FF8000000000000"),
        ("float", "+snan(0x1)", "0x7FF0000020000000"),
        ("float", "f0x3FB8AA3B", "0x3FF7154760000000"),
        ("float", "2.500000e-01", "2.500000e-01"),
        ("<2 x half>", "+inf", "0xH7C00"),
        ("bfloat", "+nan(0x3F)", "0xR7FFF"),
        ("bfloat", "3.007810e-01", "0xR3E9A"),
        ("double", "f0x3FE5555555555555", "0x3FE5555555555555"),
        ("double", "1.000000e-01", "1.000000e-01"),
    ],
)
def test_constants_keep_their_bits(type_name, literal, expected):
    assert constant(type_name, literal) == expected


def value_of(old):
    if old.startswith("0xH"):
        return float(np.uint16(int(old[3:], 16)).view("f2"))
    return float(np.uint64(int(old, 16)).view("f8")) if old.startswith("0x") else float(old)


@pytest.mark.parametrize(
    ("type_name", "dtype", "powers"),
    [("float", np.float32, (-44, 37)), ("half", np.float16, (-8, 3))],
)
def test_decimals_round_as_numpy_rounds_them(type_name, dtype, powers):
    rng = np.random.default_rng(7)
    for value in rng.standard_normal(300) * 10.0 ** rng.integers(*powers, 300):
        literal = f"{value:.6e}"
        assert value_of(constant(type_name, literal)) == float(dtype(literal))


def test_each_constant_takes_its_own_type():
    line = "  %r = call float @llvm.f.float(half -inf, double -inf, float %half, <1 x float> splat"
    assert re.findall(r"0x\w+", respell(line + " (float -inf))")) == [
        "0xHFC00",
        "0xFFF0000000000000",
        "0xFFF0000000000000",
    ]


def test_strings_and_comments_stay_text():
    ir = '@s = constant [9 x i8] c"float -inf = fadd x"\n; float 0.1\n'
    assert respell(ir, fuse=True) == ir


def test_older_ir_comes_back_unchanged(corpus):
    for file in (corpus / "triton").glob("*.ll"):
        assert respell(file.read_text()) == file.read_text()


def test_attributes_keep_their_meaning():
    modes = "denormal_fpenv(dynamic, float: preservesign|ieee)"
    ir = f'attributes #0 = {{ {modes} "uniform-work-group-size" }}'
    assert respell(ir) == (
        'attributes #0 = { "denormal-fp-math"="dynamic" '
        '"denormal-fp-math-f32"="preserve-sign,ieee" "uniform-work-group-size"="true" }'
    )
