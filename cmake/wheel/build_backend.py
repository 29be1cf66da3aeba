"""scikit-build-core, with the portable toolchain. Naming a compiler in CXX opts out of that."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import (
    build_editable,
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
]

_PORTABLE = {
    "cmake.toolchain-file": "cmake/Portable.cmake",
    "wheel.tags": "cp310-abi3-manylinux_2_28_x86_64",
}


def _is_portable() -> bool:
    return "CXX" not in os.environ


def get_requires_for_build_wheel(config_settings: dict[str, Any] | None = None) -> list[str]:
    if _is_portable():
        return ["py-rattler>=0.25,<=0.30"]  # for scripts/toolchain, which brings CMake and Ninja
    return list(build.get_requires_for_build_wheel(config_settings))


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    settings = config_settings or {}
    if _is_portable():
        environment = os.environ | {"WAVEJIT_SETUP_PYTHON": sys.executable}
        subprocess.run(["bash", "scripts/toolchain"], env=environment, check=True)
        os.environ["PATH"] = f"{Path('.deps/tools/bin').resolve()}:{os.environ['PATH']}"
        settings = _PORTABLE | settings
    return build.build_wheel(wheel_directory, settings, metadata_directory)
