"""scikit-build-core, with the device libraries and a manylinux tag for this C library."""

import os
import platform
import subprocess
import sys
from pathlib import Path
from typing import Any

from packaging.tags import sys_tags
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

_PINS = dict(line.split("=", 1) for line in Path("scripts/pins").read_text().splitlines()[1:])
_LIBRARIES = Path(".deps/rocm-device-libs")


def _lacks_device_libraries() -> bool:
    """As after `pip install git+...`, where scripts/setup has not run."""
    is_fetched = (_LIBRARIES / "lib/amdgcn/bitcode/opencl.bc").exists()
    return not is_fetched and not os.environ.get("WAVEJIT_DEVICE_LIBS")


def get_requires_for_build_wheel(config_settings: dict[str, Any] | None = None) -> list[str]:
    needed: list[str] = build.get_requires_for_build_wheel(config_settings)
    return [*needed, _PINS["conda_installer"]] if _lacks_device_libraries() else needed


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    if _lacks_device_libraries():  # if this fails, CMake looks for an installed ROCm's
        installer = [sys.executable, "scripts/install_conda_package.py"]
        subprocess.run(
            [*installer, str(_LIBRARIES.resolve()), "--no-deps", _PINS["device_libraries"]]
        )
    settings = dict(config_settings or {})
    library, version = platform.libc_ver()
    if library == "glibc":
        python = next(iter(sys_tags()))
        system = f"manylinux_{version.replace('.', '_')}_{platform.machine()}"
        settings.setdefault("wheel.tags", f"{python.interpreter}-{python.abi}-{system}")
    return build.build_wheel(wheel_directory, settings, metadata_directory)
