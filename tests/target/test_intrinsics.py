"""An intrinsic is refused by name, before code generation, exactly where llc cannot compile it.

WAVEJIT_TEST_INTRINSICS=all checks every intrinsic, in half an hour, in place of a seeded sample.
"""

import os
import random
import shutil
import subprocess

import pytest
from intrinsic_calls import all_calls

import wavejit

GPUS = "gfx700 gfx803 gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx1010 gfx1030 gfx1100 gfx1201"


@pytest.fixture(scope="module")
def calls(llvm_tool, llvm_dir):
    every = all_calls(llvm_tool, llvm_dir / "include")
    assert len({call.name for call in every}) > 500
    if os.environ.get("WAVEJIT_TEST_INTRINSICS") == "all":
        return every
    return random.Random(0).sample(every, 25)


def llc_compiles(ir, gpu):
    command = [shutil.which("llc-22") or "llc", f"-mcpu={gpu}"]
    environment = os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"}
    try:
        done = subprocess.run(
            command, input=ir.encode(), capture_output=True, env=environment, timeout=1
        )
    except subprocess.TimeoutExpired:  # it never ends on some types
        return False
    if done.returncode != 0:
        return False
    # It gives some GPUs the instructions of another, which their own assembler refuses.
    assemble = [shutil.which("llvm-mc-22") or "llvm-mc", "-triple=amdgcn-amd-amdhsa", command[1]]
    return subprocess.run(assemble, input=done.stdout, capture_output=True).returncode == 0


def outcome(compiler, ir, gpu):
    try:
        compiler.compile(ir, arch=gpu, preoptimized=True, spills="allow")
    except wavejit.WorkerError:
        return "fatal"
    except wavejit.Error as error:
        if "LLVM gave up" in str(error) or "lacks, or lacks for these types" in str(error):
            return "fatal"
        return "named" if f"which {gpu} lacks" in str(error) else "diagnosed"
    return "compiles"


def test_the_table_agrees_with_llc_in_both_directions(calls, tmp_path):
    compiler = wavejit.Compiler(cache=False, timeout=5, dump_dir=tmp_path)
    faults = []
    for call in calls:
        ir = call.kernel()
        found = {gpu: outcome(compiler, ir, gpu) for gpu in GPUS.split()}
        refused = [gpu for gpu in found if found[gpu] == "named" and llc_compiles(ir, gpu)]
        if call.name == "permlane64":  # llc takes it on any GPU while its operand is uniform
            refused = [gpu for gpu in refused if gpu.startswith(("gfx11", "gfx12"))]
        missed = [gpu for gpu in found if found[gpu] == "fatal"]
        # A call that fails on every GPU is malformed, which is not the table's to know.
        if refused or (missed and "compiles" in found.values()):
            faults.append(f"{call}: refused on {refused}, missed on {missed}")
    assert faults == []
