"""The corpus on the emulated devices, against NumPy."""

import importlib.util
import sys
from pathlib import Path

import numpy as np
import pytest

spec = importlib.util.spec_from_file_location(
    "corpus_cases", Path(__file__).parents[1] / "data/corpus/cases.py"
)
cases = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(cases)

GROUPS = ["clang", "linkage", "spill", "mlir", "triton"]
CASES = [
    case for group in GROUPS for case in getattr(cases, f"{group}_cases")(np.random.default_rng(1))
]
MODES = {"plain": {}, "checked": {"check": True}, "compiled": {"optimized": True}}


@pytest.fixture(scope="module")
def modules(device):
    return {}


def is_triton(case):
    return case.file.parent.name == "triton"  # whose IR is optimised already


@pytest.mark.parametrize(
    ("case", "mode"),
    [pytest.param(case, mode, id=f"{case.name}-{mode}") for case in CASES for mode in MODES],
)
def test_a_corpus_kernel_matches_numpy_and_raises_no_report(load, device, modules, case, mode):
    options = {"verify": True} if (device, mode) == ("gcn", "compiled") else MODES[mode]
    key = case.file, mode, case.kernel == "peek_ticket"  # which expects fresh globals
    if key not in modules:
        arch = case.file.suffixes[0][1:]
        level = {"preoptimized": True} if is_triton(case) else {}
        modules[key] = load(case.file.read_text(), arch, **options, **level)

    def initial(argument):
        if isinstance(argument, cases.Out):
            return argument.padded(argument.initial)
        return argument.copy() if isinstance(argument, np.ndarray) else argument

    values = [initial(argument) for argument in case.args]
    kernel = modules[key].kernel(case.kernel)
    kernel.launch(*values, grid=case.grid, block=case.block, shared=case.shared)
    for value, argument in zip(values, case.args, strict=True):
        if isinstance(argument, cases.Out):
            tolerance = argument.tolerance
            np.testing.assert_allclose(
                value, argument.padded(argument.expected), tolerance, tolerance
            )
        else:
            np.testing.assert_array_equal(value, argument)
