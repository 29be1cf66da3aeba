"""A suite whose kernel needs more registers as the variable SPAN grows."""

import os

import pytest
import torch
import triton
import triton.language as tl

SPAN = int(os.environ.get("SPAN", "256"))


@triton.autotune([triton.Config({}, num_warps=warps) for warps in (1, 2, 4)], key=[])
@triton.jit
def normalise(x, SPAN: tl.constexpr):
    row = tl.load(x + tl.arange(0, SPAN))
    tl.store(x + tl.arange(0, SPAN), row / tl.sum(row))


def test_launches():
    x = torch.ones(SPAN, device="cuda")
    normalise[(1,)](x, SPAN)
    assert x[0] == 1 / SPAN


def test_launches_nothing():
    assert torch.ones(1, device="cuda") == 1


@pytest.mark.wavejit_compile_only
def test_is_too_large():
    x = torch.ones(SPAN, device="cuda")
    normalise[(1 << 30,)](x, SPAN)
    assert x[0] != 1
