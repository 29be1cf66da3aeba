import re
import subprocess

import pytest

KERNEL = """
define amdgpu_kernel void @work(ptr addrspace(1) %out) ATTRIBUTES {
  %lanes = call i32 @llvm.amdgcn.wavefrontsize()
  store i32 %lanes, ptr addrspace(1) %out
  ret void
}
"""


def kernel(attributes=""):
    return KERNEL.replace("ATTRIBUTES", attributes)


def version_flag(version):
    flag = f'!0 = !{{i32 1, !"amdhsa_code_object_version", i32 {version}}}'
    return "!llvm.module.flags = !{!0}\n" + flag


def test_every_gpu_that_llvm_knows_is_served(build, llvm_tool):
    command = ["llc-22", "-mtriple=amdgcn", "-mcpu=help"]
    listing = subprocess.run(command, input="", capture_output=True, text=True).stderr
    processors = sorted(set(re.findall(r"^  (gfx\S+) +- Select", listing, re.MULTILINE)))
    assert len(processors) > 45
    for processor in [it for it in processors if not it.startswith("gfx125")]:
        code = build(kernel(), arch=processor)
        assert code.report["arch"] == processor
        assert code.report["code_object_version"] == (6 if "generic" in processor else 5)
        assert f", {processor}" in llvm_tool("llvm-readelf", "-h", code.path)


def test_target_id_settings_reach_the_header_of_a_split_module(build, llvm_tool):
    ir = kernel() + kernel().replace("@work", "@more") + "@data = addrspace(1) global i32 1"
    code = build(ir, arch="GFX90A:XNACK-:sramecc+")
    assert code.report["arch"] == "gfx90a:sramecc+:xnack-"
    assert "gfx90a, xnack-, sramecc+" in llvm_tool("llvm-readelf", "-h", code.path)


def test_the_modules_own_setting_is_kept_or_named_as_a_conflict(build):
    ir = kernel('"target-features"="+xnack"')
    assert build(ir, arch="gfx90a").report["arch"] == "gfx90a:xnack+"
    assert "xnack+" in build(ir, arch="gfx90a:xnack-", status=1)


@pytest.mark.parametrize("arch", ["gfx9999", "gfx1100:xnack+", "gfx90a:xnack", "gfx90a:", "sm_80"])
def test_a_bad_target_id_is_named(wavejit_binary, saxpy, tmp_path, arch):
    command = [wavejit_binary, "compile", saxpy, "--arch", arch, "-o", tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode in (1, 2)
    assert arch in done.stderr


@pytest.mark.parametrize("version", [4, 5, 6])
def test_code_object_version_is_the_option_else_the_flag(build, llvm_tool, version):
    by_flag = build(kernel() + version_flag(100 * version))
    by_option = build(kernel() + version_flag(500), "--code-object-version", version)
    for code in (by_flag, by_option):
        assert re.search(
            rf"ABI Version: +{version - 2}", llvm_tool("llvm-readelf", "-h", code.path)
        )


def test_a_version_that_would_misplace_hidden_arguments_is_refused(build, saxpy):
    assert "hidden arguments" in build(saxpy, "--code-object-version", 4, status=1)
    assert "version 6" in build(kernel() + version_flag(500), arch="gfx11-generic", status=1)


@pytest.mark.parametrize("flags", [(), ("--no-split",)])
def test_each_kernel_keeps_its_own_wave_size(build, instructions, flags):
    ir = kernel() + kernel('"target-features"="+wavefrontsize64"').replace("@work", "@wide")
    code = build(ir, *flags, arch="gfx1100")
    for name, lanes in (("work", 32), ("wide", 64)):
        assert code.kernels[name]["wave_size"] == lanes
        assert f"v1, {lanes}" in instructions(code.path)[name]


def test_wave_size_can_be_chosen(build):
    assert build(kernel(), "--wave-size", 64, arch="gfx1201").kernels["work"]["wave_size"] == 64
    assert "no wave32" in build(kernel(), "--wave-size", 32, status=1)


def test_retarget_replaces_processor_and_features(build, saxpy, instructions):
    assert "--retarget" in build(saxpy, arch="gfx1100", status=1)
    code = build(saxpy, "--retarget", arch="gfx1100")
    assert code.kernels["saxpy"]["wave_size"] == 32
    assert "global_load_b32" in instructions(code.path)["saxpy"]


@pytest.mark.parametrize(
    "flags", [("--opt-level", level) for level in range(4)] + [("--preoptimized",)]
)
def test_no_level_asks_for_a_hostcall_buffer_or_leaves_a_library_call(build, llvm_tool, flags):
    ir = """
    declare float @__ocml_sin_f32(float)
    define amdgpu_kernel void @work(ptr addrspace(1) %out, float %x) {
      %y = call float @__ocml_sin_f32(float %x)
      store float %y, ptr addrspace(1) %out
      ret void
    }"""
    code = build(ir, *flags)
    assert "hostcall" not in llvm_tool("llvm-readelf", "--notes", code.path)
    assert "s_swappc" not in llvm_tool("llvm-objdump", "-d", code.path)


def test_preoptimized_gives_llcs_own_code(build, corpus, llvm_tool, instructions, tmp_path):
    module = corpus / "triton/softmax.gfx942.ll"
    llvm_tool("llc", "-O3", "-mcpu=gfx942", "-filetype=obj", module, "-o", tmp_path / "stock.o")
    assert instructions(build(module, "--preoptimized").path) == instructions(tmp_path / "stock.o")


def test_workgroup_y_is_masked_on_gfx12_though_z_is_unused(compile_ir):
    ir = """define amdgpu_kernel void @k(ptr addrspace(1) %out) {
      %y = call i32 @llvm.amdgcn.workgroup.id.y()
      store i32 %y, ptr addrspace(1) %out
      ret void
    }"""
    assert "ttmp7, 0xffff" in compile_ir(ir, "gfx1201").disassemble()
