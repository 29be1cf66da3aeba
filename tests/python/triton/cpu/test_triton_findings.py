"""Bugs that a GPU would let pass in silence, each beside the kernel that is right."""

import numpy as np
import pytest
import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl

import wavejit
from wavejit.triton import run

pytestmark = pytest.mark.filterwarnings("ignore:TRITON_DEFAULT_FP_FUSION")


@triton.jit
def fill_rows(out, stride, width):
    column = tl.arange(0, 128)
    tl.store(out + tl.program_id(0) * stride + column, 1.0, column < width)


@pytest.mark.parametrize("device", ["cpu", "gcn"])
def test_a_store_between_the_rows_of_a_view(device):
    whole = np.zeros((5, 256), np.float32)
    run(fill_rows, 4, whole[:, :100], 256, 100, check=True, device=device)
    with pytest.raises(wavejit.KernelError, match=r"offset 400 .*'out'.* gap"):
        run(fill_rows, 1, whole[:, :100], 256, 101, check=True, device=device)
    assert whole.sum() == 400


@triton.jit
def sign(out, n):
    tl.assume(n > 0)
    tl.store(out + tl.arange(0, 64), tl.where(n > 0, 1.0, -1.0))


def test_a_false_assumption():
    out = np.zeros(64, np.float32)
    run(sign, 1, out, 5, check=True)
    with pytest.raises(wavejit.KernelError, match=r"(?s)assume is false.*tl.assume\(n > 0\)"):
        run(sign, 1, out, -5, check=True)


@triton.jit
def aligned_rows(out, stride):
    rows = out + tl.arange(0, 4)[:, None] * stride + tl.arange(0, 16)[None, :]
    tl.store(tl.multiple_of(rows, [1, 16]), 1.0)


def test_a_hint_must_hold_for_the_start_of_every_row():
    out = np.zeros(128, np.float32)
    run(aligned_rows, 1, out, 20, check=True)
    assert out.sum() == 64
    with pytest.raises(wavejit.KernelError, match="multiple_of is false"):
        run(aligned_rows, 1, out, 18, check=True)


@gluon.jit
def through_lds(out, x, WAITS: gl.constexpr):
    spread: gl.constexpr = gl.BlockedLayout([4], [64], [4], [0])
    i = gl.arange(0, 1024, spread)
    tile = gl.allocate_shared_memory(gl.float32, [1024], gl.SwizzledSharedLayout(1, 1, 1, [0]))
    gl.amd.cdna4.async_copy.buffer_load_to_shared(tile, x, i)
    gl.amd.cdna4.async_copy.commit_group()
    if WAITS:
        gl.amd.cdna4.async_copy.wait_group(0)
    gl.store(out + i, gl.amd.cdna4.async_copy.load_shared_relaxed(tile, spread))


def test_a_missing_wait_for_an_asynchronous_copy():
    x, out = np.arange(1024, dtype=np.float32), np.zeros(1024, np.float32)
    run(through_lds, 1, out, x, True, arch="gfx950", check=True)
    assert (out == x).all()
    with pytest.raises(wavejit.KernelError) as caught:
        run(through_lds, 1, out, x, False, arch="gfx950", check=True)
    assert caught.value.finding == "missing_wait"


def test_a_profile_names_the_lines_of_python():
    room = np.zeros(512 + 16, np.float32)
    aligned = room[-room.ctypes.data % 64 // 4 :][:512]
    run(fill_rows, 4, aligned, 128, 128, profile=True, num_warps=2)
    profile = wavejit.triton.take_profile()
    (store,) = (it for it in profile.lines if it["global_accesses"])
    assert (store["file"], store["memory_segments"]) == (__file__, 32)
    assert "1.0, column &lt; width" in profile.to_html()
