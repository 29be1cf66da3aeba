"""An atomic of 8 or 16 bits, which a GPU does on the whole aligned word."""

import numpy as np
import pytest
from lane_ir import lane_kernel

import wavejit

ARCHS = ["gfx90a", "gfx942", "gfx1100", "gfx1201"]
OPERATIONS = [
    ("fadd", "half", np.float16, np.add),
    ("add", "i8", np.uint8, np.add),
    ("umax", "i16", np.uint16, np.maximum),
    ("and", "i8", np.uint8, np.bitwise_and),
    ("or", "i16", np.uint16, np.bitwise_or),
    ("xor", "i8", np.uint8, np.bitwise_xor),
]
OPERANDS = np.random.default_rng(0).integers(1, 16, 128) | 2


def combine(operation, kind):
    """Each lane combines %a with element %b of the last argument."""
    body = f"""%at = getelementptr {kind}, ptr addrspace(1) %c.all, i32 %b
               %r = atomicrmw {operation} ptr addrspace(1) %at, {kind} %a monotonic"""
    return lane_kernel("k", kind, [kind, "i32", kind], body).replace("%c = load", "; ")


def launch(module, dtype, places, totals):
    operands = OPERANDS.astype(dtype)
    module.kernel("k").launch(
        np.zeros_like(operands), operands, places.astype(np.int32), totals, grid=2, block=64
    )


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize(("operation", "kind", "dtype", "function"), OPERATIONS)
def test_a_buffer_may_start_and_end_within_a_word(load, arch, operation, kind, dtype, function):
    module = load(combine(operation, kind), arch, check=True)
    for first, count in [(0, 1), (1, 1), (1, 4), (3, 2), (0, 3)]:
        places = np.arange(128) % count
        memory, expected = np.full((2, 8), 7, dtype)
        function.at(expected, first + places, OPERANDS.astype(dtype))
        launch(module, dtype, places, memory[first : first + count])
        np.testing.assert_array_equal(memory, expected)


@pytest.mark.parametrize("arch", ARCHS)
def test_the_word_may_reach_into_a_gap_of_a_view(device, arch):
    opened = wavejit.Device(device, check=True)
    module = wavejit.Jit(opened).load(combine("fadd", "half"), arch=arch)
    memory, expected = np.zeros((2, 8), np.float16)
    view = opened.adopt(memory).strided([3], [6], 2)
    places = np.arange(128) % 3 * 3
    np.add.at(expected, places, OPERANDS.astype(np.float16))
    launch(module, np.float16, places, view)
    np.testing.assert_array_equal(memory, expected)
    with pytest.raises(wavejit.KernelError, match="out-of-bounds"):
        launch(module, np.float16, np.ones(128), view)


@pytest.mark.parametrize(("first", "place"), [(1, -1), (0, 1)])
@pytest.mark.parametrize(("operation", "kind", "dtype"), [it[:3] for it in OPERATIONS])
def test_the_rest_of_that_word_is_out_of_bounds(load, operation, kind, dtype, first, place):
    module, memory = load(combine(operation, kind)), np.ones(8, dtype)
    with pytest.raises(wavejit.KernelError, match="out-of-bounds atomic access"):
        launch(module, dtype, np.full(128, place), memory[first : first + 1])
    assert (memory == 1).all()


@pytest.mark.parametrize("arch", ARCHS)
def test_an_odd_number_of_them_may_fill_lds(load, arch):
    barrier = """fence syncscope("workgroup") release
                 call void @llvm.amdgcn.s.barrier()
                 fence syncscope("workgroup") acquire"""
    ir = "@sums = internal addrspace(3) global [3 x i16] poison" + lane_kernel(
        "k",
        "i16",
        ["i16"],
        f"""%place = urem i32 %local, 3
            %at = getelementptr i16, ptr addrspace(3) @sums, i32 %place
            store i16 0, ptr addrspace(3) %at
            {barrier}
            %old = atomicrmw add ptr addrspace(3) %at, i16 %a monotonic
            {barrier}
            %r = load i16, ptr addrspace(3) %at""",
    )
    operands, out = OPERANDS[:64].astype(np.uint16), np.zeros(64, np.uint16)
    load(ir, arch, check=True).kernel("k").launch(out, operands, grid=1, block=64)
    np.testing.assert_array_equal(out, [operands[i % 3 :: 3].sum() for i in range(64)])
