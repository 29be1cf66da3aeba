"""`compile` takes one input in its own process, and is as safe as with workers."""

import json
import os
import subprocess
from pathlib import Path

import pytest

KERNEL = 'define amdgpu_kernel void @k() "target-cpu"="gfx90a" {{\n{}\nret void\n}}'
CRASH = KERNEL.format("%t = call token @llvm.call.preallocated.setup(i32 0)")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch, wavejit_binary):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("PATH", f"{wavejit_binary.parent}:{os.environ['PATH']}")


def test_the_gpu_is_the_one_that_the_ir_names(cli):
    Path("k.ll").write_text(KERNEL.format(""))
    assert json.loads(cli("compile", "k.ll", "-o", "out", "--json").stdout)["arch"] == "gfx90a"
    Path("k.ll").write_text("define amdgpu_kernel void @k() { ret void }")
    assert "k.ll: the IR names no GPU" in cli("compile", "k.ll", "-o", "out", status=1).stderr


@pytest.mark.parametrize("source", ["k.ll", "-"])
def test_a_crash_gives_a_reproducer_that_repeats_it(cli, source):
    Path("k.ll").write_text(CRASH)
    options = ["--kernel-option", "k:waves-per-eu=2,4", "--kernel-option", "block=8,8"]
    said = cli("compile", source, "-o", "out", *options, status=1, input=CRASH.encode()).stderr
    (folder,) = Path().glob("wavejit-reproducer-*")
    assert "kernel 'k'" in said and folder.name in said
    again = subprocess.run([folder / "reproduce.sh"], capture_output=True, text=True)
    assert again.returncode == 1 and folder.name in again.stderr


def test_no_isolate_is_obeyed(cli):
    Path("k.ll").write_text(CRASH)
    assert "crashed" in cli("compile", "k.ll", "-o", "out", "--no-isolate", status=1).stderr
    assert os.listdir() == ["k.ll"]
