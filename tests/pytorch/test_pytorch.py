"""Runs the suites in `suites/` with the real PyTorch, which has a Python of its own."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

SUITES = Path(__file__).with_name("suites")
PYTEST = ["-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "wavejit.pytest_plugin"]


@pytest.fixture
def python(source_dir):
    def run(*words, status=0, **variables):
        done = subprocess.run(
            [source_dir / "scripts/pytorch-python", *words],
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        assert done.returncode == status, done.stdout[-5000:]
        return done.stdout

    return run


@pytest.mark.parametrize(
    "flags",
    [
        "gfx942 --wavejit-races --wavejit-every-config",
        "gfx1100 --wavejit-no-check",
        "gfx950 --wavejit-device gcn --wavejit-verify",
    ],
)
def test_a_suite_for_a_gpu_passes_unedited(python, flags):
    output = python(*PYTEST, SUITES / "test_library.py", "--wavejit-arch", *flags.split())
    assert re.search(r"^13 passed", output, re.M)


def test_the_oldest_triton_passes_it_too(python):
    oldest = str(Path(sys.prefix, "oldest-triton"))
    output = python(*PYTEST, SUITES / "test_library.py", "--wavejit-arch=gfx90a", PYTHONPATH=oldest)
    assert re.search(r"^13 passed", output, re.M)


def test_a_finding_fails_its_test_and_names_the_source_line(python):
    flags = ["--wavejit-arch=gfx942", "--wavejit-races", "--wavejit-every-config", "--tb=line"]
    output = python(*PYTEST, SUITES / "test_bugs.py", *flags, status=1)
    assert re.search(r"test_bugs.py:11:.*out-of-bounds read.*'values'.*\n.*tl.store\(out", output)
    assert re.search(r"test_bugs.py:17:.*race on global memory", output)
    assert re.search(r"disagree with 2 others:\n.*SPAN: 32.*32 of 64 elements of 'out'", output)
    assert "does not support graph capture" in output and "4 failed" in output


def test_the_plug_in_does_nothing_with_no_architecture(python):
    assert re.search(r"^2 passed", python(*PYTEST, SUITES / "test_tensors.py"), re.M)
    assert "gfx9000" in python(*PYTEST, "--wavejit-arch=gfx9000", status=4)


def test_a_script_runs_with_its_arguments_and_its_exit_status(python, tmp_path):
    (tmp_path / "library.py").symlink_to(SUITES / "library.py")
    (tmp_path / "script.py").write_text(
        "import sys, torch, library\n"
        "x = torch.zeros(100).cuda()\n"
        "kernel = library.increment[(1,)](x, int(sys.argv[2]), 128)\n"
        "print(__name__, kernel.metadata.arch)\n"
        "sys.exit(int(x.sum()))\n"
    )
    command = ["-m", "wavejit.triton", "--arch", "gfx1201", tmp_path / "script.py", "--arch", "70"]
    assert "__main__ gfx1201" in python(*command, status=70)
