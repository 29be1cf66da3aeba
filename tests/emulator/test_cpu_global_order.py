"""The order of accesses to global memory: lockstep within a wave, and races between waves."""

import numpy as np
import pytest
import triton
import triton.language as tl

import wavejit
from wavejit.triton import run


@triton.jit
def take_ticket(out, counter):
    old = tl.load(counter)
    tl.store(counter, old + 1)
    tl.store(out + tl.arange(0, 256), old)


@triton.jit
def shift(out, x):
    i = tl.arange(0, 64)
    tl.store(out + i, tl.load(x + i))


@triton.jit
def look_up(out, table, index, MASKED: tl.constexpr):
    i = tl.arange(0, 64)
    at = tl.load(index + i)
    tl.store(out + i, tl.load(table + at, (at >= 0) & (at < 64) | (not MASKED), 0))


@triton.jit
def total(sums, lock, HOW: tl.constexpr):
    i = tl.arange(0, 256)
    if HOW == "atomic":
        tl.atomic_add(sums + i, i)
    elif HOW == "same value":
        tl.store(sums + i, 8 * i)
    else:
        if HOW == "lock":
            while tl.atomic_cas(lock, 0, 1) == 1:
                pass
        tl.store(sums + i, tl.load(sums + i) + i)
        tl.debug_barrier()
        if HOW == "lock":
            tl.atomic_xchg(lock, 0)


@triton.jit
def mirror(out, scratch, BARRIER: tl.constexpr):
    i = tl.arange(0, 256)
    tl.store(scratch + i, i + 1)
    if BARRIER:
        tl.debug_barrier()
    tl.store(out + i, tl.load(scratch + 255 - i))


@pytest.mark.parametrize("check", [False, True])
@pytest.mark.parametrize("waves", [1, 4])
def test_every_lane_reads_before_any_writes(check, waves):
    out, counter = np.zeros(256, np.int32), np.full(1, 5, np.int32)
    run(take_ticket, (1,), out, counter, num_warps=waves, check=check)
    assert (out == 5).all() and counter[0] == 6


def test_buffers_that_overlap_only_in_one_launch_keep_lockstep():
    x, out = np.arange(68, dtype=np.int32), np.zeros(64, np.int32)
    run(shift, (1,), out, x[:64], num_warps=1)
    run(shift, (1,), x[4:], x[:64], num_warps=1)
    assert out.tolist() == x[4:].tolist() == list(range(64))


@pytest.mark.parametrize("stray", [-100, -1, 64, 1 << 20])
def test_a_stray_index_is_a_finding_unless_it_is_masked(stray):
    out, table, index = np.ones(64, "f4"), np.ones(64, "f4"), np.arange(64, dtype=np.int32)
    index[3] = stray
    run(look_up, (1,), out, table, index, True, check=True)
    assert out.sum() == 63
    with pytest.raises(wavejit.KernelError, match="lane 3.*out-of-bounds read.*'table'"):
        run(look_up, (1,), out, table, index, False, check=True)


@pytest.mark.parametrize("arch", ["gfx942", "gfx1100"])
def test_programs_race_unless_something_orders_them(arch):
    for how in ["atomic", "same value", "lock"]:
        sums = np.zeros(256, np.int32)
        run(total, (8,), sums, np.zeros(1, np.int32), how, arch=arch, races=True)
        np.testing.assert_array_equal(sums, 8 * np.arange(256))
    with pytest.raises(wavejit.KernelError, match=r"race on global.*workgroup \(0, 0, 0\)"):
        run(total, (8,), sums, np.zeros(1, np.int32), "plain", arch=arch, races=True)


def test_waves_race_unless_a_barrier_parts_them():
    out, scratch = np.zeros((2, 256), np.int32)
    run(mirror, (1,), out, scratch, True, races=True)
    np.testing.assert_array_equal(out, 256 - np.arange(256))
    with pytest.raises(wavejit.KernelError, match="race on global.*by wave"):
        run(mirror, (1,), out, 0 * scratch, False, races=True)
