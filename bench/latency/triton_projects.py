"""The rows for Triton as its users run it: autotuning sweeps, and a test suite."""

import functools
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .corpus import ROOT
from .row import Row, Setup
from .timing import interleave, one_core, time_call
from .triton_peer import version

PROGRAMS = ROOT / "bench/triton_programs"


def _environment(setup: Setup, caches: Path) -> dict[str, str]:
    return os.environ | {
        "PYTHONPATH": str(setup.build / "python"),
        "TRITON_CACHE_DIR": str(caches / "triton"),
        "WAVEJIT_CACHE_DIR": str(caches / "wavejit"),
    }


def _report_worse_code(ours: dict[str, Any], theirs: dict[str, Any]) -> None:
    for config, stock in theirs.items():
        own = ours.get(config)
        if own is None:
            is_worse = stock["scratch"] == 0
        else:
            is_worse = own["scratch"] > stock["scratch"] or own["waves"] < stock["waves"]
        if is_worse:
            print(f"{config}: {own or 'dropped'}, and {stock} from Triton", file=sys.stderr)


def sweeps(setup: Setup) -> Iterator[Row]:
    figures: dict[str, dict[str, Any]] = {}

    def sweep(name: str, compiler: str) -> float:
        command = [sys.executable, str(PROGRAMS / "sweep.py"), name, compiler]
        environment = _environment(setup, setup.fresh_cache())
        result = json.loads(subprocess.check_output(command, env=environment))
        figures[compiler] = result["kernels"]
        return float(result["ms"])

    def on_one_core() -> float:
        with one_core():
            return sweep("usual", "allow")

    against, cores = f"Triton {version()}", len(os.sched_getaffinity(0))
    theirs, alone, together = interleave(
        min(setup.rounds, 3),
        lambda: sweep("usual", "triton"),
        on_one_core,
        lambda: sweep("usual", "allow"),
    )
    work = f"The usual sweep of {len(figures['triton'])} tiles"
    yield Row(f"{work}, one core", against, alone, theirs)
    yield Row(f"{work}, {cores} cores", against, together, theirs)
    _report_worse_code(figures["allow"], figures["triton"])

    theirs, ours = sweep("wide", "triton"), sweep("wide", "reject-early")
    kernels = figures["triton"]
    spilling = sum(it["scratch"] > 0 for it in kernels.values())
    work = f"A sweep of {len(kernels)} wide tiles, reject-early, {cores} cores ({spilling} spill)"
    yield Row(work, against, ours, theirs)
    _report_worse_code(figures["reject-early"], kernels)


def one_kernel(setup: Setup) -> Iterator[Row]:
    """No compiled code is cached. wavejit has seen this Triton before, and remembers its hash."""
    remembered = setup.scratch / "remembered"

    def process(name: str, compiler: str, caches: Path | None = None) -> float:
        command = [sys.executable, str(PROGRAMS / "one_kernel.py"), name, compiler]
        environment = _environment(setup, caches or setup.fresh_cache(remembered))
        return time_call(lambda: subprocess.run(command, env=environment, check=True))

    process("softmax", "wavejit", remembered)
    for code in (remembered / "triton", *remembered.glob("wavejit/wavejit-v*")):
        shutil.rmtree(code)
    for name in ("matmul", "softmax"):
        samplers = (functools.partial(process, name, it) for it in ("wavejit", "triton"))
        ours, theirs = interleave(2 * setup.rounds, *samplers)
        yield Row(f"One cold {name}, whole process", f"Triton {version()}", ours, theirs)


def interpreter(setup: Setup) -> Iterator[Row]:
    def suite(caches: Path, *flags: str, **variables: str) -> float:
        command = [str(ROOT / "scripts/pytorch-python"), "-m", "pytest", "-p", "no:cacheprovider"]
        command += [str(PROGRAMS / "small_tests.py"), *flags]
        environment = _environment(setup, caches) | variables
        return time_call(
            lambda: subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
        )

    flags = "-p", "wavejit.pytest_plugin", "--wavejit-arch=gfx942"
    interpreted, cold, warm = interleave(
        min(setup.rounds, 3),
        lambda: suite(setup.fresh_cache(), TRITON_INTERPRET="1"),
        lambda: suite(setup.fresh_cache(), *flags),
        lambda: suite(setup.scratch / "cache", *flags),
    )
    yield Row(
        "36 small tests on the CPU device, cold", "TRITON_INTERPRET", cold, interpreted, "times"
    )
    yield Row(
        "36 small tests on the CPU device, warm", "TRITON_INTERPRET", warm, interpreted, "times"
    )
