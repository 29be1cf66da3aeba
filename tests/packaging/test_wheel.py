"""The wheel, built as `pip install git+...` builds it: from bare sources, with no scripts/setup."""

import os
import re
import shutil
import sys
import zipfile

import pytest
from checked_run import run

IN_A_FRESH_ENVIRONMENT = """
import array, math, pathlib, sys, wavejit
corpus = pathlib.Path(sys.argv[1])
assert pathlib.Path(wavejit.__file__).is_relative_to(sys.prefix)
jit = wavejit.Jit(device="cpu", isolate=True)
x, singles, doubles = array.array("f", [0.5]), array.array("f", [0] * 5), array.array("d", [0] * 2)
kernel = jit.load(corpus / "clang/math.gfx942.ll").kernel("math_table")
kernel.launch(singles, doubles, x, 1, grid=1, block=64)
assert math.isclose(singles[0], math.sin(0.5), rel_tol=1e-6), singles
"""


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    yield folder
    shutil.rmtree(folder)  # the toolchain has gigabytes


@pytest.fixture(scope="module")
def wheel(source_dir, work):
    listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=source_dir)
    for name in listed.splitlines():
        if (source_dir / name).exists():
            (work / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source_dir / name, work / "source" / name)
    # The optimiser would take half of the time, and would show nothing more.
    quick = "--config-settings=cmake.define.CMAKE_CXX_FLAGS_RELEASE=-O0 -DNDEBUG"
    environment = {name: value for name, value in os.environ.items() if name != "CXX"}
    run(sys.executable, "-m", "pip", "wheel", quick, "-w", work, work / "source", env=environment)
    (built,) = work.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def programs(wheel, work):
    run(sys.executable, "-m", "venv", "--without-pip", work / "venv")
    python = work / "venv/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-index", wheel)
    return python.parent


def test_it_holds_everything(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    shared = [f"device-libs/{name}" for name in ["ocml.bc", "ockl.bc", "LICENSE"]]
    shared += [f"licenses/{name}" for name in ["wavejit", "llvm-22-dev", "libhiredis-dev"]]
    own = ["py.typed", "_core.pyi", "_core.abi3.so", *(f"share/wavejit/{it}" for it in shared)]
    assert {f"wavejit/{name}" for name in own} <= set(names)
    assert sum("libwavejit" in name for name in names) == 1
    (entry_points,) = (name for name in names if name.endswith("entry_points.txt"))
    assert b"[pytest11]\nwavejit.pytest_plugin" in zipfile.ZipFile(wheel).read(entry_points)


def test_auditwheel_agrees_with_its_tag(wheel):
    assert wheel.name.endswith("-cp310-abi3-manylinux_2_28_x86_64.whl")
    audit = run(sys.executable, "-m", "auditwheel", "show", wheel)
    needed = re.search(r'platform\s+tag:\s+"manylinux_2_(\d+)_', audit)
    assert needed and int(needed[1]) <= 28, audit


def test_it_works_in_a_fresh_environment(programs, corpus, tmp_path):
    bare = {"cwd": tmp_path, "env": {"PATH": "", "WAVEJIT_CACHE_DIR": str(tmp_path / "cache")}}
    run(programs / "python", "-c", IN_A_FRESH_ENVIRONMENT, corpus, **bare)
    assert "gfx942" in run(programs / "wavejit", "targets", **bare)


def test_its_command_runs_on_glibc_2_28_and_the_oldest_cpp_runtime(programs, work, corpus):
    deps = work / "source/.deps"
    system = deps / "tools/x86_64-conda-linux-gnu/sysroot/lib64"
    libraries = f"{system}:{deps}/oldest-runtime/lib"
    loader = [system / "ld-linux-x86-64.so.2", "--inhibit-cache", "--library-path", libraries]
    (command,) = programs.parent.glob("lib/*/site-packages/wavejit/bin/wavejit")
    words = ["compile", corpus / "clang/math.gfx942.ll", "-o", work / "k", "--report"]
    assert "math_table" in run(*loader, command, *words, env=os.environ | {"LD_BIND_NOW": "1"})
