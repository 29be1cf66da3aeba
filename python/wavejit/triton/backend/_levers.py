"""Turns our patches of Triton on, for as long as `enable` or `use_cpu` wants them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._patch import Patch
from . import _lowering, _verifier
from ._fingerprint import Fingerprint
from ._listing import LazyAsm, deferred

if TYPE_CHECKING:
    from ._generator import Generator

_users: dict[str, Generator] = {}


def _load_kernel(load: Any, kernel: Any, *arguments: Any, **keywords: Any) -> None:
    load(kernel, *arguments, **keywords)
    for generator in _users.values():
        if kernel.asm.get("amdgcn") == deferred(generator.key):
            lister = generator.lister(kernel.asm["llir"], kernel.metadata)
            kernel.asm = LazyAsm(kernel.asm, lister)
            return


_fingerprint = Fingerprint()
_PATCHES = [
    *_fingerprint.patches,
    _verifier.PATCH,
    *_lowering.PATCHES,
    Patch("triton.compiler.compiler:CompiledKernel.__init__", _load_kernel),
]


def use(user: str, generator: Generator | None) -> None:
    _users.pop(user, None)
    if generator is not None:
        _users[user] = generator
        _fingerprint.cache = generator.cache_folder()
    for patch in _PATCHES if _users else reversed(_PATCHES):  # two may share a function
        patch.turn(bool(_users))
