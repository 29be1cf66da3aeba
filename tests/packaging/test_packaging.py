"""Builds that embed wavejit. With the main build's flags, ccache has their objects."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from checked_run import run

CONSUMER = Path(__file__).with_name("consumer")
SHARED_SETTINGS = re.compile(
    r"^(CMAKE_(?:C|CXX)_(?:COMPILER|COMPILER_LAUNCHER|FLAGS_RELEASE)|CMAKE_\w+_LINKER_FLAGS"
    r"|CMAKE_BUILD_TYPE|WAVEJIT_WERROR|WAVEJIT_PRECOMPILED_DIR|LLVM_DIR|CMAKE_TOOLCHAIN_FILE):\w+=(.+)",
    re.M,
)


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
    assert needed <= {"c", "m", "stdc++", "gcc_s", "ld", "dl", "pthread", "z", "zstd"}


def test_debug_information_reaches_the_code_object(cli, llvm_tool, corpus, tmp_path):
    cli("compile", corpus / "triton/softmax.gfx942.ll", "--arch=gfx942", "-o", tmp_path / "k")
    assert "No errors" in llvm_tool("llvm-dwarfdump", "--verify", tmp_path / "k")
    address = re.search(r"(\w+) T softmax$", llvm_tool("llvm-nm", tmp_path / "k"), re.M)[1]
    place = llvm_tool("llvm-symbolizer", f"--obj={tmp_path / 'k'}", f"0x{address}")
    assert re.search(r"softmax\n.*kernels\.py:\d\d", place)


def test_the_library_loads_on_rhel_9_and_ubuntu_22(build_dir, llvm_tool):
    needed = llvm_tool("llvm-readelf", "--version-info", build_dir / "lib/libwavejit.so")
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", needed))) <= 34
    assert max(map(int, re.findall(r"GLIBCXX_3\.4\.(\d+)", needed))) <= 29


@pytest.mark.parametrize("macro", ["_GLIBCXX_USE_CXX11_ABI=0", "_GLIBCXX_DEBUG"])
def test_a_host_with_another_abi_fails_to_build(source_dir, macro):
    command = ["g++", "-std=c++20", "-E", f"-D{macro}", "-Iinclude", "include/wavejit/compiler.h"]
    done = subprocess.run(command, cwd=source_dir, capture_output=True, text=True)
    assert done.returncode != 0
    assert "default ABI" in done.stderr
