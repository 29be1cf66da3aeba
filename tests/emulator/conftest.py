import functools
from pathlib import Path

import pytest

import wavejit

KERNELS = Path(__file__).parent / "kernels"


@pytest.fixture(scope="session", params=["cpu", "gcn"])
def device(request):
    """A module that is about one device overrides this."""
    return request.param


@pytest.fixture(scope="module")
def load(device):
    """Loads IR on each emulated device in turn."""

    def load_ir(ir, arch="gfx942", check=None, optimized=False, verify=False, **options):
        opened = wavejit.Device(
            device, check=check, verify=verify, run_optimized=optimized and device == "cpu"
        )
        return wavejit.Jit(opened).load(ir, arch=arch, spills="allow", **options)

    return load_ir


@pytest.fixture(scope="module")
def hip(llvm_tool, corpus, load):
    """Loads a file of `kernels/`, as clang's frontend writes it."""

    @functools.cache
    def emit(name, arch, flags):
        return llvm_tool(
            *("clang", "-x", "hip", "-std=c++20", "--cuda-device-only", "-nogpuinc", "-nogpulib"),
            *(f"--offload-arch={arch}", "-mcode-object-version=5", "-fuse-cuid=none", "-O3"),
            *("-Xclang", "-disable-llvm-passes", "-gline-tables-only", "-emit-llvm", "-S"),
            *(*flags, "-I", corpus / "clang", KERNELS / name, "-o", "-"),
        )

    @functools.cache
    def load_hip(name, arch="gfx942", *flags, check=None, optimized=False):
        level = 3 if optimized else 1
        return load(emit(name, arch, flags), arch, check, optimized, opt_level=level)

    return load_hip
