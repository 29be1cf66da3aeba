"""Makes `torch.cuda` answer for a GPU that is not there. No work is ever pending on it."""

from __future__ import annotations

import contextlib
import functools
import struct
import time
from collections import defaultdict
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NoReturn

import torch

from ... import _torch
from ..._errors import DeviceError
from ._dynamo import redirect_compile
from ._gpu import Gpu
from ._operators import redirect_operators
from ._tensors import means_gpu, redirect_tensors
from ._transfers import redirect_storages


def _giving(value: object) -> Callable[..., Any]:
    return lambda *_, **__: value


def _in_place_of(original: Any, answer: Any) -> Any:
    """PyTorch's compiler wants each name to have an object of its own."""
    if isinstance(answer, type):
        return type(original.__name__, (answer,), {}) if answer is _Scope else answer
    return functools.wraps(original)(lambda *arguments, **keywords: answer(*arguments, **keywords))  # noqa: PLW0108


class _Event:
    def __init__(self, *_: object, **__: object) -> None:
        self.record()

    def record(self, stream: object = None) -> None:
        self._time = time.perf_counter()

    def elapsed_time(self, end: _Event) -> float:
        return 1000 * (end._time - self._time)

    wait = synchronize = _giving(None)
    query = _giving(True)


class _Scope(contextlib.nullcontext[Any]):
    def __init__(self, *_: object, **__: object) -> None:
        super().__init__(self)


class _Stream(_Scope):
    cuda_stream = stream_id = device_index = priority = 0
    device = torch.device("cuda", 0)

    def record_event(self, event: _Event | None = None) -> _Event:
        event = event or _Event()
        event.record()
        return event

    wait_event = wait_stream = synchronize = _giving(None)
    is_capturing = _giving(False)
    query = _giving(True)


class _Graph:
    def __init__(self, *_: object, **__: object) -> None:
        _refuse("graph capture (torch.cuda.graph)")


def _refuse(what: str) -> NoReturn:
    raise DeviceError(f"wavejit's CPU device does not support {what}")


class _AnyGenerator(type(torch.Generator)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, torch._C.Generator)


class _Generator(torch.Generator, metaclass=_AnyGenerator):  # type: ignore[misc]
    def __new__(cls, device: Any = "cpu") -> Any:
        return torch._C.Generator("cpu" if means_gpu(device) else device)


class _Philox:
    """The GPU's default generator, from which libraries take the seed for their own kernels."""

    device = torch.device("cuda", 0)

    def __init__(self) -> None:
        self.manual_seed(torch.initial_seed())

    def manual_seed(self, seed: int) -> _Philox:
        self._seed, self._offset = seed % 2**64, 0
        return self

    def initial_seed(self) -> int:
        return self._seed

    def get_offset(self) -> int:
        return self._offset

    def set_offset(self, offset: int) -> None:
        self._offset = offset

    def get_state(self) -> Any:
        state = list(struct.pack("QQ", self._seed, self._offset))
        return torch.tensor(state, dtype=torch.uint8, device="cpu")

    def set_state(self, state: Any) -> None:
        self._seed, self._offset = struct.unpack("QQ", bytes(state.tolist()))


def _redirect_autocast() -> None:
    def on_cpu(function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda kind="cuda": function("cpu" if kind == "cuda" else kind)

    start = torch.autocast.__init__

    def start_on_cpu(
        self: Any, device_type: str, dtype: Any = None, *more: Any, **rest: Any
    ) -> None:
        if device_type == "cuda":
            device_type, dtype = "cpu", dtype or torch.float16
        start(self, device_type, dtype, *more, **rest)

    torch.autocast.__init__ = start_on_cpu
    torch.is_autocast_enabled = on_cpu(torch.is_autocast_enabled)
    torch.get_autocast_dtype = on_cpu(torch.get_autocast_dtype)


def pretend_to_have(gpu: Callable[[], Gpu]) -> None:
    def properties(device: object = None) -> SimpleNamespace:
        return SimpleNamespace(**gpu().for_torch())

    philox = _Philox()
    torch.cuda.default_generators = defaultdict(lambda: philox, {0: philox})

    def seed(value: int) -> None:
        torch.default_generator.manual_seed(int(value))
        philox.manual_seed(int(value))

    stream = _Stream()
    answers: dict[str, Any] = {
        "is_available is_bf16_supported": _giving(True),
        "is_current_stream_capturing is_tf32_supported": _giving(False),
        "device_count": _giving(1),
        "current_device current_device_index _exchange_device _maybe_exchange_device": lambda *_: (
            gpu().ordinal
        ),
        "current_accelerator": _giving(torch.device("cuda")),
        "init synchronize set_device set_device_index set_stream empty_cache ipc_collect "
        "reset_peak_memory_stats reset_max_memory_allocated": _giving(None),
        "memory_allocated max_memory_allocated memory_reserved max_memory_reserved": _giving(0),
        "mem_get_info": lambda device=None: (properties().total_memory,) * 2,
        "get_device_properties": properties,
        "get_device_name": lambda device=None: properties().name,
        "get_device_capability": lambda device=None: (properties().major, properties().minor),
        "get_arch_list": lambda: [gpu().arch],
        "manual_seed manual_seed_all": seed,
        "initial_seed": torch.initial_seed,
        "get_rng_state": lambda device=None: torch.get_rng_state(),
        "set_rng_state": lambda state, device=None: torch.set_rng_state(state),
        "current_stream default_stream": _giving(stream),
        "device device_of device_index stream": _Scope,
        "Stream ExternalStream": _Stream,
        "Event": _Event,
        "CUDAGraph graph": _Graph,
    }
    for module in (torch.cuda, getattr(torch, "accelerator", None)):
        for names, answer in answers.items():
            for name in names.split():
                if hasattr(module, name):
                    setattr(module, name, _in_place_of(getattr(module, name), answer))
    for name in ("range_push", "range_pop", "mark"):
        setattr(torch.cuda.nvtx, name, _giving(None))
    # Libraries choose their AMD paths by these.
    torch.version.hip, torch.version.cuda = "6.4.0", None
    torch.Generator = _Generator
    _redirect_autocast()
    redirect_tensors()
    redirect_operators()
    redirect_storages()
    redirect_compile()
    _torch.gpu_is_pretended = True
