"""Modules that are odd, but valid."""

import subprocess
import sys

import numpy as np
import pytest

import wavejit


def test_each_report_has_its_listed_outcome(wavejit_binary, reports):
    command = [sys.executable, reports.parent / "bad/check.py", wavejit_binary, reports]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("split", [True, False])
def test_a_list_of_callees_survives(compile_ir, reports, split):
    kernel = compile_ir(reports / "listed_callee.ll", split=split).kernels["apply"]
    assert (kernel.vgprs, kernel.dynamic_stack) == (2, False)


@pytest.mark.parametrize("preoptimized", [False, True])
@pytest.mark.parametrize(
    ("file", "stub"), [("stub_after_store", "half_done"), ("stub_beside_kernel", "other_variant")]
)
def test_a_kernel_with_no_end_traps_and_warns(compile_ir, reports, file, stub, preoptimized):
    code = compile_ir(reports / f"{file}.ll", preoptimized=preoptimized)
    assert "s_trap 2" in code.disassemble(stub)
    (warning,) = code.report.warnings
    assert f"'{stub}'" in warning and "traps" in warning


def test_the_host_reads_the_constants_of_a_module_with_no_kernel(load, reports):
    module = load(reports / "constants_only.ll")
    assert list(module.variable("weights").read(np.zeros(3, np.float32))) == [1, 2, 4]
    assert dict(module.code.globals) == {"weights": 12, "nothing": 0, "later": 64}


def test_another_gpus_features_matter_only_where_a_kernel_can_reach_them(compile_ir, reports):
    ir = (reports / "link_unused_feature.ll").read_text()
    library = (reports / "link_unused_feature.lib.ll").read_text()
    whole = ir.replace("declare i32 @used()", library)
    for source, options in [(ir, {"link": [library]}), (whole, {}), (whole, {"split": False})]:
        assert list(compile_ir(source, **options).kernels) == ["k"]
    with pytest.raises(wavejit.CompileError, match="'unused', which kernel 'k' uses.*dot8-insts"):
        compile_ir(ir.replace("@used", "@unused"), link=[library])


def test_an_opt_in_feature_needs_a_gpu_that_supports_it(compile_ir, reports):
    with pytest.raises(wavejit.CompileError, match="atomic-csub-no-rtn-insts"):
        compile_ir(reports / "opt_in_feature.ll", arch="gfx942")


def test_a_calling_convention_is_named_as_the_ir_spells_it(compile_ir):
    ir = """define fastcc void @f() { ret void }
      define amdgpu_kernel void @k() { call coldcc void @f()  ret void }"""
    with pytest.raises(wavejit.CompileError, match="coldcc, but it is defined with fastcc"):
        compile_ir(ir)


def test_a_wrong_intrinsic_call_is_told_the_types(compile_ir):
    ir = """define amdgpu_kernel void @k() {
      %x = call i32 @llvm.amdgcn.ds.swizzle(i64 1, i32 0)
      ret void }"""
    with pytest.raises(wavejit.ParseError, match=r"as i32 \(i64, i32\).* is i32 \(i32, i32\)"):
        compile_ir(ir)


@pytest.mark.parametrize(
    ("file", "kernel", "arguments"),
    [
        ("cpu_block_order", "k", [None]),
        ("cpu_dead_free", "k", []),
        ("cpu_inline_asm", "quadrants", []),
        ("cpu_inline_asm", "flydsl", []),
    ],
)
def test_the_cpu_device_runs_what_frontends_leave_in(cli, reports, file, kernel, arguments):
    launch = ["--kernel", kernel, "--grid", 2, "--block", 128, "--device", "cpu", "--check"]
    done = cli("run", reports / f"{file}.ll", *launch, *["null" for _ in arguments])
    assert done.stderr == ""


def test_assembly_ends_a_wave_and_joins_a_workgroup(load):
    ir = r"""
    @tile = addrspace(3) global [128 x i32] poison
    define amdgpu_kernel void @k(ptr addrspace(1) %out) {
      %id = call i32 @llvm.amdgcn.workitem.id.x()
      %own = getelementptr i32, ptr addrspace(3) @tile, i32 %id
      store i32 %id, ptr addrspace(3) %own
      call void asm sideeffect "s_waitcnt lgkmcnt(0)\0A\09s_barrier ; all", "~{memory}"()
      %far = sub i32 127, %id
      %other = getelementptr i32, ptr addrspace(3) @tile, i32 %far
      %value = load i32, ptr addrspace(3) %other
      %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
      store i32 %value, ptr addrspace(1) %at
      call void asm sideeffect "S_ENDPGM", "~{memory}"()
      store i32 -1, ptr addrspace(1) %at
      ret void
    }"""
    out = np.zeros(128, np.int32)
    load(ir).kernel("k").launch(out, grid=1, block=128)
    assert (out == np.arange(128)[::-1]).all()


def test_the_kernel_that_runs_constructors_is_no_spill(build):
    ir = """@state = addrspace(1) global i32 0
    @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}]
      [{i32, ptr, ptr} {i32 1, ptr @start, ptr null}]
    define internal void @start() {
      store volatile i32 1, ptr addrspace(1) @state
      ret void
    }
    define amdgpu_kernel void @k() { ret void }"""
    assert "k" in build(ir, "--spills", "reject").kernels
