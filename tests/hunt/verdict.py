"""Runs a kernel's unoptimised IR on the CPU device and its machine code on the gcn device."""

import functools
import shutil
import subprocess
import tempfile
from dataclasses import dataclass

import numpy as np

import wavejit

from .kernels import MOST_OUTPUTS, Kernel
from .values import BLOCK, CELL, GRID, ITEMS, Value, make_input


@dataclass(frozen=True)
class Build:
    arch: str
    wave: int
    mode: str  # "O3", "preoptimized" or "O0"
    input_seed: int
    stock: bool = False


@functools.cache
def _jits() -> tuple[wavejit.Jit, wavejit.Jit]:
    compiler = wavejit.Compiler(cache=False, jobs=1, timeout=20)
    devices = wavejit.Device("cpu", check=True), wavejit.Device("gcn", check=True, rough=True)
    return wavejit.Jit(devices[0], compiler=compiler), wavejit.Jit(devices[1], compiler=compiler)


_input = functools.lru_cache(4)(make_input)


def llvm_tool(name: str, *words: str, given: bytes = b"") -> bytes:
    command = [shutil.which(f"{name}-22") or name, *words]
    return subprocess.run(command, input=given, capture_output=True, check=True, timeout=60).stdout


def stock_code(ir: str, arch: str, level: int, optimise: bool, *flags: str) -> bytes:
    target = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={arch}", f"-O{level}", *flags]
    module = llvm_tool("opt", *target, given=ir.encode()) if optimise else ir.encode()
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(llvm_tool("llc", *target, "-filetype=obj", given=module))
        return llvm_tool("ld.lld", "-shared", file.name, "-o", "-")


def load(ir: str, build: Build) -> tuple[wavejit.Module, wavejit.Module]:
    """The IR, and the machine code."""
    on_cpu, on_gcn = _jits()
    level = 0 if build.mode == "O0" else 3
    reference = on_cpu.load(
        ir,
        arch=build.arch,
        wave_size=build.wave,
        spills="allow",
        opt_level=level,
        preoptimized=build.mode == "preoptimized",
    )
    if not build.stock:
        return reference, on_gcn.load(reference.code)
    code = stock_code(
        ir, build.arch, level, build.mode == "O3", f"-mattr=+wavefrontsize{build.wave}"
    )
    return reference, wavejit.Jit(wavejit.Device("gcn", rough=True), compiler=on_gcn.compiler).load(
        code
    )


def run(module: wavejit.Module, name: str, build: Build) -> np.ndarray:
    out = np.zeros((MOST_OUTPUTS, ITEMS, CELL), np.uint8)
    module.kernel(name).launch(out, _input(build.input_seed), grid=GRID, block=BLOCK, time_limit=2)
    return out


def _comparable(row: np.ndarray, output: Value) -> np.ndarray:
    kind = output.type
    words = row.view(f"u{min(kind.bits // 8, 8)}")
    if not kind.is_float:
        return words
    infinity = {"half": 0x7C00, "bfloat": 0x7F80, "float": 0xFF << 23, "double": 0x7FF << 52}[
        kind.element
    ]
    size = words << 1 >> 1
    return np.where(
        size > infinity, infinity + 1, np.where((size == 0) & output.open_zero, 0, words)
    )


def compare(kernel: Kernel, right: np.ndarray, got: np.ndarray) -> tuple[int, str] | None:
    """The first row that differs, and how."""
    for row, output in enumerate([] if np.array_equal(right, got) else kernel.outputs):
        ours, theirs = _comparable(right[row], output), _comparable(got[row], output)
        for item, element in np.argwhere(ours != theirs)[:1]:
            count = np.count_nonzero((ours != theirs).any(1))
            return row, (
                f"{count} work-items differ in row {row} ({output.type}); element {element} of "
                f"item {item} is {theirs[item, element]:#x}, not {ours[item, element]:#x}"
            )
    return None


def judge(kernels: list[Kernel], build: Build) -> list[tuple[Kernel, int | None, str]]:
    """Each kernel that fails, with the row that differs if one does, and what happened."""
    try:
        reference, machine = load("".join(kernel.ir for kernel in kernels), build)
        failures = []
        for kernel in kernels:
            found = compare(kernel, *(run(it, kernel.name, build) for it in (reference, machine)))
            failures += [(kernel, *found)] if found else []
        return failures
    except (wavejit.Error, subprocess.SubprocessError) as error:
        if len(kernels) == 1:
            cause = getattr(error, "stderr", None) or b""
            return [(kernels[0], None, f"{type(error).__name__}: {cause.decode()[:200] or error}")]
    return [failure for kernel in kernels for failure in judge([kernel], build)]
