"""Times the corpus's Triton kernels on the emulated devices, beside Triton's own interpreter.

Run it with build/python on PYTHONPATH.
"""

import importlib
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from triton.runtime import interpreter

import wavejit.triton

CORPUS = Path(__file__).resolve().parents[2] / "tests/data/corpus/triton"
ROUNDS = 3


class Tensor:
    """As much of a PyTorch tensor as the interpreter needs."""

    def __init__(self, array: Any) -> None:
        self.array = array
        self.dtype = array.dtype

    def data_ptr(self) -> int:
        return int(self.array.ctypes.data)


def interpret(kernel: Any, grid: tuple[int, ...], *arguments: object) -> None:
    """Spares the interpreter its copies of the tensors to the host and back."""
    interpreter.GridExecutor._init_args_hst = lambda _, values, keywords: (values, keywords)
    interpreter.GridExecutor._restore_args_dev = lambda *_: None
    kernel[grid](*[Tensor(v) if isinstance(v, np.ndarray) else v for v in arguments])


def milliseconds(action: Callable[[], object]) -> float:
    action()  # which compiles
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def measure(run: Callable[..., object], **options: object) -> dict[str, float]:
    sys.path.insert(0, str(CORPUS))
    kernels = importlib.import_module("kernels")

    def time_case(kernel: Any, grid: tuple[int, ...], expected: Any, *rest: object) -> float:
        out = np.zeros_like(expected)
        taken = milliseconds(lambda: run(kernel, grid, out, *rest, **options))
        np.testing.assert_allclose(out, expected, rtol=2e-3, atol=2e-3 * abs(expected).mean())
        return taken

    rng = np.random.default_rng(0)
    scores = rng.standard_normal((1024, 1024), np.float32)
    softmax = np.exp(scores) / np.exp(scores).sum(1, keepdims=True)
    a, b = rng.standard_normal((2, 512, 512)).astype(np.float16)
    product = (a.astype(np.float32) @ b).astype(np.float16)
    return {
        "softmax, 1024^2 f32": time_case(kernels.softmax, (1024,), softmax, scores, 1024, 1024),
        "matmul, 512^3 f16": time_case(
            kernels.matmul, (4, 4), product, a, b, 512, 512, 512, 128, 32
        ),
    }


def main() -> None:
    if os.environ.get("TRITON_INTERPRET"):
        print(json.dumps(measure(interpret)))
        return
    environment = os.environ | {"TRITON_INTERPRET": "1"}
    interpreted = json.loads(subprocess.check_output([sys.executable, __file__], env=environment))
    print(f"{'kernel':22}{'device':22}{'ours, ms':>10}{'interpreter, ms':>17}{'speed-up':>10}")
    for device in ("cpu", "gcn"):
        for arch, check in ("gfx942", None), ("gfx1100", None), ("gfx942", True):
            label = f"{device}, {arch}" + ", checked" * bool(check)
            times = measure(wavejit.triton.run, arch=arch, check=check, device=device)
            for name, ours in times.items():
                theirs = interpreted[name]
                print(f"{name:22}{label:22}{ours:10.1f}{theirs:17.1f}{theirs / ours:10.1f}")


if __name__ == "__main__":
    main()
