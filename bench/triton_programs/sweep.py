"""Compiles an autotuner's configurations from Python source, and prints the time and the figures.

Usage: sweep.py usual|wide triton|SPILL_POLICY [ARCH]
"""

import json
import sys
import time
from typing import Any

import triton
import triton.language as tl
from corpus_kernels import KERNELS, SPACES, configs_of, pretend_gpu
from triton.runtime.cache import triton_key

import wavejit.triton


def compile_all(name: str, space: dict[str, tuple[int, ...]]) -> list[Any]:
    x = triton.MockTensor(tl.float16)
    arguments = (x, x, x, 4096, 4096, 4096) if name == "matmul" else (x, x, x, x, 0.125, 4096)
    return list(
        triton.autotune(configs_of(space), key=[])(KERNELS[name]).warmup(*arguments, grid=(1,))
    )


def main(sweep: str, compiler: Any, arch: str = "gfx942") -> None:
    pretend_gpu(arch)
    triton_key()  # a process pays for this once
    start = time.perf_counter()
    if compiler != "triton":
        wavejit.triton.enable(spills=compiler)
    compiled = [it for name, space in SPACES[sweep].items() for it in compile_all(name, space)]
    milliseconds = 1000 * (time.perf_counter() - start)
    figures = {}
    for kernel in compiled:
        code = wavejit.triton.code_object(kernel)
        config = f"{kernel.name}{list(kernel.src.constants.values())} x{kernel.metadata.num_warps}"
        figures[config] = {
            "scratch": code.kernels[kernel.name].scratch_bytes,
            "waves": code.kernels[kernel.name].occupancy,
        }
    print(json.dumps({"ms": milliseconds, "kernels": figures}))


if __name__ == "__main__":
    main(*sys.argv[1:])
