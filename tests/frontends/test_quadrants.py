"""Quadrants' AMDGPU back end over a stand-in for HIP, with its IR run on the CPU device."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def test_quadrants_kernels_match_numpy(llvm_tool, llvm_dir, tmp_path):
    llvm_tool(
        "clang", "-shared", "-fPIC", HERE / "quadrants_hip.c", "-o", tmp_path / "libamdhip64.so"
    )
    # Quadrants also links each module itself.
    path = f"{llvm_dir}/bin:{os.environ['PATH']}"
    environment = os.environ | {
        "LD_LIBRARY_PATH": str(tmp_path),
        "PATH": path,
        "HOME": str(tmp_path),
    }
    command = [sys.executable, HERE / "quadrants_program.py"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
