"""Stands in for one of Triton's functions, where Triton has no hook."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from typing import Any


class Patch:
    """`replacement` gets Triton's own function first. A Triton that lacks it is left alone."""

    def __init__(self, path: str, replacement: Callable[..., Any]) -> None:
        """`path` is `module:name`, or `module:Class.name`."""
        self._module, _, self._name = path.partition(":")
        self._replacement = replacement
        self._undo: Callable[[], None] | None = None

    def turn(self, on: bool) -> None:
        if on and self._undo is None:
            self._apply()
        elif not on and self._undo is not None:
            self._undo()
            self._undo = None

    def _apply(self) -> None:
        *owners, name = self._name.split(".")
        try:
            owner = functools.reduce(getattr, owners, importlib.import_module(self._module))
            original = getattr(owner, name)
        except (ImportError, AttributeError):
            return

        @functools.wraps(original)
        def replacement(*arguments: Any, **keywords: Any) -> Any:
            return self._replacement(original, *arguments, **keywords)

        setattr(owner, name, replacement)
        self._undo = functools.partial(setattr, owner, name, original)
