"""What `wavejit targets` says, against LLVM's own tools."""

import dataclasses
import json
import re
import shutil
import subprocess

import pytest

import wavejit

SAMPLE = ["gfx803", "gfx908", "gfx90a", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx11-generic"]


def llvm(tool, *words, given=""):
    command = [shutil.which(f"{tool}-22") or tool, *words]
    return subprocess.run(command, input=given, capture_output=True, text=True)


def test_the_command_lists_what_llvm_knows_and_python_agrees(cli):
    known = re.findall(
        r"^  (gfx\S+) +- Select", llvm("llc", "-mtriple=amdgcn", "-mcpu=help").stderr, re.M
    )
    lines = [json.loads(line) for line in cli("targets", "--json").stdout.splitlines()]
    assert sorted(it["arch"] for it in lines) == sorted({it for it in known if "gfx125" not in it})
    assert lines == [json.loads(json.dumps(dataclasses.asdict(it))) for it in wavejit.targets()]
    assert len(cli("targets").stdout.splitlines()) == len(lines) + 1
    assert re.search(rb"gfx90a:xnack- +64 +65536 +512", cli("targets", "GFX90A:xnack-").stdout)
    assert "gfx9999" in cli("targets", "gfx9999", status=1).stderr


@pytest.mark.parametrize("arch", SAMPLE)
def test_the_triple_layout_and_features_are_clangs(arch):
    target = wavejit.find_target(arch)
    flags = [f"--target={target.triple}", f"-mcpu={arch}", "-nogpulib", "-S", "-emit-llvm", "-o-"]
    ir = llvm("clang", *flags, "-xcl", "-", given="kernel void k() {}").stdout
    assert f'target datalayout = "{target.data_layout}"' in ir
    features = re.search(r'"target-features"="(.*?)"', ir)[1].replace("+", "").split(",")
    unwritten = {
        "gws",
        "image-insts",
        "vmem-to-lds-load-insts",
    }  # clang only checks builtins by them
    assert set(features) == {*target.features, f"wavefrontsize{target.wave_size}"} - unwritten


@pytest.mark.parametrize("arch", SAMPLE)
def test_the_limits_are_llvms(arch):
    target = wavejit.find_target(arch)
    gpu = [f"-mcpu={arch}", "--amdhsa-code-object-version=6"]

    def assembles(line):
        return llvm("llvm-mc", f"-triple={target.triple}", *gpu, given=line).returncode == 0

    def compile_with_lds(size):
        ir = f"""@tile = addrspace(3) global [{size} x i8] poison
        define amdgpu_kernel void @k() {{
          store volatile i8 0, ptr addrspace(3) @tile
          ret void
        }}"""
        return llvm("llc", f"-mtriple={target.triple}", *gpu, given=ir)

    assert assembles(f"s_mov_b32 s{target.max_sgprs - 1}, 0")
    assert not assembles(f"s_mov_b32 s{target.max_sgprs}, 0")
    assert assembles("v_accvgpr_read_b32 v0, a255") == (target.max_agprs == 256)
    assert compile_with_lds(target.lds_bytes).returncode == 0
    assert "local memory" in compile_with_lds(target.lds_bytes + 1).stderr
    assert f"; Occupancy: {target.max_occupancy}\n" in compile_with_lds(1).stdout


def test_a_jit_tells_its_gpu_before_there_is_ir(build_dir):
    assert wavejit.Jit("cpu").target == wavejit.find_target("gfx942")
    assert wavejit.Jit(wavejit.Device("gcn", arch="gfx1100")).target.wave_sizes == (32, 64)
    device = wavejit.Device("hip", 1, hip_library=build_dir / "lib/librecording_hip.so")
    assert wavejit.Jit(device).target.arch == "gfx90a:sramecc+:xnack-"
