"""What the gcn device counted."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from . import _core
from ._errors import IoError
from ._options import PathLike


class Profile:
    """Counts for each source line, from `Device.take_profile`. `print(profile)` is a table."""

    def __init__(self, native: _core.Profile) -> None:
        """For wavejit's own use."""
        self._native = native

    @property
    def totals(self) -> Mapping[str, int]:
        """Each counter's sum, by name."""
        return dict(self._fields["totals"])

    @property
    def lines(self) -> list[Mapping[str, Any]]:
        """Each has `kernel`, `file`, `line` and the counters."""
        return list(self._fields["lines"])

    def to_json(self) -> str:
        """One line of JSON, with `totals` and `lines`."""
        return self._native.to_json()

    def to_html(self) -> str:
        """One page of annotated source."""
        return self._native.to_html()

    def save(self, path: PathLike) -> None:
        """Writes a page to a `.html` file, a table to a `.txt` file, and JSON to any other."""
        file = Path(path)
        try:
            file.write_text(self._native.for_file(file.suffix), "utf-8", "backslashreplace")
        except OSError as error:
            raise IoError(f"cannot write {str(file)!r}: {error.strerror}") from None

    @cached_property
    def _fields(self) -> Any:
        return json.loads(self.to_json())

    def __str__(self) -> str:
        return self._native.to_table().rstrip("\n")
