"""Looks for wrong code. Each difference is cut down, and saved as a file of IR."""

import argparse
import itertools
import multiprocessing
import os
import random
import time
from functools import partial
from pathlib import Path

from .builder import FEATURES
from .kernels import make_kernel
from .shrink import keep_one_row, reduce
from .verdict import Build, judge

GPUS = ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"]
BATCH = 20  # kernels in a module


def build_for(batch: int, gpus: list[str], stock: bool) -> Build:
    rng, arch = random.Random(batch), gpus[batch % len(gpus)]
    wave = 64 if arch.startswith("gfx9") or rng.random() < 0.25 else 32
    (mode,) = rng.choices(["O3", "preoptimized", "O0"], [12, 7, 1])
    return Build(arch, wave, mode, batch // 100, stock)


def hunt_batch(options: argparse.Namespace, batch: int) -> list[str]:
    build = build_for(batch, options.arch or GPUS, options.stock)
    allowed = tuple(it for it in FEATURES if it not in options.without)
    seeds = range(batch * BATCH, (batch + 1) * BATCH)
    kernels = [make_kernel(seed, build.arch, build.wave, allowed) for seed in seeds]
    reports = []
    for kernel, _, text in judge(kernels, build):
        small = keep_one_row(kernel, build)
        small = reduce(small, build) if options.reduce else small
        path = options.out / f"{kernel.name}.{build.arch}.ll"
        summary = f"wave{build.wave} {build.mode}: {' '.join(text.split())}"
        options.out.mkdir(parents=True, exist_ok=True)
        path.write_text(f"; {summary}\n{small.ir}")
        reports.append(f"{path}: {summary}")
    return reports


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/hunt", description=__doc__)
    parser.add_argument("--seconds", type=float, help="how long to run (default: 60)")
    parser.add_argument("--kernels", type=int, help="how many to try")
    parser.add_argument("--seed", type=int, default=0, help="the first kernel's number")
    parser.add_argument("--arch", action="append", help="a GPU, in place of the usual five")
    parser.add_argument(
        "--without", action="append", default=[], choices=FEATURES, help="leave a feature out"
    )
    parser.add_argument(
        "--stock", action="store_true", help="judge opt and llc, which lack the mends"
    )
    parser.add_argument("--no-reduce", dest="reduce", action="store_false", help="skip llvm-reduce")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--out", type=Path, default=Path("build/hunt"), help="where findings go")
    options = parser.parse_args()

    seconds = options.seconds or (float("inf") if options.kernels else 60)
    deadline = time.monotonic() + seconds
    first = options.seed // BATCH
    batches = range(first, first + (-(-options.kernels // BATCH) if options.kernels else 10**12))
    tried = found = 0
    with multiprocessing.get_context("spawn").Pool(options.jobs) as pool:
        for start in itertools.takewhile(
            lambda _: time.monotonic() < deadline, batches[:: 5 * options.jobs]
        ):
            some = range(start, min(start + 5 * options.jobs, batches.stop))
            for reports in pool.imap_unordered(partial(hunt_batch, options), some):
                tried, found = tried + BATCH, found + len(reports)
                print(*(f"{it}\n" for it in reports), sep="", end="", flush=True)
    print(f"{tried} kernels from number {first * BATCH}: {found} failed")
    return 1 if found else 0
