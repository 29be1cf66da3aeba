"""Lanes that part ways see only each other, and reconverge as they do on a GPU."""

from types import SimpleNamespace

import numpy as np
import pytest

ITEMS = 128


@pytest.fixture(
    params=[("gfx942", 64, False), ("gfx942", 64, True), ("gfx1100", 32, False)],
    ids=["wave64", "wave64-optimized", "wave32"],
)
def waves(request, hip):
    arch, size, optimized = request.param
    module = hip("divergence.hip", arch, f"-DWAVE={size}", check=True, optimized=optimized)

    def run(name, *arguments, block=ITEMS):
        module.kernel(name).launch(*arguments, grid=1, block=block)

    def masks(votes):
        """For each lane, its wave's votes."""
        bits = votes.reshape(-1, size).astype(np.uint64) << np.arange(size, dtype=np.uint64)
        return bits.sum(1, np.uint64).repeat(size)

    def counts(votes):
        return votes.reshape(-1, size).sum(1).repeat(size)

    x = np.random.default_rng(5).integers(0, 8, ITEMS, np.int32)
    return SimpleNamespace(run=run, masks=masks, counts=counts, size=size, x=x, all=masks(x >= 0))


def test_each_branch_sees_its_own_lanes(waves):
    inside, after = np.zeros((2, ITEMS), np.uint64)
    waves.run("branches", inside, after, waves.x)
    way = waves.x % 3
    expected = np.choose(way, [waves.masks(way == 0), ~waves.masks(way == 1), np.uint64(0)])
    np.testing.assert_array_equal(inside, expected)
    np.testing.assert_array_equal(after, waves.all)


def test_the_last_wave_has_only_the_lanes_that_the_block_needs(waves):
    inside, after = np.zeros((2, ITEMS), np.uint64)
    waves.run("branches", inside, after, waves.x, block=101)
    np.testing.assert_array_equal(after[:101], waves.masks(np.arange(ITEMS) < 101)[:101])


def test_lanes_meet_only_within_the_same_round_of_a_loop(waves):
    bits = np.random.default_rng(6).integers(0, 256, ITEMS, np.int32)
    seen, after = np.zeros((ITEMS, 8), np.uint64), np.zeros(ITEMS, np.uint64)
    waves.run("rounds", seen, after, waves.x, bits)
    for i in range(8):
        there = (i < waves.x) & (bits >> i & 1 == 1)
        np.testing.assert_array_equal(seen[:, i], waves.masks(there) * there)
    np.testing.assert_array_equal(after, waves.all)


def test_lanes_reconverge_after_an_inner_loop(waves):
    sums, expected = np.zeros((2, ITEMS), np.int32)
    waves.run("nested_loops", sums, waves.x)
    for i in range(3):
        outer = i < waves.x % 4
        for j in range(2):
            inner = outer & (j < (waves.x + i) % 3)
            expected += waves.counts(inner) * inner
        expected += 1000 * waves.counts(outer) * outer
    np.testing.assert_array_equal(sums, expected)


def test_lanes_meet_only_at_the_same_depth_of_recursion(waves):
    out = np.zeros(ITEMS, np.uint64)
    waves.run("recursion", out, waves.x)
    expected = sum(waves.counts(waves.x > d) * (waves.x > d) * 67**d for d in range(8))
    np.testing.assert_array_equal(out, expected)


def test_an_indirect_call_splits_the_wave_by_target(waves):
    inside, after = np.zeros((2, ITEMS), np.uint64)
    waves.run("indirect", inside, after, waves.x)
    odd = waves.x % 2 == 1
    np.testing.assert_array_equal(inside, np.where(odd, ~waves.masks(odd), waves.masks(~odd)))
    np.testing.assert_array_equal(after, waves.all)


def test_readfirstlane_takes_the_lowest_lane_that_is_left(waves):
    round_of = np.zeros(ITEMS, np.int32)
    waves.run("waterfall", round_of, waves.x)
    rows = waves.x.reshape(-1, waves.size).tolist()
    assert round_of.tolist() == [list(dict.fromkeys(row)).index(x) for row in rows for x in row]


def test_readlane_sees_an_inactive_lane_and_bpermute_does_not(device, hip):
    if device == "gcn":
        pytest.skip("a compiler may skip inactive lanes")
    by_readlane, by_bpermute = np.full((2, 64), -1, np.int32)
    kernel = hip("divergence.hip", "gfx942", "-DWAVE=64").kernel("read_inactive")
    kernel.launch(by_readlane, by_bpermute, np.arange(64, dtype=np.int32), grid=1, block=64)
    assert by_readlane[:5].tolist() == [21, 21, 21, 21, -1]
    assert by_bpermute[:5].tolist() == [0, 0, 0, 0, -1]


def test_a_wave_shares_lds_with_no_barrier(waves):
    sums = np.zeros(ITEMS, np.int32)
    waves.run("lockstep_sum", sums, waves.x)
    np.testing.assert_array_equal(sums, waves.counts(waves.x))


def test_the_device_librarys_wave_sums_match_numpy(waves):
    """AMD wrote these with DPP, swizzles and permlane, for the hardware."""
    total, inclusive, exclusive = np.zeros((3, ITEMS), np.int32)
    waves.run("library_sums", total, inclusive, exclusive, waves.x)
    prefix = waves.x.reshape(-1, waves.size).cumsum(1).ravel()
    np.testing.assert_array_equal(total, waves.counts(waves.x))
    np.testing.assert_array_equal(inclusive, prefix)
    np.testing.assert_array_equal(exclusive, prefix - waves.x)
