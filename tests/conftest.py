"""What every Python test shares: the build under test, and a cache of its own."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("WAVEJIT_BUILD_DIR", ROOT / "build")).resolve()

# The build lays the Python package out there. Child processes must find it too.
sys.path.insert(0, str(BUILD / "python"))
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(BUILD / "python"), os.environ.get("PYTHONPATH")])
)

# The LLVM that the build holds, with its headers and archives.
SETTINGS = dict(re.findall(r"^(\w+):\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.M))
LLVM = Path(SETTINGS["LLVM_DIR"]).resolve().parents[2]
os.environ["LLVM_BIN"] = str(LLVM / "bin")

# A developer's own settings must not reach the code under test.
for variable in [name for name in os.environ if name.startswith("WAVEJIT_")]:
    if not variable.startswith(("WAVEJIT_BUILD_", "WAVEJIT_TEST_")):
        del os.environ[variable]


@pytest.fixture(scope="session")
def build_dir():
    return BUILD


@pytest.fixture(scope="session")
def needs_debian():
    """For the tests of programs that the portable toolchain lacks."""
    if "CMAKE_TOOLCHAIN_FILE" in SETTINGS:
        pytest.skip("it needs Debian's packages")


@pytest.fixture(scope="session")
def llvm_dir():
    return LLVM


@pytest.fixture(scope="session")
def program_flags():
    """For a program of C or C++ that uses the build. conda's `cc` must be shown its libstdc++."""
    runtime = Path(subprocess.check_output(["c++", "-print-file-name=libstdc++.so"], text=True))
    paths = f"-Wl,-rpath,{BUILD}/lib,-rpath-link,{runtime.parent}"
    return [f"-I{ROOT}/include", f"-L{BUILD}/lib", paths, "-lwavejit"]


@pytest.fixture(scope="session")
def source_dir():
    return ROOT


@pytest.fixture(scope="session")
def corpus():
    return ROOT / "tests/data/corpus"


@pytest.fixture(scope="session")
def wavejit_binary():
    binary = BUILD / "bin/wavejit"
    assert binary.exists(), f"{binary} is not built: run scripts/test"
    return binary


@pytest.fixture(scope="session", autouse=True)
def _private_home_caches(tmp_path_factory):
    """Keeps fixtures of a wider scope than one test out of the user's caches too."""
    folder = tmp_path_factory.mktemp("caches")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WAVEJIT_CACHE_DIR", str(folder / "wavejit"))
        patch.setenv("TRITON_CACHE_DIR", str(folder / "triton"))
        yield


@pytest.fixture(autouse=True)
def cache_dir(tmp_path_factory, monkeypatch):
    """An empty disk cache for each test, outside its `tmp_path`."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("WAVEJIT_CACHE_DIR", str(folder))
    return folder


@pytest.fixture(scope="session")
def cli(wavejit_binary):
    """Runs the command, and expects an exit status."""

    def run(*words, status=0, **keywords):
        keywords = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120} | keywords
        done = subprocess.run([wavejit_binary, *map(str, words)], **keywords)
        done.stderr = (done.stderr or b"").decode(errors="replace")
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def saxpy(corpus):
    return corpus / "clang/saxpy.gfx942.ll"


@pytest.fixture(scope="session")
def llvm_tool():
    """Runs one of LLVM's own programs, and returns what it printed."""

    def run(name, *words):
        command = [shutil.which(f"{name}-22") or name, *map(str, words)]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout

    return run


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


@pytest.fixture(scope="session")
def reports():
    return ROOT / "tests/data/reports"


@pytest.fixture(scope="session")
def load():
    """Loads IR on the CPU device."""
    import wavejit

    def load_ir(ir, arch="gfx942", check=None, optimized=False, **options):
        device = wavejit.Device("cpu", check=check, run_optimized=optimized)
        return wavejit.Jit(device).load(ir, arch=arch, spills="allow", **options)

    return load_ir


@pytest.fixture(scope="session")
def compile_ir():
    """Compiles through the package, with no cache."""
    import wavejit

    compiler = wavejit.Compiler(cache=False)

    def run(ir, arch="gfx942", **options):
        return compiler.compile(ir, arch=arch, **{"spills": "allow"} | options)

    return run
