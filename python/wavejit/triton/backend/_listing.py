"""Makes `asm["amdgcn"]` when it is first read. Few read it, and the object needs no listing."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from .._release import import_triton

_NOTE = (
    '; wavejit makes this listing when a kernel\'s asm["amdgcn"] is read.\n'
    "; TRITON_KERNEL_DUMP=1 writes it to a file.\n"
    '.error "this is no listing"\n'
)


def deferred(key: str) -> str:
    """What Triton's cache holds in its place. `key` says whose settings will make it."""
    return f"{_NOTE}; {key}\n"


def is_read_at_once() -> bool:
    """Whether something will print the listing, replace it, or read it from the cache's files."""
    knobs = import_triton().knobs
    steps = knobs.compilation
    return bool(knobs.amd.dump_amdgcn or steps.dump_ir or steps.override or steps.listener)


class LazyAsm(dict[str, Any]):
    """A kernel's `asm`. Whatever can show the listing makes it first."""

    def __init__(self, asm: dict[str, Any], make_listing: Callable[[], str]) -> None:
        super().__init__(asm)
        self._make_listing = make_listing

    def _whole(self) -> Any:
        if super().get("amdgcn", "").startswith(_NOTE):
            self["amdgcn"] = self._make_listing()
        return super()

    def __getitem__(self, key: str) -> Any:
        if key == "amdgcn":
            self._whole()
        return super().__getitem__(key)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def __iter__(self) -> Iterator[str]:
        """With this, `dict(asm)` and `{**asm}` ask for each item."""
        return super().__iter__()

    def items(self) -> Any:
        return self._whole().items()

    def values(self) -> Any:
        return self._whole().values()

    def pop(self, *arguments: Any) -> Any:
        return self._whole().pop(*arguments)

    def __repr__(self) -> str:
        return str(self._whole().__repr__())

    def __reduce__(self) -> tuple[Any, ...]:
        return LazyAsm, (dict(super().items()), self._make_listing)
