"""Runs every configuration of the sweeps on the gcn device after `enable()`, against NumPy.

Usage: sweep_results.py [ARCH]
"""

import sys
import warnings
from typing import Any

import numpy as np
import triton
from corpus_kernels import KERNELS, SPACES, configs_of

import wavejit.triton

SIZE = 272  # no multiple of a tile, and a multiple of 16 as in the sweeps
_RNG = np.random.default_rng(0)


def matmul(config: Any, **how: Any) -> None:
    a, b = _RNG.standard_normal((2, SIZE, SIZE)).astype(np.float16)
    c, tiles = np.zeros_like(a), triton.cdiv(SIZE, config.kwargs["TILE"])
    wavejit.triton.run(KERNELS["matmul"], (tiles, tiles), c, a, b, SIZE, SIZE, SIZE, **how)
    np.testing.assert_allclose(c, a.astype(float) @ b, rtol=1e-3, atol=1e-3)


def attention(config: Any, **how: Any) -> None:
    q, k, v = _RNG.standard_normal((3, SIZE, config.kwargs["DIM"])).astype(np.float16)
    result, tiles = np.zeros_like(q), triton.cdiv(SIZE, config.kwargs["ROWS"])
    wavejit.triton.run(KERNELS["attention"], (tiles, 1), result, q, k, v, 0.125, SIZE, **how)
    weights = np.tril(np.exp(q.astype(float) @ k.T * 0.125))
    np.testing.assert_allclose(result, weights / weights.sum(1, keepdims=True) @ v, atol=3e-3)


def main(arch: str = "gfx942") -> None:
    warnings.filterwarnings("ignore", "TRITON_DEFAULT_FP_FUSION")
    wavejit.triton.enable(spills="allow")
    count = 0
    for sweep in SPACES.values():
        for check in (matmul, attention):
            for config in configs_of(sweep[check.__name__]):
                try:
                    check(config, arch=arch, device="gcn", **config.all_kwargs())
                except wavejit.LaunchError as error:  # such as too much LDS for this GPU
                    print(f"{config} runs with one stage instead: {error}")
                    check(
                        config, arch=arch, device="gcn", **config.all_kwargs() | {"num_stages": 1}
                    )
                count += 1
    print(f"All {count} configurations agree with NumPy")


if __name__ == "__main__":
    main(*sys.argv[1:])
