import numpy as np
import pytest

CALLER = """
declare i32 @outer(i32)
define amdgpu_kernel void @work(ptr addrspace(1) %out) {
  %x = call i32 @outer(i32 20)
  store i32 %x, ptr addrspace(1) %out
  ret void
}"""
OUTER = """
declare i32 @inner(i32)
define i32 @outer(i32 %x) {
  %y = call i32 @inner(i32 %x)
  %z = add i32 %y, 2
  ret i32 %z
}
define amdgpu_kernel void @of_the_library() {
  ret void
}"""
INNER = "define linkonce_odr i32 @inner(i32 %x) {\n%y = mul i32 %x, 2\nret i32 %y\n}"


@pytest.mark.parametrize("order", [("outer", "inner"), ("inner", "outer", "inner")])
def test_libraries_may_call_each_other_in_any_order(
    build, llvm_tool, instructions, tmp_path, order
):
    (tmp_path / "outer").write_text(OUTER)
    (tmp_path / "inner.ll").write_text(INNER)
    llvm_tool("llvm-as", tmp_path / "inner.ll", "-o", tmp_path / "inner")
    code = build(CALLER, *[word for name in order for word in ("--link", name)])
    assert list(code.kernels) == ["work", "of_the_library"]
    assert ", 42" in instructions(code.path)["work"]


def test_what_is_undefined_or_damaged_is_named(build, tmp_path):
    (tmp_path / "outer").write_text(OUTER)
    assert "undefined symbol 'inner'" in build(CALLER, "--link", "outer", status=1)
    assert "'__ocml_absent_f32'" in build(CALLER.replace("outer", "__ocml_absent_f32"), status=1)
    (tmp_path / "outer").write_text("\ndefine nonsense")
    assert "outer:2:8" in build(CALLER, "--link", "outer", status=1)


def test_missing_device_libraries_matter_only_to_their_callers(
    build, corpus, tmp_path, monkeypatch
):
    monkeypatch.setenv("WAVEJIT_DEVICE_LIBS", str(tmp_path))
    build(corpus / "clang/saxpy.gfx942.ll")
    message = build(corpus / "clang/math.gfx942.ll", status=1)
    assert "__ocml_" in message
    assert "WAVEJIT_DEVICE_LIBS" in message


@pytest.mark.parametrize(("arch", "isa", "wave64"), [("gfx90a", 9010, 1), ("gfx1100", 11000, 0)])
def test_controls_follow_the_target(build, instructions, arch, isa, wave64):
    ir = """
    @__oclc_ISA_version = external addrspace(4) constant i32
    @__oclc_wavefrontsize64 = external addrspace(4) constant i8
    define amdgpu_kernel void @work(ptr addrspace(1) %out) {
      %isa = load i32, ptr addrspace(4) @__oclc_ISA_version
      %flag = load i8, ptr addrspace(4) @__oclc_wavefrontsize64
      %wide = zext i8 %flag to i32
      %sum = add i32 %isa, %wide
      store i32 %sum, ptr addrspace(1) %out
      ret void
    }"""
    assert hex(isa + wave64) in instructions(build(ir, arch=arch).path)["work"]


MATH = {name: getattr(np, name) for name in ["sin", "cos", "tan", "exp", "exp2", "log", "log2"]}
MATH |= {name: getattr(np, name) for name in ["log10", "sinh", "cosh", "tanh"]}
MATH |= {"asin": np.arcsin, "acos": np.arccos, "atan": np.arctan, "exp10": lambda x: 10**x}
MATH |= {"pow": lambda x: x**x, "atan2": lambda x: np.arctan2(x, x)}


@pytest.mark.parametrize(
    ("element", "dtype"), [("double", np.float64), ("float", np.float32), ("half", np.float16)]
)
def test_math_intrinsics_compile_and_match_numpy(cli, tmp_path, element, dtype):
    vector = f"<2 x {element}>"
    body = f"%x = load {vector}, ptr addrspace(1) %out\n"
    for row, name in enumerate(MATH):
        arguments = ", ".join([f"{vector} %x"] * (2 if name in ("pow", "atan2") else 1))
        body += f"""%{name} = call {vector} @llvm.{name}({arguments})
        %row{row} = getelementptr {vector}, ptr addrspace(1) %out, i32 {row}
        store {vector} %{name}, ptr addrspace(1) %row{row}\n"""
    ir = f"define amdgpu_kernel void @work(ptr addrspace(1) %out) {{\n{body}ret void\n}}"
    (tmp_path / "math.ll").write_text(ir)
    x = np.array([0.25, 0.75], dtype)
    np.save(tmp_path / "x.npy", np.tile(x, (len(MATH), 1)))
    launch = ["--kernel", "work", "--grid", 1, "--block", 1, "--device", "cpu", "--out", "result"]
    cli("run", "math.ll", *launch, "--arch", "gfx942", "x.npy", cwd=tmp_path)
    expected = [function(x.astype(np.float64)) for function in MATH.values()]
    result = np.load(tmp_path / "result/0.npy")
    np.testing.assert_allclose(result, expected, rtol=8 * np.finfo(dtype).eps)


def test_a_librarys_kernels_are_kept_unless_they_are_for_another_gpu(build, tmp_path):
    (tmp_path / "library").write_text("""
    @state = internal addrspace(1) global i32 0
    define i32 @outer(i32 %x) {
      %y = load i32, ptr addrspace(1) @state
      ret i32 %y
    }
    define amdgpu_kernel void @seed(i32 %x) {
      store i32 %x, ptr addrspace(1) @state
      ret void
    }
    define amdgpu_kernel void @spare() "target-cpu"="gfx1100" { ret void }""")
    assert set(build(CALLER, "--link", "library").kernels) == {"work", "seed"}
