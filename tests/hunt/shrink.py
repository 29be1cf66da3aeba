"""Cuts a failing kernel down. Run as a program, it is llvm-reduce's test of a candidate."""

import pickle
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from .kernels import Kernel
from .verdict import Build, judge, llvm_tool

# These keep every operand that guards a shift or a division, or else drop its user.
PASSES = "functions,global-variables,simplify-conditionals-true,simplify-conditionals-false,simplify-cfg,instructions,operands-zero,operands-one"


def _symptom(kernel: Kernel, build: Build) -> list[object]:
    return [
        text.partition(":")[0] if row is None else row for _, row, text in judge([kernel], build)
    ]


def keep_one_row(kernel: Kernel, build: Build) -> Kernel:
    """Most faults lie in one stored value, so this quick step leaves little else."""
    symptom = _symptom(kernel, build)
    for row in range(len(kernel.outputs)):
        text = re.sub(rf"^store .* ; row (?!{row}$).*\n", "", kernel.ir, flags=re.M)
        for passes in ("function(instsimplify,adce),globaldce", "function(adce),globaldce"):
            module = llvm_tool(
                "opt", "-S", f"-passes={passes}", "-mtriple=amdgcn-amd-amdhsa", given=text.encode()
            )
            candidate = replace(kernel, ir=module.decode())
            if _symptom(candidate, build) == symptom:
                return candidate
    return kernel


def reduce(kernel: Kernel, build: Build) -> Kernel:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "case").write_bytes(pickle.dumps((kernel, build, _symptom(kernel, build))))
        (folder / "in.ll").write_text(kernel.ir)
        test = [f"--test-arg={it}" for it in ("-m", "hunt.shrink", folder / "case")]
        command = [
            shutil.which("llvm-reduce-22") or "llvm-reduce",
            f"--test={sys.executable}",
            *test,
        ]
        command += [f"--delta-passes={PASSES}", "--max-pass-iterations=2", "in.ll", "-o", "out.ll"]
        failed = subprocess.run(command, cwd=folder, capture_output=True).returncode
        return kernel if failed else replace(kernel, ir=(folder / "out.ll").read_text())


def _still_fails(case: Path, candidate: Path) -> bool:
    kernel, build, symptom = pickle.loads(case.read_bytes())
    text = candidate.read_text()
    is_undefined = re.search(
        r"(div|rem) [^,]*, (0|zeroinitializer)$|(?<!\] )\bpoison\b|\bundef\b|ptr( addrspace\(\d\))? null",
        text,
        re.M,
    )
    return not is_undefined and _symptom(replace(kernel, ir=text), build) == symptom


if __name__ == "__main__":
    sys.exit(not _still_fails(*map(Path, sys.argv[1:])))
