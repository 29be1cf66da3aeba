"""The releases of Triton that wavejit knows."""

import warnings
from typing import Any

from .._errors import OptionError

_OLDEST, _NEWEST = "3.6", "3.9"


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")[:2]))


def import_triton() -> Any:
    """The installed Triton. One that is newer than we know gets a try, with a warning."""
    try:
        import triton
    except ImportError as error:
        raise OptionError(f"wavejit.triton needs the triton package: {error}") from error
    known = f"Triton {_OLDEST} to {_NEWEST}, but {triton.__version__} is installed"
    if _numbers(triton.__version__) < _numbers(_OLDEST):
        raise OptionError(f"wavejit supports {known}")
    if _numbers(triton.__version__) > _numbers(_NEWEST):
        warnings.warn(f"wavejit was tested with {known}", RuntimeWarning, stacklevel=1)
    return triton


def is_before(release: str) -> bool:
    return _numbers(import_triton().__version__) < _numbers(release)
