"""Runs the suites in `suites/` with the real PyTorch, which has a Python of its own."""

import json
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
    flags.append("--wavejit-strict")
    output = python(*PYTEST, SUITES / "test_bugs.py", *flags, status=1)
    assert re.search(r"test_bugs.py:11:.*out-of-bounds read.*'values'.*\n.*tl.store\(out", output)
    assert re.search(r"test_bugs.py:17:.*race on global memory", output)
    assert re.search(r"disagree with 2 others:\n.*SPAN: 32.*32 of 64 elements of 'out'", output)
    assert "does not support graph capture" in output and "10 failed" in output
    assert "argument 'values' is a tensor on the host" in output
    assert "assert [nan, nan" in output and "assert nan == 50" in output
    assert re.search(r"tl.multiple_of is false.*\n(.*\n)?.*tl.multiple_of\(start", output)
    assert re.search(r"out-of-bounds write.*offset 240.*\n.*tl.load\(table", output)
    assert re.search(r"read at offset 128 .*'values'.* gap", output)


def test_operators_for_cuda_run(python):
    output = python(*PYTEST, SUITES / "test_operators.py", "--wavejit-arch=gfx942")
    assert re.search(r"^13 passed", output, re.M)


def test_inductors_kernels_run_and_match_eager_results(python, tmp_path):
    suite = SUITES / "test_compile.py"
    output = python(*PYTEST, suite, "--wavejit-arch=gfx942", TORCHINDUCTOR_CACHE_DIR=str(tmp_path))
    assert re.search(r"^11 passed", output, re.M)
    assert re.search(r"^1 passing tests launched no kernel\n.*is_refused", output, re.M)


def test_the_gate_passes_the_same_code_and_fails_on_lost_occupancy(python, tmp_path):
    run, report = [*PYTEST, SUITES / "test_gate.py", "--wavejit-arch=gfx942"], tmp_path / "r.json"
    output = python(*run, "-n1", f"--wavejit-report={report}")
    assert "1 kernels in 1 variants, launched 1 times" in output
    assert re.search(r"^1 passing tests launched no kernel\n.*launches_nothing", output, re.M)
    assert "2 not tried" in output and "2 passed, 1 skipped" in output
    (kernel,) = json.loads(report.read_text())["kernels"]
    assert (kernel["name"], kernel["occupancy"]) == ("normalise", 8)
    assert not kernel["arguments"][0].get("type")  # only wavejit's code has types

    gate = f"--wavejit-baseline={report}"
    assert "No kernel has less" in python(*run, gate, f"--wavejit-profile={tmp_path / 'p.txt'}")
    assert re.search(r"normalise +test_gate.py:17", (tmp_path / "p.txt").read_text())
    output = python(*run, gate, "--wavejit-compile-only", status=1, SPAN="8192")
    assert re.search(r"normalise +8 -> [1-3] .*WORSE", output) and "2 skipped" in output
    assert "would be replaced" in python(*run, gate, f"--wavejit-report={report}", status=4)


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
