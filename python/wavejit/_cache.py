"""Manages a disk cache."""

from dataclasses import dataclass
from pathlib import Path

from . import _core
from ._options import PathLike


@dataclass(frozen=True)
class CacheUsage:
    """An amount of cached code."""

    entries: int
    bytes: int


class CacheFolder:
    """A disk cache, also while compilers use it. It touches no file but the cache's own."""

    def __init__(
        self, cache_dir: PathLike | None = None, cache_max_size: int | None = None
    ) -> None:
        """The arguments and their defaults are those of `Compiler`."""
        self._native = _core.CacheFolder({"cache_dir": cache_dir, "cache_max_size": cache_max_size})

    @property
    def path(self) -> Path:
        """The folder."""
        return Path(self._native.path())

    @property
    def max_size(self) -> int:
        """The bound, in bytes."""
        return self._native.max_size()

    def stats(self) -> CacheUsage:
        """What it holds."""
        return CacheUsage(*self._native.stats())

    def prune(self) -> CacheUsage:
        """Removes the least recently used entries until the rest fit. Returns what it removed."""
        return CacheUsage(*self._native.prune())

    def clear(self) -> CacheUsage:
        """Removes every entry. Returns what it removed."""
        return CacheUsage(*self._native.clear())

    def export_to(self, archive: PathLike) -> CacheUsage:
        """Writes every entry to one file. Returns what it wrote."""
        return CacheUsage(*self._native.export_to(archive))

    def import_from(self, archive: PathLike) -> CacheUsage:
        """Adds an archive's entries. They will run as code: take them only from those you trust."""
        return CacheUsage(*self._native.import_from(archive))
