"""Where AMD's manuals and runtimes say something that LLVM 22 does not."""

import numpy as np
import pytest

import wavejit


def kernel(body, attributes=""):
    head = "define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %i)"
    return f"{head} {attributes} {{ {body}  ret void }}"


@pytest.mark.parametrize(("highest", "waves"), [(70, 8), (85, 7), (99, 6)])
def test_the_trap_handlers_sgprs_count_against_occupancy(compile_ir, highest, waves):
    ir = kernel(f'call void asm sideeffect "", "~{{s{highest}}}"()')
    assert compile_ir(ir).kernels["k"].occupancy == waves


@pytest.mark.parametrize(
    ("arch", "size", "waves"),
    [("gfx950", 32000, 5), ("gfx950", 32001, 4), ("gfx942", 12800, 5), ("gfx942", 12801, 4)],
)
def test_lds_is_handed_out_in_granules(compile_ir, arch, size, waves):
    code = compile_ir(kernel("", '"amdgpu-flat-work-group-size"="256,256"'), arch)
    assert code.occupancy("k", size).waves == waves


def test_a_bounded_index_into_the_hidden_arguments_asks_for_no_service(
    compile_ir, llvm_tool, tmp_path
):
    body = "%x = call i64 @__ockl_get_global_offset(i32 %i)  store i64 %x, ptr addrspace(1) %out"
    code = compile_ir("declare i64 @__ockl_get_global_offset(i32) " + kernel(body))
    (tmp_path / "k").write_bytes(bytes(code))
    kinds = set(llvm_tool("llvm-readelf", "--notes", tmp_path / "k").split())
    assert "hidden_global_offset_x" in kinds
    assert not kinds & {"hidden_hostcall_buffer", "hidden_heap_v1"}


@pytest.mark.parametrize("device", ["cpu", "gcn"])
@pytest.mark.parametrize(("arch", "total"), [("gfx90a", 0), ("gfx942", 2**-6)])
def test_only_gfx90a_flushes_the_subnormals_of_a_matrix(device, arch, total):
    body = """%lane = call i32 @llvm.amdgcn.workitem.id.x()
        %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> splat (half 0xH0010),
            <4 x half> splat (half 1024.0), <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
        %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %lane
        store <4 x float> %d, ptr addrspace(1) %to"""
    out = np.full(256, -1, np.float32)
    wavejit.Jit(device).load(kernel(body), arch=arch).kernel("k").launch(out, 0, grid=1, block=64)
    assert (out == total).all()


@pytest.mark.parametrize("device", ["cpu", "gcn"])
@pytest.mark.parametrize(("flags", "stored"), [(0, 0), (0x20000, 7)])
def test_a_buffer_with_no_format_is_unbound(device, flags, stored):
    body = f"""%buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(
            ptr addrspace(1) %out, i16 0, i64 256, i32 {flags})
        %lane = call i32 @llvm.amdgcn.workitem.id.x()   %offset = shl i32 %lane, 2
        call void @llvm.amdgcn.raw.ptr.buffer.store(
            i32 %i, ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)"""
    out = np.zeros(64, np.int32)
    wavejit.Jit(device).load(kernel(body)).kernel("k").launch(out, 7, grid=1, block=64)
    assert (out == stored).all()


def test_gfx1250_is_refused_with_the_cause(compile_ir):
    with pytest.raises(wavejit.CompileError, match="gfx1250.*entry sequence"):
        compile_ir(kernel(""), "gfx1250")


def test_a_second_bundle_in_a_file_is_not_passed_over(compile_ir):
    one = bytes(wavejit.Bundle([compile_ir(kernel(""))]))
    with pytest.raises(wavejit.ParseError, match="several offload bundles"):
        wavejit.Bundle.from_bytes(one + bytes(-len(one) % 4096) + one)
