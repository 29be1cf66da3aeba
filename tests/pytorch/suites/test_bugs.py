"""Each of these must fail, and say why."""

import torch
import triton
import triton.language as tl


@triton.jit
def unmasked(out, values):
    i = tl.arange(0, 128)
    tl.store(out + i, tl.load(values + i))


@triton.jit
def add_without_atomics(total):
    i = tl.arange(0, 64)
    tl.store(total + i, tl.load(total + i) + 1)


@triton.autotune([triton.Config({"SPAN": span}) for span in (64, 32, 128)], key=[])
@triton.jit
def assumes_its_span(out, SPAN: tl.constexpr):
    tl.store(out + tl.arange(0, SPAN), 1.0, tl.arange(0, SPAN) < 64)


def test_reads_past_the_end():
    unmasked[(1,)](torch.zeros(128, device="cuda"), torch.zeros(100, device="cuda"))


def test_races():
    add_without_atomics[(2,)](torch.zeros(64, device="cuda"), num_warps=1)


def test_has_a_wrong_configuration():
    assumes_its_span[(1,)](torch.zeros(64, device="cuda"))


def test_captures_a_graph():
    torch.cuda.CUDAGraph()


@triton.jit
def sum_of_some(out, values, n):
    i = tl.arange(0, 64)
    tl.store(out, tl.sum(tl.load(values + i, i < n)))


@triton.jit
def from_an_aligned_start(out, start):
    tl.store(out + tl.multiple_of(start + tl.arange(0, 64), 16), 1.0)


@triton.jit
def through_a_table(table):
    tl.store(tl.load(table).to(tl.pointer_type(tl.float32)) + tl.arange(0, 64), 1.0)


def test_forgets_a_device():
    unmasked[(1,)](torch.zeros(128, device="cuda"), torch.zeros(128))


def test_adds_to_an_empty_tensor():
    total = torch.empty(64, device="cuda")
    add_without_atomics[(1,)](total)
    assert total.tolist() == [1] * 64


def test_sums_lanes_that_it_has_not_loaded():
    out = torch.zeros(1, device="cuda")
    sum_of_some[(1,)](out, torch.ones(64, device="cuda"), 50)
    assert out.item() == 50


def test_gives_a_false_hint():
    out = torch.zeros(128, device="cuda")
    from_an_aligned_start[(1,)](out, 32)
    from_an_aligned_start[(1,)](out, 3)


def test_overruns_through_a_table():
    target = torch.zeros(60, device="cuda")
    through_a_table[(1,)](torch.tensor([target.data_ptr()], device="cuda"))


def test_reads_between_the_columns():
    unmasked[(1,)](torch.zeros(128, device="cuda"), torch.zeros(4, 64, device="cuda")[:, :32])
