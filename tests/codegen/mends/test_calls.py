"""Calls that LLVM 22 makes wrongly."""

import re

import numpy as np
import pytest
from judge import LANES, assert_mended, in_each_lane, integers

A = integers(np.uint32)


@pytest.mark.parametrize("casts", [False, True])
def test_a_forced_tail_call_leaves_no_lane_behind(casts):
    functions = """
    define ptr addrspace(1) @next(ptr addrspace(1) %p, i32 %x) noinline {
      %q = getelementptr i32, ptr addrspace(1) %p, i32 1
      ret ptr addrspace(1) %q
    }
    define ptr addrspace(1) @choose(ptr addrspace(1) %p, i32 %x) noinline {
      %even = icmp eq i32 %x, 0
      br i1 %even, label %far, label %near
    far: %q = musttail call ptr addrspace(1) @next(ptr addrspace(1) %p, i32 %x)
      %same = bitcast ptr addrspace(1) %q to ptr addrspace(1)
      ret ptr addrspace(1) %same
    near: ret ptr addrspace(1) %p
    }"""
    if not casts:
        functions = re.sub(r"%same = .*", "", functions).replace("%same", "%q")
    body = """%bit = and i32 %item, 1
        %place = call ptr addrspace(1) @choose(ptr addrspace(1) %a.at, i32 %bit)
        %r = load i32, ptr addrspace(1) %place"""
    assert_mended(in_each_lane("i32", body, A[np.arange(LANES) | 1], [("i32", A)], functions))


def test_a_scalar_argument_arrives():
    function = """
    define i32 @sum(i32 inreg %first, i32 %second) noinline {
      %r = add i32 %first, %second
      ret i32 %r
    }"""
    body = """%which = call i32 @llvm.amdgcn.workgroup.id.x()
        %r = call i32 @sum(i32 inreg %which, i32 %a)"""
    expected = A + np.arange(LANES, dtype="u4") // 64
    assert_mended(in_each_lane("i32", body, expected, [("i32", A)], function))
