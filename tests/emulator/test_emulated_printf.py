"""Device printf, in each form that a frontend writes it."""

import numpy as np
import pytest

import wavejit

NAME = "a name that is too long for one packet of the hostcall protocol"
TEXT = np.frombuffer(NAME.encode() + b"\0", np.uint8).copy()


@pytest.mark.parametrize("optimized", [False, True])
@pytest.mark.parametrize("kind", ["hostcall", "buffered"])
def test_hip_printf_formats_as_c_does(hip, capfd, kind, optimized):
    module = hip("print.hip", "gfx90a", f"-mprintf-kind={kind}", check=True, optimized=optimized)
    module.kernel("greet").launch(TEXT, grid=2, block=128)
    assert sorted(capfd.readouterr().out.splitlines()) == [
        f"{group}.{item:03} {NAME} {item / 8:5.2f} {'ab'[group]} 10000000000 -3  |  17 100%"
        for group in range(2)
        for item in (0, 50, 100)
    ]


@pytest.mark.parametrize("kind", ["hostcall", "buffered"])
def test_a_failed_assertion_is_an_error_with_its_message(hip, kind):
    kernel = hip("print.hip", "gfx1100", f"-mprintf-kind={kind}", check=True).kernel("insist")
    with pytest.raises(wavejit.KernelError, match=f"lane 6.* trapped.*Assertion `{NAME}' failed"):
        kernel.launch(TEXT, grid=2, block=128)


def test_opencl_printf_has_vectors_and_constant_strings(load, llvm_tool, tmp_path, capfd):
    (tmp_path / "k.cl").write_text(r"""
        kernel void k(int n, float x) {
          printf("%s:\t%d %.1f %v2hld\n", "at", n, x, (int2)(n, 4));
        }""")
    flags = ["-target", "amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-emit-llvm", "-S"]
    ir = llvm_tool("clang", *flags, tmp_path / "k.cl", "-o", "-")
    load(ir, check=True).kernel("k").launch(-7, 2.5, grid=1, block=2)
    assert capfd.readouterr().out == "at:\t-7 2.5 -7,4\n" * 2


def prints_a_string_from(operand):
    return rf"""
        @format = private addrspace(4) constant [14 x i8] c"%d%% %*d %3s\0A\00"
        declare i32 @printf(ptr addrspace(4), ...)
        define amdgpu_kernel void @k(ptr addrspace(1) %text) {{
          %wide = ptrtoint ptr addrspace(1) %text to i64
          %narrow = trunc i64 %wide to i32
          call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) @format, i32 1, i32 2, i32 3,
                                                   {operand})
          ret void
        }}"""


def test_a_string_may_be_an_address_but_no_other_number(load, capfd):
    load(prints_a_string_from("i64 %wide")).kernel("k").launch(TEXT, grid=1, block=2)
    assert capfd.readouterr().out == f"1%  3 {NAME}\n" * 2
    with pytest.raises(wavejit.CompileError, match="'k' gives printf a value of type i32 for %3s"):
        load(prints_a_string_from("i32 %narrow"))
