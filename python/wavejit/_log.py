"""Hands the library's log to `logging`."""

import logging
import os

from . import _core

logger = logging.getLogger("wavejit")

# By the library's own levels, from trace to error.
_LEVELS = (5, logging.DEBUG, logging.INFO, logging.WARNING, logging.ERROR)

# The parent reports what was still undelivered.
os.register_at_fork(after_in_child=_core.drop_messages)


def native_level() -> int | None:
    """The level for a new compiler or device. None: `WAVEJIT_LOG` rules, on standard error."""
    if os.environ.get("WAVEJIT_LOG"):
        return None
    wanted = min(logger.getEffectiveLevel(), logging.WARNING)
    return next(index for index, level in enumerate(_LEVELS) if level >= wanted)


def emit(level: int, message: str) -> None:
    logger.log(_LEVELS[level], "%s", message)


def show(printed: str) -> None:
    """What a kernel printed."""
    print(printed, end="")
