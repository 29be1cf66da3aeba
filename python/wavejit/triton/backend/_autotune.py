"""Takes over how Triton's autotuner goes through its configurations."""

from __future__ import annotations

import concurrent.futures
import math
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from ..._compiler import Compiler
from ..._device import Device
from ..._errors import SpillError
from .._release import import_triton

Timings: TypeAlias = list[float]
DROPPED: Timings = [math.inf] * 3


@dataclass
class Sweep:
    """One call of an autotuner that has configurations to choose from."""

    tuner: Any
    configs: list[Any]
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]

    def compile_side_by_side(self, threads: int) -> dict[Any, SpillError]:
        """Fills Triton's cache, and returns what spills. Other errors come again, in their turn."""
        from triton.runtime import _async_compile

        if _async_compile.active_mode.get() is not None:
            return {}
        executor = concurrent.futures.ThreadPoolExecutor(threads, "wavejit-triton")
        futures = {}
        try:
            with _async_compile.AsyncCompileMode(executor, ignore_errors=True):
                for config in sorted(self.configs, key=_work_of_a_wave, reverse=True):
                    kernel = self._start(config)
                    if isinstance(kernel, _async_compile.FutureKernel) and kernel.future:
                        futures[config] = kernel.future
        finally:
            executor.shutdown(wait=False, cancel_futures=True)
        errors = {config: future.exception() for config, future in futures.items()}
        return {config: it for config, it in errors.items() if isinstance(it, SpillError)}

    def bench(self, config: Any) -> Timings:
        """Triton's own measurement, with its hooks."""
        try:
            timings: Timings = _tritons["_bench"](
                self.tuner, *self.arguments, config=config, **self.keywords
            )
        except SpillError:
            return DROPPED
        return timings

    def _start(self, config: Any) -> Any:
        keywords = self.keywords | config.all_kwargs()
        if "warmup" not in keywords:
            return self.tuner.fn.warmup(*self.arguments, **keywords)
        if config.pre_hook:  # which may set the block of a tensor descriptor
            config.pre_hook(self.tuner.nargs | keywords)
        return self.tuner.fn.run(*self.arguments, **keywords | {"warmup": True})


def _work_of_a_wave(config: Any) -> float:
    """A guess at the time to compile, so that the longest starts first."""
    sizes = (size for size in config.kwargs.values() if isinstance(size, int) and size >= 16)
    return float(math.prod(sizes) / (config.num_warps or 1))


@dataclass(frozen=True)
class _Settings:
    threads: int = 0
    choose: Callable[[Sweep], dict[Any, Timings]] | None = None  # in place of measuring


class _Current(threading.local):
    tuner: Any = None
    configs: list[Any]
    timings: dict[Any, Timings] | None


_settings = _Settings()
_current = _Current()
_tritons: dict[str, Any] = {}


def _prune_configs(self: Any, keywords: dict[str, Any]) -> Any:
    configs = _tritons["prune_configs"](self, keywords)
    _current.tuner, _current.configs, _current.timings = self, list(configs), None
    return configs


def _measure(sweep: Sweep) -> dict[Any, Timings]:
    spilling = sweep.compile_side_by_side(_settings.threads)
    return {it: DROPPED if it in spilling else sweep.bench(it) for it in sweep.configs}


def _bench(self: Any, *arguments: Any, config: Any, **keywords: Any) -> Timings:
    """Triton asks for one configuration after another. The first question answers them all."""
    if _current.tuner is not self or config not in _current.configs:
        alone = Sweep(self, [config], arguments, keywords)  # a subclass prunes in its own way
        return (_settings.choose or _measure)(alone).get(config, DROPPED)
    if (timings := _current.timings) is None:
        configs = _current.configs
        timings = (_settings.choose or _measure)(Sweep(self, configs, arguments, keywords))
        # A hook may have run another autotuner meanwhile.
        _current.tuner, _current.configs, _current.timings = self, configs, timings
    return timings.get(config, DROPPED)


def _warmup(self: Any, *arguments: Any, **keywords: Any) -> list[Any]:
    self.nargs = dict(zip(self.arg_names, arguments, strict=False))
    configs = list(self.prune_configs(keywords))
    sweep = Sweep(self, configs, arguments, keywords)
    spilling = sweep.compile_side_by_side(_settings.threads or usable_threads())
    self.nargs = None
    if all(config in spilling for config in configs) and spilling:
        raise spilling[configs[0]]
    kept = (config for config in configs if config not in spilling)
    return [self.fn.warmup(*arguments, **keywords, **config.all_kwargs()) for config in kept]


def _check_disk_cache(self: Any, key: Any, configs: Any, benchmark: Callable[[], None]) -> Any:
    if _settings.choose is None:
        return _tritons["check_disk_cache"](self, key, configs, benchmark)
    benchmark()  # a choice that was not measured is not worth keeping
    return False


def usable_threads(compiler: Compiler | None = None) -> int:
    jobs: Any = dict(compiler._options).get("jobs") if compiler else None
    return int(jobs or os.environ.get("WAVEJIT_JOBS") or Device("cpu").compute_units)


def configure(**changes: Any) -> None:
    """Triton has no hook for this, so its methods are replaced for as long as a setting is on."""
    global _settings  # noqa: PLW0603
    _settings = replace(_settings, **changes)
    autotuner = import_triton().runtime.Autotuner
    ours = {
        "prune_configs": _prune_configs,
        "_bench": _bench,
        "warmup": _warmup,
        "check_disk_cache": _check_disk_cache,
    }
    for name, method in ours.items():
        original = _tritons.setdefault(name, getattr(autotuner, name))
        setattr(autotuner, name, original if _settings == _Settings() else method)
