"""Ways to take a sample, and to take samples of several things in turn."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .corpus import Module

Sampler = Callable[[], float]


@dataclass(frozen=True)
class Usage:
    milliseconds: float
    peak_bytes: int


def run_process(command: Sequence[str | Path]) -> Usage:
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    words = [str(word) for word in command]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(words[0], words, os.environ, file_actions=quiet), 0)
    elapsed = time.perf_counter() - start
    if status != 0:
        raise RuntimeError(f"this failed: {' '.join(words)}")
    return Usage(1000 * elapsed, 1024 * usage.ru_maxrss)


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


class Probe:
    """A process that embeds wavejit and stays up between samples."""

    def __init__(self, program: Path) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen([program], stdin=pipe, stdout=pipe, text=True)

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
            assert self._process.stdin and self._process.stdout
            print(*words, sep="\t", file=self._process.stdin, flush=True)
            return float(self._process.stdout.readline())

        sample()
        return sample

    def close(self) -> None:
        self._process.communicate()
