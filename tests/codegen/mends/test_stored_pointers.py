"""Fat pointers that are themselves kept in memory."""

import numpy as np
import pytest
from judge import assert_mended, assert_right, in_each_lane, integers

A = integers(np.uint32)
FAT = "ptr addrspace(7)"
BUFFER = f"%buffer = call {FAT} @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %a.all, i16 0, i64 4096, i32 u0x31027000)"


@pytest.mark.parametrize("whole", [True, False])
def test_a_field_after_a_fat_pointer_keeps_its_offset(whole):
    record = f"{{{FAT}, i32}}"
    field = f"%field = getelementptr {record}, ptr addrspace(1) %b.at, i32 0, i32 1"
    body = f"""{BUFFER}
        %half = insertvalue {record} poison, {FAT} %buffer, 0
        %both = insertvalue {record} %half, i32 %a, 1
        {f"store volatile {record} %both, ptr addrspace(1) %b.at" if whole else field}
        {"" if whole else "store volatile i32 %a, ptr addrspace(1) %field"}
        %place = getelementptr i8, ptr addrspace(1) %b.at, i32 32
        %r = load volatile i32, ptr addrspace(1) %place"""
    inputs = [("i32", A), ("<16 x i32>", integers(np.uint32, 16))]
    # Stock LLVM keeps the typed step only at level 0.
    (assert_mended if whole else assert_right)(in_each_lane("i32", body, A, inputs))


def test_fat_pointers_on_the_stack_keep_their_room():
    body = f"""{BUFFER}
        %table = alloca [4 x {FAT}], addrspace(5)   %after = alloca [16 x i32], addrspace(5)
        call void @llvm.memset(ptr addrspace(5) %after, i8 0, i32 64, i1 true)
        %last = getelementptr i8, ptr addrspace(5) %table, i32 96
        %own = getelementptr i32, {FAT} %buffer, i32 %item
        store volatile {FAT} %own, ptr addrspace(5) %last
        call void @llvm.memset(ptr addrspace(5) %after, i8 0, i32 64, i1 true)
        %again = load volatile {FAT}, ptr addrspace(5) %last
        %r = load i32, {FAT} %again"""
    assert_mended(in_each_lane("i32", body, A, [("i32", A)]))


def test_a_fat_pointer_is_stored_in_each_of_two_branches():
    body = f"""{BUFFER}
        %own = getelementptr i32, {FAT} %buffer, i32 %item
        %bit = and i32 %item, 1   %odd = icmp ne i32 %bit, 0
        %far = getelementptr i8, ptr addrspace(1) %b.at, i32 32
        br i1 %odd, label %left, label %right
      left: store volatile {FAT} %own, ptr addrspace(1) %b.at   br label %join
      right: store {FAT} %own, ptr addrspace(1) %far   br label %join
      join: %place = phi ptr addrspace(1) [%b.at, %left], [%far, %right]
        %again = load volatile {FAT}, ptr addrspace(1) %place
        %r = load i32, {FAT} %again"""
    inputs = [("i32", A), ("<16 x i32>", integers(np.uint32, 16))]
    assert_mended(in_each_lane("i32", body, A, inputs))
