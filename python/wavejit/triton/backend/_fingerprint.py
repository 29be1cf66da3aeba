"""Remembers `triton_key`, the hash of Triton's 500 MB that each process would compute again."""

from __future__ import annotations

import contextlib
import hashlib
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from .._patch import Patch
from .._release import import_triton

# A file that changed this lately may change again within the same tick of the file system's clock.
_SETTLED_NS = 2 * 10**9
_NOT_HASHED = {"__pycache__", "include"}


def _files(folder: str) -> Iterator[tuple[str, os.stat_result]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir():
                yield entry.path, entry.stat()
            elif entry.name not in _NOT_HASHED:
                yield from _files(entry.path)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()


def _identity(package: str) -> tuple[str, int]:
    """A name that changes with any file of the package, and the time of the latest change."""
    files = sorted(
        (path, it.st_ino, it.st_size, it.st_mtime_ns, it.st_ctime_ns)
        for path, it in _files(package)
    )
    return _digest(files), max(it[-1] for it in files)


def _store(path: Path, text: str) -> None:
    path.parent.mkdir(0o700, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
        file.write(text)
    os.replace(file.name, path)


def recall(compute: Callable[[], str], package: str, cache: Path) -> str:
    """What `compute` gives, which must depend on the files of `package` alone."""
    try:
        name, changed = _identity(package)
    except OSError:
        return compute()
    path = cache / f"triton-keys-{os.getuid()}" / _digest(package)
    with contextlib.suppress(OSError, ValueError):
        stored_name, key, _ = path.read_text().split("\n")
        if stored_name == name and path.stat().st_uid == os.getuid():
            return key
    is_settled = time.time_ns() - changed > _SETTLED_NS
    key = compute()
    with contextlib.suppress(OSError):
        if is_settled and _identity(package)[0] == name:
            _store(path, f"{name}\n{key}\n")
    return key


class Fingerprint:
    def __init__(self) -> None:
        self.cache: Path | None = None
        self._key: str | None = None
        self.patches = [
            Patch(f"triton.runtime.{user}:triton_key", self._triton_key)
            for user in ("cache", "autotuner")
        ]

    def _triton_key(self, compute: Callable[[], str]) -> str:
        if self._key is None:
            package = os.path.dirname(import_triton().__file__)
            self._key = recall(compute, package, self.cache) if self.cache else compute()
        return self._key
