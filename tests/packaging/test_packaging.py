"""Builds that embed wavejit. With the main build's flags, ccache has their objects."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

CONSUMER = Path(__file__).with_name("consumer")
SHARED_SETTINGS = re.compile(
    r"^(CMAKE_(?:C|CXX)_(?:COMPILER|COMPILER_LAUNCHER|FLAGS_RELEASE)|CMAKE_\w+_LINKER_FLAGS"
    r"|CMAKE_BUILD_TYPE|WAVEJIT_WERROR|WAVEJIT_PRECOMPILED_DIR|LLVM_DIR|pybind11_DIR):\w+=(.+)",
    re.M,
)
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


def run(*command, **keywords):
    done = subprocess.run(command, capture_output=True, text=True, timeout=1500, **keywords)
    assert done.returncode == 0, (done.stdout + done.stderr)[-4000:]
    return done.stdout


@pytest.fixture(scope="module")
def settings(build_dir):
    return dict(SHARED_SETTINGS.findall((build_dir / "CMakeCache.txt").read_text()))


def build_and_run_consumer(folder, saxpy, *flags):
    run("cmake", "-S", CONSUMER, "-B", folder, *flags)
    run("cmake", "--build", folder, "--parallel", str(os.cpu_count()))
    assert run(folder / "consumer", saxpy) == "12 24 36, line 1\n"


def test_installed_package_can_be_moved_and_found(build_dir, saxpy, tmp_path):
    run("cmake", "--install", build_dir, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved here")
    build_and_run_consumer(tmp_path / "build", saxpy, f"-DCMAKE_PREFIX_PATH={prefix}")
    run(
        prefix / "bin/wavejit", "compile", saxpy, "--arch=gfx942", "--isolate", "-o", tmp_path / "k"
    )
    for header in (prefix / "include/wavejit").iterdir():
        assert not re.search(r"#include .(llvm|hip|hsa|spdlog|fmt)", header.read_text())


def test_fetch_content_works(settings, source_dir, saxpy, tmp_path):
    flags = [f"-D{name}={value}" for name, value in settings.items()]
    build_and_run_consumer(tmp_path, saxpy, f"-DWAVEJIT_SOURCE={source_dir}", *flags)


def test_library_exports_its_own_names_and_needs_no_llvm(build_dir, llvm_tool):
    library = build_dir / "lib/libwavejit.so"
    names = llvm_tool("llvm-nm", "-DCj", "--defined-only", library).splitlines()
    own = re.compile(r"((typeinfo|typeinfo name|vtable) for )?wavejit(::|_)")
    assert len(names) > 50 and not [name for name in names if not own.match(name)]
    dynamic = llvm_tool("llvm-readelf", "--dynamic", library)
    assert "soname: [libwavejit.so.0.2]" in dynamic
    needed = set(re.findall(r"Shared library: \[(?:lib)?([\w+]+)", dynamic))
    assert needed <= {"c", "m", "stdc++", "gcc_s", "ld", "z", "zstd"}


def test_debug_information_reaches_the_code_object(cli, llvm_tool, corpus, tmp_path):
    cli("compile", corpus / "triton/softmax.gfx942.ll", "--arch=gfx942", "-o", tmp_path / "k")
    assert "No errors" in llvm_tool("llvm-dwarfdump", "--verify", tmp_path / "k")
    address = re.search(r"(\w+) T softmax$", llvm_tool("llvm-nm", tmp_path / "k"), re.M)[1]
    place = llvm_tool("llvm-symbolizer", f"--obj={tmp_path / 'k'}", f"0x{address}")
    assert re.search(r"softmax\n.*kernels\.py:\d\d", place)


def test_a_wheel_builds_with_no_settings_and_holds_everything(source_dir, corpus, tmp_path):
    """As `pip install git+...` does: with GCC, and with no scripts/setup."""
    listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=source_dir)
    for name in listed.splitlines():
        if (source_dir / name).exists():
            (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source_dir / name, tmp_path / "source" / name)
    # GCC's optimiser would take half of the time, and would show nothing more.
    (tmp_path / "g++").write_text('#!/bin/sh\nexec g++ "$@" -O0\n')
    (tmp_path / "g++").chmod(0o755)
    build = [sys.executable, "-m", "pip", "wheel", "--wheel-dir", tmp_path, tmp_path / "source"]
    run(*build, env=os.environ | {"CXX": str(tmp_path / "g++")})
    (wheel,) = tmp_path.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    libraries = [f"share/wavejit/device-libs/{name}" for name in ["ocml.bc", "ockl.bc", "LICENSE"]]
    assert {f"wavejit/{name}" for name in [*libraries, "py.typed", "_core.pyi"]} <= set(names)
    assert sum("libwavejit" in name for name in names) == 1
    audit = run(sys.executable, "-m", "auditwheel", "show", wheel)
    needed = re.search(r'platform\s+tag:\s+"manylinux_2_(\d+)_', audit)
    assert needed and int(needed[1]) <= int(re.search(r"manylinux_2_(\d+)_", wheel.name)[1]), audit
    (entry_points,) = (name for name in names if name.endswith("entry_points.txt"))
    assert b"[pytest11]\nwavejit.pytest_plugin" in zipfile.ZipFile(wheel).read(entry_points)

    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    programs = tmp_path / "venv/bin"
    run(
        sys.executable, "-m", "pip", "--python", programs / "python", "install", "--no-index", wheel
    )
    bare = {"cwd": tmp_path, "env": {"PATH": "", "WAVEJIT_CACHE_DIR": str(tmp_path / "cache")}}
    run(programs / "python", "-c", IN_A_FRESH_ENVIRONMENT, corpus, **bare)
    math = corpus / "clang/math.gfx942.ll"
    assert "math_table" in run(
        programs / "wavejit", "compile", math, "--arch=gfx942", "-ok", "--report", **bare
    )


@pytest.mark.parametrize("macro", ["_GLIBCXX_USE_CXX11_ABI=0", "_GLIBCXX_DEBUG"])
def test_a_host_with_another_abi_fails_to_build(source_dir, macro):
    command = ["g++", "-std=c++20", "-E", f"-D{macro}", "-Iinclude", "include/wavejit/compiler.h"]
    done = subprocess.run(command, cwd=source_dir, capture_output=True, text=True)
    assert done.returncode != 0
    assert "default ABI" in done.stderr
