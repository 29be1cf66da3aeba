"""The linker ignores a `--wrap` of a name that nothing calls, so a changed name would go unseen."""

import re
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[2] / "llvm_host"
WRAPS = [name for path in sorted(FOLDER.rglob("wraps.txt")) for name in path.read_text().split()]
# Called from their own object files. The tests of their effects show that the call is wrapped.
CALLED_WITHIN = re.compile(
    "tryLocalSplit|calcGapWeights|tryFindEvictionCandidate|Supported|LiveVariables"
)


@pytest.fixture(scope="module")
def called_by_llvm(llvm_tool, llvm_dir):
    """What the objects of LLVM and LLD leave for the linker to resolve."""
    folder = llvm_dir / "lib"
    parts = ["lldELF", "lldCommon", "LLVMAMDGPUCodeGen", "LLVMCodeGen", "LLVMSelectionDAG"]
    parts += ["LLVMAnalysis", "LLVMCore", "LLVMScalarOpts", "LLVMMC", "LLVMSupport"]
    return set(llvm_tool("llvm-nm", "-uj", *(folder / f"lib{part}.a" for part in parts)).split())


@pytest.fixture(scope="module")
def linked(llvm_tool, build_dir):
    return set(llvm_tool("llvm-nm", "-Uj", build_dir / "lib/libwavejit.so").split())


@pytest.mark.parametrize("name", WRAPS)
def test_llvm_calls_the_name_and_the_call_reaches_our_twin(name, called_by_llvm, linked):
    # LLVM has no exceptions.
    assert name in called_by_llvm or name == "__cxa_guard_abort" or CALLED_WITHIN.search(name)
    assert f"__wrap_{name}" in linked  # the linker drops a function that nothing calls


def test_each_twin_is_listed():
    text = re.sub(r'"\s+"', "", "".join(path.read_text() for path in FOLDER.rglob("*.cpp")))
    assert set(re.findall(r"__wrap_(\w+)", text)) == {*WRAPS, "__cxa_atexit"}
