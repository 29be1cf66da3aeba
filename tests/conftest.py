"""What every Python test shares: the build under test, and a cache of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("WAVEJIT_BUILD_DIR", ROOT / "build")).resolve()

# The build lays the Python package out there. Child processes must find it too.
sys.path.insert(0, str(BUILD / "python"))
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(BUILD / "python"), os.environ.get("PYTHONPATH")])
)

# A developer's own settings must not reach the code under test.
for variable in [name for name in os.environ if name.startswith("WAVEJIT_")]:
    if not variable.startswith(("WAVEJIT_BUILD_", "WAVEJIT_TEST_")):
        del os.environ[variable]


@pytest.fixture(scope="session")
def build_dir():
    return BUILD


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
