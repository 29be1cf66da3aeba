"""Each scheduling strategy gives right code, also with few registers."""

import shutil
import subprocess

import numpy as np
import pytest
from judge import LANES, floats, in_each_lane, run

ROW = "<16 x float>"


def crowded():
    """Starting all of its loads at once would cost occupancy."""
    a, b, order = floats("f4", 16), floats("f4", 16, seed=1), (np.arange(16) * 7 + 3) % 16
    indices = ", ".join(f"i32 {it}" for it in order)
    body, expected = f"%x0 = freeze {ROW} %a", a
    for turn in range(8):
        body += f"""
          %row{turn} = xor i32 %item, {turn}
          %at{turn} = getelementptr {ROW}, ptr addrspace(1) %b.all, i32 %row{turn}
          %term{turn} = load {ROW}, ptr addrspace(1) %at{turn}
          %sum{turn} = fadd {ROW} %x{turn}, %term{turn}
          %x{turn + 1} = shufflevector {ROW} %sum{turn}, {ROW} poison, <16 x i32> <{indices}>"""
        expected = (expected + b[np.arange(LANES) ^ turn])[:, order]
    return in_each_lane(ROW, f"{body}  %r = freeze {ROW} %x8", expected, [(ROW, a), (ROW, b)])


@pytest.mark.parametrize("goal", ["ilp", "min-registers", "max-occupancy"])
@pytest.mark.parametrize("vgprs", [32, 48, 64])
def test_an_iterative_schedule_is_right(goal, vgprs):
    case = crowded()
    options = {"k": {"scheduling": f"iterative-{goal}", "max-vgprs": vgprs}}
    for arch in ["gfx942", "gfx1100"]:
        got = run(case, case.ir, arch=arch, spills="allow", kernel_options=options)
        np.testing.assert_array_equal(got, case.expected)


def test_stock_llvm_leaves_partial_writes_unmarked():
    """Once this fails, the mend can go."""
    ir = crowded().ir.replace(") {", ') "amdgpu-sched-strategy"="iterative-ilp" {', 1)
    target = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-verify-machineinstrs"]
    command = [shutil.which("llc-22") or "llc", *target]
    done = subprocess.run(command, input=ir, capture_output=True, text=True, check=False)
    assert "No live segment at use" in done.stderr
