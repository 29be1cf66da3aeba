"""Executes machine code, ours and stock LLVM's, on the gcn device with every check on."""

import functools
import shutil
import subprocess
import tempfile
from dataclasses import dataclass

import numpy as np
from lane_ir import byte_size, lane_kernel

import wavejit

GPUS = ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"]
LANES = 512


@dataclass
class Case:
    """The kernel `k(out, *inputs)`, which must leave `expected` in `out`, bit for bit."""

    ir: str
    expected: np.ndarray
    inputs: tuple = ()
    grid: int = LANES // 64
    block: int = 64
    rough: bool = False


def in_each_lane(result, body, expected, inputs, declarations="", **launch):
    """`inputs` are pairs of a type and an array. `body` makes %r of their %a, %b and so on."""
    assert expected.nbytes == LANES * byte_size(result)
    ir = lane_kernel("k", result, [kind for kind, _ in inputs], body) + declarations
    return Case(ir, expected, tuple(values for _, values in inputs), **launch)


@functools.cache
def _compiler():
    return wavejit.Compiler(cache=False)


def _tool(name, *words, given):
    command = [shutil.which(f"{name}-22") or name, *words]
    return subprocess.run(command, input=given, capture_output=True, check=True, timeout=60).stdout


def stock_code(ir, arch, optimise, level=3):
    target = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={arch}", f"-O{level}"]
    module = _tool("opt", *target, given=ir.encode()) if optimise else ir.encode()
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(_tool("llc", *target, "-filetype=obj", given=module))
        return _tool("ld.lld", "-shared", file.name, "-o", "-", given=b"")


def run(case, code, kind="gcn", **options):
    device = wavejit.Device(kind, check=True, rough=case.rough and kind == "gcn")
    kernel = wavejit.Jit(device, compiler=_compiler()).load(code, **options).kernel("k")
    out = np.zeros(case.expected.shape, case.expected.dtype)
    inputs = [np.array(it, order="C") if isinstance(it, np.ndarray) else it for it in case.inputs]
    kernel.launch(out, *inputs, grid=case.grid, block=case.block, time_limit=20)
    return out


def bits(values):
    """All NaNs are one."""
    if values.dtype.kind == "f":
        values = np.where(np.isnan(values), np.nan, values).astype(values.dtype)
    return values.view(f"u{values.itemsize}")


def assert_right(case, gpus=GPUS):
    """With the optimiser and without it, and unoptimised on the first GPU."""
    modes = [{}, {"preoptimized": True}]
    for arch, mode in [
        *((arch, mode) for arch in gpus for mode in modes),
        (gpus[0], {"opt_level": 0}),
    ]:
        got = run(case, case.ir, arch=arch, spills="allow", **mode)
        np.testing.assert_array_equal(bits(got), bits(case.expected), err_msg=f"{arch} {mode}")


def assert_stock_is_wrong(case, arch):
    """Once this fails, the mend can go."""
    for optimise, level in (True, 3), (False, 3), (False, 0):
        try:
            got = run(case, stock_code(case.ir, arch, optimise, level))
        except (subprocess.SubprocessError, wavejit.KernelError):
            return
        if not np.array_equal(bits(got), bits(case.expected)):
            return
    raise AssertionError(f"stock LLVM is right on {arch}")


def assert_mended(case, gpus=GPUS):
    """Stock LLVM must be wrong on the first of the GPUs."""
    assert_right(case, gpus)
    assert_stock_is_wrong(case, gpus[0])


def integers(dtype, *shape, seed=0):
    limits = np.iinfo(dtype)
    random = np.random.default_rng(seed)
    return random.integers(limits.min, limits.max, (LANES, *shape), dtype, endpoint=True)


def floats(dtype, *shape, seed=0, special=()):
    """Sixteenths, whose sums and products are exact, with some of the `special` values."""
    random = np.random.default_rng(seed)
    size = (LANES, *shape)
    values = random.integers(1, 32, size) * random.choice([-1, 1], size) / 16
    if special:
        values = np.where(random.random(size) < 0.4, random.choice(special, size), values)
    return values.astype(dtype)
