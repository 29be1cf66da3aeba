import pytest

import wavejit
from wavejit.triton.backend._second_o3 import choose_ir


def with_stack(words):
    return f"""define amdgpu_kernel void @k(i32 %i) {{
      %array = alloca [{words} x i32], addrspace(5)
      %at = getelementptr i32, ptr addrspace(5) %array, i32 %i
      store volatile i32 1, ptr addrspace(5) %at
      ret void
    }}"""


NO_STACK = "define amdgpu_kernel void @k() { ret void }"


@pytest.mark.parametrize(("ours", "tritons"), [(200, 100), (100, 200)])
def test_the_code_with_less_scratch_is_kept(compile_ir, ours, tritons):
    ir, code = choose_ir(with_stack(ours), lambda: with_stack(tritons), compile_ir)
    assert (ir, code) == (with_stack(100), compile_ir(with_stack(100)))


def test_code_with_no_scratch_needs_no_second_try(compile_ir):
    assert choose_ir(NO_STACK, pytest.fail, compile_ir)[0] == NO_STACK


@pytest.mark.parametrize(("words", "is_saved"), [(40, True), (400, False)])
def test_only_a_near_miss_gets_a_second_try_once_rejected(compile_ir, words, is_saved):
    def rejecting(ir):
        try:
            return compile_ir(ir, spills="reject")
        except wavejit.SpillError as error:
            return error

    assert (choose_ir(with_stack(words), lambda: NO_STACK, rejecting)[0] == NO_STACK) == is_saved
