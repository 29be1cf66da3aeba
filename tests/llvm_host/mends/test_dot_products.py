"""A v_dot4 stands only for a sum of products of bytes. LLVM 22 also makes it of other things."""

import pytest

ARCHS = ["gfx942", "gfx1030", "gfx1100"]


def kernel(body, width="i32", extend="zext"):
    """`body` makes %sum of the bytes %a0 to %b3, their products %m0 to %m3, and %c."""
    lines = [
        f"%{side}{i}.byte = extractelement <4 x i8> %{side}, i32 {i}\n"
        f"%{side}{i} = {extend} i8 %{side}{i}.byte to {width}"
        for side in "ab"
        for i in range(4)
    ]
    lines += [f"%m{i} = mul {width} %a{i}, %b{i}" for i in range(4)]
    products = "\n".join(lines)
    return f"""target triple = "amdgcn-amd-amdhsa"
        define amdgpu_kernel void @k(ptr addrspace(1) %data) {{
          %lane = call i32 @llvm.amdgcn.workitem.id.x()
          %at = getelementptr [8 x i64], ptr addrspace(1) %data, i32 %lane
          %b.at = getelementptr i64, ptr addrspace(1) %at, i32 2
          %c.at = getelementptr i64, ptr addrspace(1) %at, i32 4
          %a = load <4 x i8>, ptr addrspace(1) %at
          %b = load <4 x i8>, ptr addrspace(1) %b.at
          %c = load {width}, ptr addrspace(1) %c.at
          {products}
          {body}
          store {width} %sum, ptr addrspace(1) %at
          ret void
        }}"""


def chain(width):
    return f"""%s0 = add {width} %m0, %c    %s1 = add {width} %m1, %s0
               %s2 = add {width} %m2, %s1   %sum = add {width} %m3, %s2"""


NO_DOT_PRODUCTS = {
    f"{link} in the chain": kernel(f"%link = {link} i32 %m1, {other}  %sum = add i32 %m0, %link")
    for link, other in [("lshr", 8), ("xor", "%c"), ("and", 4080), ("sub", "%c")]
}
NO_DOT_PRODUCTS["two bytes in a factor"] = kernel("""
    %word = bitcast <4 x i8> %a to i32   %pair = and i32 %word, u0x00ff00ff
    %both = mul i32 %pair, %b0           %rest = add i32 %m1, %c
    %sum = add i32 %both, %rest""")


@pytest.fixture
def dots(compile_ir, instructions, tmp_path):
    def count(ir, arch):
        (tmp_path / "k.hsaco").write_bytes(bytes(compile_ir(ir, arch, preoptimized=True)))
        return instructions(tmp_path / "k.hsaco")["k"].count("v_dot4")

    return count


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("case", NO_DOT_PRODUCTS)
def test_what_is_no_dot_product_gets_none(case, arch, dots, llvm_tool, tmp_path):
    (tmp_path / "k.ll").write_text(NO_DOT_PRODUCTS[case])
    # Once llc is right on all of these, the guard can go.
    assert "v_dot4" in llvm_tool("llc", f"-mcpu={arch}", tmp_path / "k.ll", "-o", "-")
    assert dots(NO_DOT_PRODUCTS[case], arch) == 0


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("extend", ["zext", "sext"])
@pytest.mark.parametrize("width", ["i16", "i32"])
def test_a_real_one_keeps_its_instruction(width, extend, arch, dots):
    assert dots(kernel(chain(width), width, extend), arch) == 1


@pytest.mark.parametrize("arch", ARCHS)
def test_a_sum_of_64_bits_keeps_its_upper_half(arch, compile_ir):
    code = compile_ir(kernel(chain("i64"), "i64"), arch, preoptimized=True, emit="gcn")
    assert code.listing.count("global_load_dwordx2") + code.listing.count("global_load_b64") == 1


@pytest.mark.parametrize("arch", ARCHS)
def test_a_reduction_of_bytes_compiles(arch, build):
    ir = kernel("""%products = mul <4 x i8> %a, %b
                   %byte = call i8 @llvm.vector.reduce.add(<4 x i8> %products)
                   %sum = zext i8 %byte to i32""")
    assert list(build(ir, arch=arch).kernels) == ["k"]
