"""Real frontends' IR, against the stock tools and AMD's reader."""

import json
import random
import subprocess
import sys
from pathlib import Path

import comgr_reader
import pytest

CORPUS = Path(__file__).parent.parent / "data/corpus"
MODULES = [path for path in sorted(CORPUS.glob("*/*.gfx*")) if "edited" not in path.name]
LIBRARIES = {
    "matvec": "ockl oclc_abi_version_500",
    "math": "ocml oclc_isa_version_942 oclc_daz_opt_off oclc_finite_only_off oclc_unsafe_math_off"
    " oclc_correctly_rounded_sqrt_on",
}
FIELDS = {
    "vgprs": "vgpr_count",
    "sgprs": "sgpr_count",
    "vgpr_spills": "vgpr_spill_count",
    "sgpr_spills": "sgpr_spill_count",
    "scratch_bytes": "private_segment_fixed_size",
    "lds_bytes": "group_segment_fixed_size",
    "wave_size": "wavefront_size",
    "max_block_size": "max_flat_workgroup_size",
}


@pytest.mark.parametrize("module", MODULES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_is_reported_truly_and_no_worse_than_stock(module, build, readelf, llvm_tool, source_dir):
    name, arch, _ = module.name.split(".")
    ours = build(module, "--interleave", 0, arch=arch)
    assert llvm_tool("llvm-readelf", "--notes", ours.path).count("NT_AMDGPU_METADATA") == 1

    listed = readelf(ours.path)
    from_comgr = comgr_reader.read_kernels(ours.path.read_bytes(), ["name", *FIELDS.values()])
    assert list(listed) == list(ours.kernels) == [kernel["name"] for kernel in from_comgr]
    for kernel, theirs in zip(ours.kernels.values(), from_comgr, strict=True):
        for field, key in FIELDS.items():
            assert kernel[field] == listed[kernel["name"]][key] == int(theirs[key])

    folder = source_dir / ".deps/rocm-device-libs/lib/amdgcn/bitcode"
    libraries = [folder / f"{stem}.bc" for stem in LIBRARIES.get(name, "").split()]
    stock = ours.path.with_suffix(".stock")
    reference = source_dir / "bench/reference.sh"
    subprocess.run(["bash", reference, module, arch, stock, *libraries], check=True)
    expected = readelf(stock)
    assert listed.keys() == expected.keys()
    for kernel, fields in listed.items():
        assert fields["vgpr_count"] <= expected[kernel]["vgpr_count"]
        assert (
            fields["private_segment_fixed_size"] <= expected[kernel]["private_segment_fixed_size"]
        )
        assert fields["group_segment_fixed_size"] == expected[kernel]["group_segment_fixed_size"]
        # gfx11 needs a wait before some of its dual instructions.
        assert fields["size"] <= (1.03 if arch == "gfx1100" else 1.01) * expected[kernel]["size"]


def test_bytes_depend_on_neither_threads_nor_isolation_nor_what_came_before(cli, build, tmp_path):
    modules = [path for path in MODULES if "gfx942" in path.name and "many" not in path.name]
    alone = {build(path, "--no-cache", "--jobs", 1).path.read_bytes() for path in modules}
    for seed, flags in enumerate([("--jobs", 1), ("--jobs", 5), ("--no-isolate",)]):
        random.Random(seed).shuffle(modules)
        folder = tmp_path / f"batch{seed}"
        cli("compile", *modules, "--arch", "gfx942", "--no-cache", "-o", folder, *flags)
        assert {path.read_bytes() for path in folder.rglob("*.hsaco")} == alone


def test_a_compile_starts_no_process_and_writes_no_file_of_its_own(wavejit_binary, saxpy, tmp_path):
    # With no PATH there is no linker to find, and with no room no file can be written.
    limit = "import os, resource, sys; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0));"
    start = [sys.executable, "-c", limit + "os.execv(sys.argv[1], sys.argv[1:])", wavejit_binary]
    words = ["compile", saxpy, "--arch", "gfx942", "--no-cache", "-o", "/dev/null", "--json"]
    environment = {"PATH": "", "TMPDIR": str(tmp_path)}
    done = subprocess.run([*start, *words], env=environment, cwd=tmp_path, stdout=subprocess.PIPE)
    assert json.loads(done.stdout)["kernels"][0]["name"] == "saxpy"
    assert not list(tmp_path.iterdir())


def test_inspect_reads_every_note_of_a_stock_link(cli, llvm_tool, tmp_path):
    for name in ("saxpy", "scan"):
        text = (CORPUS / f"clang/{name}.gfx942.ll").read_text().replace("__hip_cuid_", name + "_id")
        (tmp_path / f"{name}.ll").write_text(text)
        flags = ["-mcpu=gfx942", "-filetype=obj", "-o", tmp_path / f"{name}.o"]
        llvm_tool("llc", tmp_path / f"{name}.ll", *flags)
    llvm_tool("ld.lld", "-shared", *sorted(tmp_path.glob("*.o")), "-o", tmp_path / "both")
    notes = llvm_tool("llvm-readelf", "--notes", tmp_path / "both")
    assert notes.count("NT_AMDGPU_METADATA") == 2
    report = json.loads(cli("inspect", tmp_path / "both", "--json").stdout)
    assert len(report["kernels"]) == notes.count(".symbol:") >= 2
