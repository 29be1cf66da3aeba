"""The examples check their own results, and the manual's samples must run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^(<!-- not run: [^\n]+ -->\n)?```(python|cpp|c|sh)\n(.*?)^```", re.M | re.S)
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if page.exists()]


def run(command, **keywords):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **keywords)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("name", ["array_dsl.py", "mlir_kernel.py", "autotune.py"])
def test_python_example_matches_the_host(name, request):
    if name == "mlir_kernel.py":
        request.getfixturevalue("needs_debian")
    output = run([sys.executable, ROOT / "examples" / name])
    assert output.endswith("matches the host\n")
    assert name != "autotune.py" or "dropped" in output


def test_cpp_examples_match_the_host(build_dir):
    output = run([build_dir / "bin/wavejit-demo", ROOT / "examples/kernels.ll"])
    assert output.count("matches the host") == 8 and "verifies the code" in output


def test_a_frontend_may_hold_another_llvm(build_dir, needs_debian):
    assert re.search(r"LLVM 14.* LLVM 22.*matches", run([build_dir / "bin/wavejit-ir-builder"]))


def samples(page, language):
    blocks = BLOCK.findall(page.read_text())
    return [code for skipped, kind, code in blocks if kind == language and not skipped]


def as_program(code):
    """A C++ sample with no `main` is the body of one, in which `ir` is examples/kernels.ll."""
    if "int main(" in code:
        return code
    includes = "".join(re.findall(r"^#include.*\n", code, re.M))
    return f"""#include <wavejit/wavejit.h>
#include <fstream>
#include <iostream>
#include <vector>
{includes}
int main() {{
  std::string ir;
  std::getline(std::ifstream("examples/kernels.ll"), ir, '\\0');
  {{ {re.sub(r"(?m)^#include.*", "", code)} }}
}}"""


def wavejit_commands(page):
    """The shell lines that call the tool or prepare its files. The others install or build."""
    lines = "".join(samples(page, "sh")).replace("\\\n", "").splitlines()
    return [
        line
        for line in lines
        if re.match(r"(\w+=\S+ )*((build/bin/)?wavejit |clang-22 |python3? -c)", line)
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_samples_of_the_manual_run(page, build_dir, program_flags, tmp_path, monkeypatch):
    """A page's Python samples are one script, and so are its `wavejit` commands."""
    monkeypatch.chdir(tmp_path)
    for name, target in [
        ("examples", ROOT / "examples"),
        ("tests", ROOT / "tests"),
        ("build", build_dir),
    ]:
        os.symlink(target, name)
    monkeypatch.setenv("PATH", f"{build_dir}/bin:{Path(sys.executable).parent}", prepend=":")

    run(["bash", "-euo", "pipefail", "-c", "\n".join(wavejit_commands(page))])
    Path("page.py").write_text("\n".join(samples(page, "python")))
    run([sys.executable, "page.py"])
    for language, compiler in [("c", ["cc"]), ("cpp", ["c++", "-std=c++20"])]:
        for code in samples(page, language):
            Path(f"sample.{language}").write_text(as_program(code))
            run([*compiler, f"sample.{language}", *program_flags, "-o", "sample"])
            run(["./sample"])
