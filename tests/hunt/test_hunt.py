"""A few seconds of the hunt."""

import subprocess

import pytest


@pytest.fixture
def hunt(source_dir, tmp_path):
    def run(*words):
        command = [source_dir / "scripts/hunt", "--jobs", "1", "--out", tmp_path, *map(str, words)]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=600)

    return run


def test_random_kernels_give_the_results_of_their_ir(hunt):
    done = hunt("--kernels", 300, "--no-reduce")
    assert (done.returncode, done.stdout) == (0, "300 kernels from number 0: 0 failed\n")


def test_the_hunt_finds_and_saves_a_fault_of_stock_llvm(hunt, tmp_path):
    done = hunt("--kernels", 60, "--stock", "--no-reduce")
    assert done.returncode == 1 and "work-items differ" in done.stdout
    assert "define amdgpu_kernel" in next(tmp_path.glob("*.ll")).read_text()
