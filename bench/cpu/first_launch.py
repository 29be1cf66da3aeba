"""Times the load and first launch of a small compiled kernel on each emulated device, and how the
gcn device's time and memory grow with the grid.

Run it with build/python on PYTHONPATH.
"""

import resource
import statistics
import time
from pathlib import Path

import numpy as np

import wavejit

SAXPY = Path(__file__).resolve().parents[2] / "tests/data/corpus/clang/saxpy.gfx942.ll"


def first_launches() -> None:
    compiler = wavejit.Compiler(cache=False)
    jits = wavejit.Jit("cpu", compiler=compiler), wavejit.Jit("gcn", compiler=compiler)
    x, y = np.ones((2, 256), np.float32)
    times: list[list[float]] = [[], [], []]
    for _ in range(21):
        marks = [time.perf_counter()]
        code = compiler.compile(SAXPY, arch="gfx942")
        marks.append(time.perf_counter())
        sources: list[Path | wavejit.CodeObject] = [SAXPY, code]
        for jit, source in zip(jits, sources, strict=True):
            jit.load(source).kernel("saxpy").launch(y, x, 2.0, 256, grid=1, block=256)
            marks.append(time.perf_counter())
        for samples, start, end in zip(times, marks, marks[1:], strict=False):
            samples.append(1000 * (end - start))
    compiling, cpu, gcn = map(statistics.median, times)
    cpu -= compiling  # the CPU device's load compiles for the GPU too
    print(f"first launch: cpu {cpu:.2f} ms, gcn {gcn:.3f} ms, {cpu / gcn:.0f}x faster")


def growth() -> None:
    kernel = wavejit.Jit("gcn").load(SAXPY).kernel("saxpy")
    x, y = np.ones((2, 10 << 21), np.float32)
    figures = []
    for count in (1 << 21, 1 << 21, 10 << 21):
        start = time.perf_counter()
        kernel.launch(y, x, 2.0, count, grid=count // 256, block=256)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        figures.append((time.perf_counter() - start, peak))
    _, (short, low), (long, high) = figures
    print(f"ten times the grid: {long / short:.1f}x the time, {high - low} KiB more memory")


if __name__ == "__main__":
    first_launches()
    growth()
