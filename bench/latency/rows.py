"""The table's rows."""

import json
import statistics
import subprocess
from collections.abc import Callable, Iterator

from . import corpus, heavy, llvm_peers, quality, triton_peer, triton_projects
from .corpus import MANY, MANY_EDITED, SAXPY
from .row import Row, Setup
from .timing import burst, cpu_ms, interleave, run_process, time_and_peak_mib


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
    yield Row("Cold, 64 kernels, whole process", "stock", cold, stock)
    yield Row("One of 64 kernels edited, whole process", "stock", edited, stock)
    yield Row("Disk hit, 64 kernels, whole process", "stock", disk, stock)
    yield Row("Memory hit, 64 kernels", "stock", memory, stock)


def saxpy(setup: Setup) -> Iterator[Row]:
    stock, process, running = interleave(
        8 * setup.rounds,
        setup.stock(SAXPY),
        setup.process(SAXPY),
        burst(setup.probe.sampler([SAXPY])),
    )
    yield Row("Cold, saxpy, whole process", "stock", process, stock)
    yield Row("Cold, saxpy, running process", "stock", running, stock)


def triton(setup: Setup) -> Iterator[Row]:
    modules, against = corpus.modules("triton"), f"Triton {triton_peer.version()}"
    ours = setup.probe.sampler(modules, batch=True, preoptimized=True)
    times = interleave(setup.rounds, ours, triton_peer.sampler(modules))
    yield Row(f"Cold, a batch of {len(modules)} Triton kernels", against, times[0], times[1])

    singles = []
    for module in modules:
        ours = setup.probe.sampler([module], preoptimized=True)
        times = interleave(setup.rounds, ours, triton_peer.sampler([module]))
        singles.append((times[1] / times[0], module, times))
    _, module, times = sorted(singles, key=lambda single: single[0])[len(singles) // 2]
    work = f"Cold, one Triton kernel (the median: {module.path.stem})"
    yield Row(work, against, times[0], times[1])


def launch(setup: Setup) -> Iterator[Row]:
    figures = json.loads(subprocess.check_output([setup.build / "bin/wavejit_launch_bench"]))
    ours, bare = figures["prepared_ns"], figures["bare_ns"]
    yield Row("A prepared launch", "hipModuleLaunchKernel", ours, bare, "more", "ns")


def scaling(setup: Setup) -> Iterator[Row]:
    large = corpus.ten_times_the_kernels(setup.inputs)
    # Ten small runs around one large, so that a change in load reaches both sides alike.
    few = [
        time_and_peak_mib(setup.command(module, setup.fresh_cache()))
        for module in [MANY] * 5 + [large] + [MANY] * 5
    ]
    time, peak = few.pop(5)
    few_time, few_peak = (statistics.mean(column) for column in zip(*few, strict=True))
    yield Row("640 kernels, time", "our own 64", time, few_time, "times")
    yield Row("640 kernels, peak memory", "our own 64", peak, few_peak, "times", "MiB")


def overheads(setup: Setup) -> Iterator[Row]:
    modules, probe = corpus.modules(), setup.probe
    plain, hinted, in_process = interleave(
        setup.rounds,
        probe.sampler(modules),
        probe.sampler(modules, hints=True),
        probe.sampler(modules, "in-process"),
    )
    yield Row("The corpus with default hints", "hints off", hinted, plain, "times")
    yield Row("The corpus, in workers", "in process", plain, in_process, "times")
    slow = [it for it in modules if probe.sampler([it])() > 100]
    pairs = [
        (interleave(setup.rounds, probe.sampler([it], hints=True), probe.sampler([it])), it)
        for it in slow
    ]
    (hinted, plain), worst = max(pairs, key=lambda pair: pair[0][0] / pair[0][1])
    yield Row(
        f"Default hints, the worst module ({worst.name})", "hints off", hinted, plain, "times"
    )
    split, whole = interleave(
        setup.rounds,
        lambda: cpu_ms(setup.command(MANY, setup.fresh_cache())),
        lambda: cpu_ms([*setup.command(MANY, setup.fresh_cache()), "--no-split"]),
    )
    yield Row("64 kernels split, CPU time", "--no-split", split, whole, "times")
    plain, in_process = interleave(
        8 * setup.rounds, burst(probe.sampler([SAXPY])), burst(probe.sampler([SAXPY], "in-process"))
    )
    yield Row("saxpy, in workers", "in process", plain, in_process, "times")


def code(setup: Setup) -> Iterator[Row]:
    pairs = [
        pair
        for module in corpus.modules()
        for pair in quality.compare(setup.tool, module, setup.scratch).values()
    ]
    worst = f"the worst of {len(pairs)} kernels"
    ours, stock = max(pairs, key=lambda pair: pair[0].vgprs - pair[1].vgprs)
    yield Row(f"VGPRs, {worst}", "stock", ours.vgprs, stock.vgprs, "more", "VGPRs")
    ours, stock = max(pairs, key=lambda pair: pair[0].scratch_bytes - pair[1].scratch_bytes)
    yield Row(f"Scratch, {worst}", "stock", ours.scratch_bytes, stock.scratch_bytes, "more", "B")
    ours, stock = max(pairs, key=lambda pair: pair[0].code_bytes / pair[1].code_bytes)
    yield Row(f"Code size, {worst}", "stock", ours.code_bytes, stock.code_bytes, "times", "B")


GROUPS: dict[str, Callable[[Setup], Iterator[Row]]] = {
    group.__name__: group
    for group in (
        triton_projects.sweeps,
        triton_projects.one_kernel,
        triton,
        llvm_peers.warm_llvms,
        heavy.heavy,
        heavy.verdicts,
        many_kernels,
        saxpy,
        triton_projects.interpreter,
        launch,
        scaling,
        overheads,
        code,
    )
}
