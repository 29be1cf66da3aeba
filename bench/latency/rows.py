"""The table's rows."""

import json
import shutil
import statistics
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from . import comgr_peer, corpus, quality, triton_peer
from .corpus import MANY, MANY_EDITED, SAXPY, Module
from .timing import Probe, Sampler, burst, interleave, run_process, time_and_peak_mib


@dataclass(frozen=True)
class Row:
    work: str
    against: str
    ours: float
    theirs: float
    goal: float
    # faster: theirs / ours is at least the goal. The others are at most it: ours / theirs, and
    # ours - theirs.
    measure: Literal["faster", "times", "more"] = "faster"
    unit: str = "ms"

    @property
    def result(self) -> float:
        if self.measure == "more":
            return self.ours - self.theirs
        return self.theirs / self.ours if self.measure == "faster" else self.ours / self.theirs

    @property
    def met(self) -> bool:
        return self.result >= self.goal if self.measure == "faster" else self.result <= self.goal


@dataclass(frozen=True)
class Setup:
    build: Path
    scratch: Path
    probe: Probe
    rounds: int

    @property
    def inputs(self) -> Path:
        """For generated inputs, which are kept between runs."""
        folder = self.build / "bench-inputs"
        folder.mkdir(exist_ok=True)
        return folder

    @property
    def tool(self) -> Path:
        return self.build / "bin/wavejit"

    def command(self, module: Module, cache: Path) -> list[str | Path]:
        flags = ["--arch", module.arch, "--interleave", "0", "--cache-dir", str(cache)]
        return [self.tool, "compile", module.path, *flags, "-o", self.scratch / "out"]

    def fresh_cache(self, copy_of: Path | None = None) -> Path:
        cache = self.scratch / "cache"
        shutil.rmtree(cache, ignore_errors=True)
        if copy_of:
            shutil.copytree(copy_of, cache)
        return cache

    def process(self, module: Module, cache: Path | None = None) -> Sampler:
        """The whole command. It starts from a copy of `cache`, or from an empty one."""
        return lambda: run_process(self.command(module, self.fresh_cache(cache)))

    def stock(self, module: Module) -> Sampler:
        return lambda: run_process(module.stock_command(self.scratch / "out"))


def many_kernels(setup: Setup) -> Iterator[Row]:
    warm = setup.scratch / "warm"
    run_process(setup.command(MANY, warm))
    stock, cold, edited, disk, memory = interleave(
        setup.rounds,
        setup.stock(MANY),
        setup.process(MANY),
        setup.process(MANY_EDITED, warm),
        setup.process(MANY, warm),
        setup.probe.sampler([MANY], "cached"),
    )
    yield Row("Cold, 64 kernels, whole process", "stock", cold, stock, 2)
    yield Row("One of 64 kernels edited, whole process", "stock", edited, stock, 20)
    yield Row("Disk hit, 64 kernels, whole process", "stock", disk, stock, 100)
    yield Row("Memory hit, 64 kernels", "stock", memory, stock, 1000)


def saxpy(setup: Setup) -> Iterator[Row]:
    stock, process, running = interleave(
        8 * setup.rounds,
        setup.stock(SAXPY),
        setup.process(SAXPY),
        burst(setup.probe.sampler([SAXPY])),
    )
    yield Row("Cold, saxpy, whole process", "stock", process, stock, 3)
    yield Row("Cold, saxpy, running process", "stock", running, stock, 15)


def triton(setup: Setup) -> Iterator[Row]:
    modules, against = corpus.modules("triton"), f"Triton {triton_peer.version()}"
    ours = setup.probe.sampler(modules, batch=True, preoptimized=True)
    times = interleave(setup.rounds, ours, triton_peer.sampler(modules))
    yield Row(f"Cold, a batch of {len(modules)} Triton kernels", against, times[0], times[1], 2)

    singles = []
    for module in modules:
        ours = setup.probe.sampler([module], preoptimized=True)
        times = interleave(setup.rounds, ours, triton_peer.sampler([module]))
        singles.append((times[1] / times[0], module, times))
    _, module, times = sorted(singles, key=lambda single: single[0])[len(singles) // 2]
    work = f"Cold, one Triton kernel (the median: {module.path.stem})"
    yield Row(work, against, times[0], times[1], 1.1)


def comgr(setup: Setup) -> Iterator[Row]:
    modules = comgr_peer.emit_modules(setup.inputs)
    against = f"comgr (LLVM {comgr_peer.llvm_version()})"
    times = interleave(setup.rounds, setup.probe.sampler(modules), comgr_peer.sampler(modules))
    yield Row(f"Cold, the {len(modules)} clang modules in turn", against, times[0], times[1], 1)


def launch(setup: Setup) -> Iterator[Row]:
    figures = json.loads(subprocess.check_output([setup.build / "bin/wavejit_launch_bench"]))
    ours, bare = figures["prepared_ns"], figures["bare_ns"]
    yield Row("A prepared launch", "hipModuleLaunchKernel", ours, bare, 50, "more", "ns")


def scaling(setup: Setup) -> Iterator[Row]:
    large = corpus.ten_times_the_kernels(setup.inputs)
    # Ten small runs around one large, so that a change in load reaches both sides alike.
    few = [
        time_and_peak_mib(setup.command(module, setup.fresh_cache()))
        for module in [MANY] * 5 + [large] + [MANY] * 5
    ]
    time, peak = few.pop(5)
    few_time, few_peak = (statistics.mean(column) for column in zip(*few, strict=True))
    yield Row("640 kernels, time", "our own 64", time, few_time, 11, "times")
    yield Row("640 kernels, peak memory", "our own 64", peak, few_peak, 10, "times", "MiB")


def overheads(setup: Setup) -> Iterator[Row]:
    modules, probe = corpus.modules(), setup.probe
    plain, hinted, isolated = interleave(
        setup.rounds,
        probe.sampler(modules),
        probe.sampler(modules, hints=True),
        probe.sampler(modules, "isolated"),
    )
    yield Row("The corpus with default hints", "hints off", hinted, plain, 1.15, "times")
    yield Row("The corpus, isolated", "in process", isolated, plain, 1.1, "times")
    plain, isolated = interleave(
        8 * setup.rounds, burst(probe.sampler([SAXPY])), burst(probe.sampler([SAXPY], "isolated"))
    )
    yield Row("saxpy, isolated", "in process", isolated, plain, 1.1, "times")


def code(setup: Setup) -> Iterator[Row]:
    pairs = [
        pair
        for module in corpus.modules()
        for pair in quality.compare(setup.tool, module, setup.scratch).values()
    ]
    worst = f"the worst of {len(pairs)} kernels"
    ours, stock = max(pairs, key=lambda pair: pair[0].vgprs - pair[1].vgprs)
    yield Row(f"VGPRs, {worst}", "stock", ours.vgprs, stock.vgprs, 0, "more", "VGPRs")
    ours, stock = max(pairs, key=lambda pair: pair[0].scratch_bytes - pair[1].scratch_bytes)
    yield Row(f"Scratch, {worst}", "stock", ours.scratch_bytes, stock.scratch_bytes, 0, "more", "B")
    ours, stock = max(pairs, key=lambda pair: pair[0].code_bytes / pair[1].code_bytes)
    yield Row(f"Code size, {worst}", "stock", ours.code_bytes, stock.code_bytes, 1.01, "times", "B")


GROUPS: dict[str, Callable[[Setup], Iterator[Row]]] = {
    group.__name__: group
    for group in (many_kernels, saxpy, triton, comgr, launch, scaling, overheads, code)
}
