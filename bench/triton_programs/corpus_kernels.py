"""The corpus's Triton kernels, the sweeps over them, and a driver that can only compile."""

import importlib
import itertools
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import triton
from triton.backends.compiler import GPUTarget

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests/data/corpus/triton"))
KERNELS = vars(importlib.import_module("kernels"))
SPACES = {
    "usual": {
        "matmul": {"TILE": (32, 64, 128), "DEPTH": (32, 64), "num_warps": (4, 8)},
        "attention": {"ROWS": (32, 64, 128), "STEP": (32, 64), "DIM": (64,), "num_warps": (4, 8)},
    },
    "wide": {
        "matmul": {"TILE": (128, 256), "DEPTH": (32, 64), "num_warps": (2, 4, 8)},
        "attention": {"ROWS": (128, 256), "STEP": (64, 128), "DIM": (128,), "num_warps": (2, 4, 8)},
    },
}


def configs_of(space: dict[str, tuple[int, ...]]) -> list[Any]:
    configs = []
    for values in itertools.product(*space.values()):
        sizes = dict(zip(space, values, strict=True))
        warps = sizes.pop("num_warps")
        configs.append(triton.Config(sizes, num_warps=warps, num_stages=2))
    return configs


def pretend_gpu(arch: str) -> None:
    warnings.simplefilter("ignore")
    driver = SimpleNamespace(
        get_current_device=lambda: 0,
        get_current_stream=lambda _: 0,
        get_current_target=lambda: GPUTarget("hip", arch, 64 if arch[3] == "9" else 32),
    )
    triton.runtime.driver.set_active(driver)
