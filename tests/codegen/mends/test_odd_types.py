"""Valid IR that LLVM's back end dies on is either mended or named before it gets there."""

import numpy as np
import pytest
from judge import GPUS, assert_mended, assert_right, in_each_lane, integers, run

import wavejit

LANES = 128
STRIDE = 64
SIZES = {"<3 x half>": 6, "<6 x half>": 12, "<7 x i16>": 14, "<3 x i8>": 3, "<4 x i8>": 4}
SIZES |= {"<16 x i8>": 16, "<5 x i32>": 20, "<8 x float>": 32, "i24": 3, "<1 x float>": 4}
RAW = "i32 %offset, i32 0, i32 0"


def through_buffers(body, arch):
    flags = {"gfx942": 0x27000, "gfx1100": 0x31027000}[arch]  # as Triton describes a buffer
    return f"""define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {{
      %lane = call i32 @llvm.amdgcn.workitem.id.x()
      %offset = mul i32 %lane, {STRIDE}
      %from = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(
          ptr addrspace(1) %in, i16 0, i64 {LANES * STRIDE}, i32 {flags})
      %to = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(
          ptr addrspace(1) %out, i16 0, i64 {LANES * STRIDE}, i32 {flags})
      {body}
      ret void
    }}"""


def check_copy(load, body, size, arch="gfx942"):
    source = np.random.default_rng(0).integers(1, 64, (LANES, STRIDE), dtype=np.uint8)
    out = np.zeros_like(source)
    kernel = load(through_buffers(body, arch), arch, optimized=True).kernel("k")
    kernel.launch(out, source, grid=1, block=LANES)
    np.testing.assert_array_equal(out, source * (np.arange(STRIDE) < size))


@pytest.mark.parametrize("kind", SIZES)
def test_a_buffer_access_of_any_type_moves_its_own_bytes(kind, load):
    body = f"""
      %data = call {kind} @llvm.amdgcn.raw.ptr.buffer.load(ptr addrspace(8) %from, {RAW})
      call void @llvm.amdgcn.raw.ptr.buffer.store({kind} %data, ptr addrspace(8) %to, {RAW})"""
    check_copy(load, body, SIZES[kind])


@pytest.mark.parametrize("arch", ["gfx942", "gfx1100"])
@pytest.mark.parametrize(("loaded", "used"), [(4, 3), (8, 5), (8, 6), (8, 7)])
def test_a_load_that_o3_narrows_still_compiles(loaded, used, arch, load):
    mask = ", ".join(f"i32 {i}" for i in range(used))
    body = f"""
      %data = call <{loaded} x half> @llvm.amdgcn.raw.ptr.buffer.load(ptr addrspace(8) %from, {RAW})
      %some = shufflevector <{loaded} x half> %data, <{loaded} x half> poison,
                            <{used} x i32> <{mask}>
      %at = getelementptr i8, ptr addrspace(1) %out, i32 %offset
      store <{used} x half> %some, ptr addrspace(1) %at"""
    check_copy(load, body, 2 * used, arch)


REFUSED = {
    "readfirstlane.i8, which gfx1100 lacks at that type": (
        "i8",
        "call i8 @llvm.amdgcn.readfirstlane(i8 %x)",
    ),
    "rcp.v2f32, which": ("<2 x float>", "call <2 x float> @llvm.amdgcn.rcp(<2 x float> %x)"),
    "atomic.add.i24, which": (
        "i24",
        f"call i24 @llvm.amdgcn.raw.ptr.buffer.atomic.add(i24 %x, ptr addrspace(8) %to, {RAW})",
    ),
    "accesses GDS": ("i32", "atomicrmw add ptr addrspace(2) null, i32 %x monotonic"),
    "getelementptr on a buffer resource": (
        "ptr addrspace(8)",
        "getelementptr i8, ptr addrspace(8) %x, i32 4",
    ),
    "no symbol's name": ("i32", "call i32 @llvm.amdgcn.reloc.constant(metadata i32 4)"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_the_back_end_dies_on_is_named(cause, compile_ir):
    kind, instruction = REFUSED[cause]
    body = f"""
      %at = getelementptr i8, ptr addrspace(1) %in, i32 %offset
      %x = load {kind}, ptr addrspace(1) %at
      %y = {instruction}
      store {kind} %y, ptr addrspace(1) %out"""
    with pytest.raises(wavejit.CompileError, match=cause):
        compile_ir(through_buffers(body, "gfx1100"), "gfx1100")


def test_bytes_are_cast_to_three_elements_of_24_bits():
    a = integers(np.uint8, 16)
    body = """%nine = load <9 x i8>, ptr addrspace(1) %a.at, align 16
              %three = bitcast <9 x i8> %nine to <3 x i24>
              %wide = zext <3 x i24> %three to <3 x i32>
              %r = shufflevector <3 x i32> %wide, <3 x i32> poison, <2 x i32> <i32 0, i32 2>"""
    expected = (a[:, :9].reshape(-1, 3, 3) @ [1, 1 << 8, 1 << 16])[:, ::2].astype(np.uint32)
    assert_right(in_each_lane("<2 x i32>", body, expected, [("<16 x i8>", a)]))


def test_a_vector_of_one_byte_is_cut_to_a_bit_and_widened():
    a = integers(np.uint8)
    body = """%byte = load <1 x i8>, ptr addrspace(1) %a.all
              %odd = trunc i8 %a to i1   br i1 %odd, label %then, label %end
            then: br label %end
            end: %step = phi i32 [1, %then], [0, %0]
              %again = trunc <1 x i8> %byte to <1 x i1>   %wide = zext <1 x i1> %again to <1 x i32>
              %count = and <1 x i32> %wide, splat (i32 31)   %moved = shl <1 x i32> %wide, %count
              %only = extractelement <1 x i32> %moved, i32 0   %r = add i32 %only, %step"""
    expected = (a & 1).astype(np.uint32) + 2 * (a[0] & 1)
    assert_right(in_each_lane("i32", body, expected, [("i8", a)]))


def test_one_bit_of_a_loaded_vector_leaves_its_neighbours_behind():
    a = integers(np.uint8, 2)
    body = """%bits = trunc <2 x i8> %a to <2 x i1>   %second = extractelement <2 x i1> %bits, i32 1
              %three = select i1 %second, <3 x i16> splat (i16 1), <3 x i16> zeroinitializer
              %r = shufflevector <3 x i16> %three, <3 x i16> zeroinitializer,
                                 <4 x i32> <i32 0, i32 1, i32 2, i32 3>"""
    expected = (a[:, 1:] & 1) * np.array([1, 1, 1, 0], np.uint16)
    case = in_each_lane("<4 x i16>", body, expected, [("<2 x i8>", a)])
    assert_mended(case, GPUS[2:])
    np.testing.assert_array_equal(run(case, case.ir, "cpu", arch="gfx950"), expected)


def test_a_function_widens_a_parameter_of_odd_elements():
    a = integers(np.int32, 4)
    callee = """define <3 x i32> @widen(<3 x i24> %odd) noinline {
                  %wide = sext <3 x i24> %odd to <3 x i32>   ret <3 x i32> %wide }"""
    body = """%three = shufflevector <4 x i32> %a, <4 x i32> poison, <3 x i32> <i32 0, i32 1, i32 2>
              %odd = trunc <3 x i32> %three to <3 x i24>   %wide = call <3 x i32> @widen(<3 x i24> %odd)
              %r = shufflevector <3 x i32> %wide, <3 x i32> poison, <2 x i32> <i32 0, i32 2>"""
    expected = (a[:, ::2] << 8) >> 8
    assert_mended(in_each_lane("<2 x i32>", body, expected, [("<4 x i32>", a)], callee))


def test_a_result_of_odd_elements_has_a_range():
    a = integers(np.uint64, 4)
    callee = """define range(i48 0, 140737488355328) <3 x i48> @halve(<3 x i48> %odd) noinline {
                  %half = lshr <3 x i48> %odd, splat (i48 1)   ret <3 x i48> %half }"""
    body = """%three = shufflevector <4 x i64> %a, <4 x i64> poison, <3 x i32> <i32 0, i32 1, i32 2>
              %odd = trunc <3 x i64> %three to <3 x i48>   %half = call <3 x i48> @halve(<3 x i48> %odd)
              %wide = zext <3 x i48> %half to <3 x i64>
              %r = shufflevector <3 x i64> %wide, <3 x i64> poison, <2 x i32> <i32 0, i32 2>"""
    expected = (a[:, ::2] << 16) >> 17
    assert_mended(in_each_lane("<2 x i64>", body, expected, [("<4 x i64>", a)], callee))
