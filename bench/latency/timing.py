"""Ways to take a sample, and to take samples of several things in turn."""

import contextlib
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from .corpus import Module

Sampler = Callable[[], float]


def run_process(command: Sequence[str | Path]) -> float:
    """Returns the milliseconds that it took."""
    quiet = subprocess.DEVNULL
    return time_call(lambda: subprocess.run(command, stdout=quiet, stderr=quiet, check=True))


def time_and_peak_mib(command: Sequence[str | Path]) -> tuple[float, float]:
    """GNU time reads the peak, since a child of this process would inherit ours as its own."""
    done = subprocess.run(
        ["time", "--format=%e %M", *command], capture_output=True, text=True, check=True
    )
    seconds, kibibytes = done.stderr.split()[-2:]
    return 1000 * float(seconds), int(kibibytes) / 1024


def usage(command: Sequence[str | Path]) -> tuple[float, float, str]:
    """Milliseconds of CPU time, peak MiB, and what a command printed if it failed."""
    done = subprocess.run(["time", "--format=%U %S %M", *command], capture_output=True, text=True)
    user, system, kibibytes = map(float, done.stderr.split()[-3:])
    return 1000 * (user + system), kibibytes / 1024, done.stderr if done.returncode else ""


def cpu_ms(command: Sequence[str | Path]) -> float:
    milliseconds, _, failure = usage(command)
    assert not failure, failure
    return milliseconds


def time_call(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def burst(sampler: Sampler, length: int = 5) -> Sampler:
    """For short work in a running process, whose processor caches the last sample has emptied."""
    return lambda: statistics.median(sampler() for _ in range(length))


def interleave(rounds: int, *samplers: Sampler) -> list[float]:
    """Each sampler's median. They take turns, so that a change in load reaches all alike."""
    table = [[sampler() for sampler in samplers] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*table, strict=True)]


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    """Holds for the processes that are started within it."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


class Probe:
    """A process that embeds a compiler and stays up between samples."""

    def __init__(self, *command: str | Path) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)

    def sampler(
        self,
        modules: Iterable[Module],
        compiler: str = "plain",
        *,
        batch: bool = False,
        hints: bool = False,
        preoptimized: bool = False,
    ) -> Sampler:
        """Runs the work once, to warm the process, and returns a way to time it."""
        words = [compiler, "batch" if batch else "serial", "hints" if hints else "no-hints"]
        words.append("preoptimized" if preoptimized else "passes")
        words += [word for module in modules for word in (module.arch, str(module.path))]

        def sample() -> float:
            print(*words, sep="\t", file=self._process.stdin, flush=True)
            return float(self.answer())

        sample()
        return sample

    def answer(self) -> str:
        assert self._process.stdout
        return str(self._process.stdout.readline()).strip()

    def close(self) -> None:
        self._process.communicate()
