"""Keeps a tensor's device when it is saved, or sent to another process."""

from __future__ import annotations

import multiprocessing.spawn
from collections.abc import Callable
from multiprocessing.reduction import ForkingPickler
from typing import Any

import torch
from torch.multiprocessing.reductions import reduce_storage

from ._tensors import is_gpu_storage, place_storage

_BEFORE_PYTORCHS_OWN = 5


def _restore(storage: Any, location: str) -> Any:
    is_ours = location == "cpu" or location.startswith("cuda")
    return place_storage(storage, on_gpu=location != "cpu") if is_ours else None


def _rebuild(on_gpu: bool, rebuild: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    return place_storage(rebuild(*arguments), on_gpu)


def redirect_storages() -> None:
    torch.serialization.register_package(
        _BEFORE_PYTORCHS_OWN, lambda it: "cuda:0" if is_gpu_storage(it) else None, _restore
    )
    ForkingPickler.register(
        torch.UntypedStorage, lambda it: (_rebuild, (is_gpu_storage(it), *reduce_storage(it)))
    )


class _Call:
    """Is made when it is unpickled."""

    def __init__(self, function: Callable[..., object], *arguments: object) -> None:
        self._reduced = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._reduced


_prepare = multiprocessing.spawn.get_preparation_data


def start_children_with(start: Callable[[], object]) -> None:
    """A child that `multiprocessing` spawns calls `start` before it imports the main module."""

    def prepare(name: str) -> dict[str, Any]:
        data = _prepare(name)
        find_wavejit = _Call(multiprocessing.spawn.prepare, {"sys_path": data["sys_path"]})
        return data | {"wavejit": (find_wavejit, _Call(start))}

    multiprocessing.spawn.get_preparation_data = prepare
