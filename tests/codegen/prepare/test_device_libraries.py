import shutil

import numpy as np
import pytest

import wavejit

GPUS = ["gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1010", "gfx1030"]
GPUS += ["gfx1100", "gfx1151", "gfx1201", "gfx9-4-generic", "gfx11-generic"]
DOTS = {
    "sdot2": ("<2 x i16>", np.int16),
    "udot2": ("<2 x i16>", np.uint16),
    "sdot4": ("<4 x i8>", np.int8),
    "udot4": ("<4 x i8>", np.uint8),
    "fdot2": ("<2 x half>", np.float16),
}


def dot_kernel(name):
    vector, total = DOTS[name][0], "float" if name == "fdot2" else "i32"
    return f"""
    declare {total} @__ockl_{name}({vector}, {vector}, {total}, i1)
    define amdgpu_kernel void @{name}(ptr addrspace(1) %out, ptr addrspace(1) %in) {{
      %id = call i32 @llvm.amdgcn.workitem.id.x()
      %own = getelementptr {vector}, ptr addrspace(1) %in, i32 %id
      %x = load {vector}, ptr addrspace(1) %own
      %r = call {total} @__ockl_{name}({vector} %x, {vector} %x, {total} zeroinitializer, i1 false)
      %at = getelementptr {total}, ptr addrspace(1) %out, i32 %id
      store {total} %r, ptr addrspace(1) %at
      ret void
    }}"""


@pytest.mark.parametrize("arch", GPUS)
def test_every_gpu_has_a_heap_a_grid_barrier_and_dot_products(compile_ir, load, reports, arch):
    version = {"code_object_version": 6} if "generic" in arch else {}
    for file in ["device_heap.ll", "grid_barrier.ll"]:
        assert compile_ir(reports / file, arch=arch, **version).kernels
    module = load("".join(map(dot_kernel, DOTS)), arch=arch)
    for name, (_, dtype) in DOTS.items():
        x = np.random.default_rng(1).integers(0, 40, (64, 4 // np.dtype(dtype).itemsize))
        out = np.zeros(64, np.float32 if name == "fdot2" else np.int32)
        module.kernel(name).launch(out, x.astype(dtype), grid=1, block=64)
        assert (out == (x * x).sum(1)).all(), name


OPENCL = """
kernel void total(global float* out, global const float* x) {
  out[get_global_id(0)] = work_group_reduce_add(sqrt(x[get_global_id(0)]));
}"""


def test_opencls_built_ins_are_linked_and_cached(llvm_tool, load, tmp_path):
    (tmp_path / "k.cl").write_text(OPENCL)
    flags = ["-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-O1"]
    ir = llvm_tool("clang", *flags, "-S", "-emit-llvm", tmp_path / "k.cl", "-o", "-")
    x, out = np.arange(256, dtype=np.float32) ** 2, np.zeros(256, np.float32)
    load(ir).kernel("total").launch(out, x, grid=2, block=128)
    np.testing.assert_allclose(out, np.sqrt(x).reshape(2, 128).sum(1).repeat(128), rtol=1e-6)
    assert wavejit.Compiler().compile(ir, spills="allow", cache_only=True).report.cache == "disk"


CALLER = """
declare float @__ocml_floor_f32(float)
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %x = call float @__ocml_floor_f32(float 1.5)
  store float %x, ptr addrspace(1) %out
  ret void
}"""


@pytest.fixture
def installed_rocm(llvm_tool, build_dir, tmp_path, monkeypatch):
    """One that knows gfx942 alone, and whose floor is 42."""
    folder = tmp_path / "rocm/amdgcn/bitcode"
    folder.mkdir(parents=True)
    (tmp_path / "ocml.ll").write_text("define float @__ocml_floor_f32(float) { ret float 42.0 }")
    llvm_tool("llvm-as", tmp_path / "ocml.ll", "-o", folder / "ocml.bc")
    for name in ["ockl.bc", "oclc_isa_version_942.bc"]:
        shutil.copy(build_dir / "share/wavejit/device-libs" / name, folder)
    monkeypatch.setenv("ROCM_PATH", str(tmp_path / "rocm"))
    return folder


def floor_on(load, arch):
    out = np.zeros(1, np.float32)
    load(CALLER, arch=arch).kernel("k").launch(out, grid=1, block=1)
    return out[0]


def test_an_installed_rocm_serves_the_gpus_that_it_knows(installed_rocm, load):
    assert (floor_on(load, "gfx942"), floor_on(load, "gfx1100")) == (42, 1)


def test_an_installed_rocm_that_cannot_be_read_is_passed_over(installed_rocm, load):
    library = installed_rocm / "ocml.bc"
    library.write_bytes(library.read_bytes()[:200])
    assert floor_on(load, "gfx942") == 1


def test_a_library_call_takes_the_librarys_calling_convention(load):
    out = np.zeros(1, np.float32)
    ir = CALLER.replace("declare", "declare fastcc").replace("call", "call fastcc")
    load(ir).kernel("k").launch(out, grid=1, block=1)
    assert out[0] == 1
