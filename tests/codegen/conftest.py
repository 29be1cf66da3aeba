import json
import re
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass
class Built:
    path: Path
    report: dict

    @property
    def kernels(self):
        return {kernel["name"]: kernel for kernel in self.report["kernels"]}


@pytest.fixture
def build(cli, tmp_path):
    """Compiles a path, or IR as text or bytes. With status=1, returns the message instead."""
    count = 0

    def run(ir, *flags, arch="gfx942", status=0):
        nonlocal count
        count += 1
        if not isinstance(ir, Path):
            (tmp_path / "input").write_bytes(ir.encode() if isinstance(ir, str) else ir)
            ir = "input"
        output = tmp_path / f"{count}.hsaco"
        words = ["compile", ir, "--arch", arch, "-o", output, "--json", *flags]
        done = cli(*words, status=status, cwd=tmp_path)
        if status:
            assert not output.exists()
            return done.stderr
        return Built(output, json.loads(done.stdout))

    return run


@pytest.fixture(scope="session")
def readelf(llvm_tool):
    """Each kernel's scalar metadata fields and code size, as LLVM's own reader gives them."""

    def run(path):
        text = llvm_tool("llvm-readelf", "--notes", "--dyn-syms", path)
        sizes = {
            name: int(size) for size, name in re.findall(r"(\d+) FUNC +\w+ +\w+ +\d+ (.+)", text)
        }
        kernels = {}
        for entry in text.split("\n  - .")[1:]:
            fields = dict(re.findall(r"^    \.(\w+): +(\S+)", "    ." + entry, re.MULTILINE))
            fields = {
                key: int(value) if value.isdigit() else value for key, value in fields.items()
            }
            kernels[fields["name"]] = fields | {"size": sizes[fields["name"]]}
        return kernels

    return run


@pytest.fixture(scope="session")
def instructions(llvm_tool):
    """Each function's disassembly, without the addresses that a link decides."""

    def run(path):
        text = llvm_tool("llvm-objdump", "-d", path)
        functions = {}
        for name, body in re.findall(r"^[0-9a-f]+ <(.+)>:\n((?:\t.*\n)+)", text, re.MULTILINE):
            code = re.sub(r"\s*//.*", "", body)
            code = re.sub(
                r"(s_getpc_b64.*\n\ts_add_u32 .*, ).*(\n\ts_addc_u32 .*, ).*", r"\1\2", code
            )
            functions[name] = re.sub(r"(\n\t+(s_nop 0|s_code_end|\.\.\.))*\n$", "", code)
        return functions

    return run
