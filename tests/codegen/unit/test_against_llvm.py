"""Occupancy, default hints and disassembly, each against LLVM's own tools."""

import json
import random
import re
from pathlib import Path

import pytest

CORPUS = Path(__file__).resolve().parents[2] / "data/corpus"
# The other two need the device libraries, which the stock tools would have to be given.
MODULES = [
    path
    for path in sorted([*CORPUS.glob("*/*.ll"), *CORPUS.glob("*/many_kernels.*.bc")])
    if not path.name.startswith(("math.", "matvec."))
]
# One of each register file, LDS size and wave limit.
FAMILIES = [
    *("gfx600", "gfx700", "gfx802", "gfx803", "gfx906", "gfx908", "gfx90a", "gfx90c", "gfx942"),
    *("gfx950", "gfx1010", "gfx1030", "gfx1100", "gfx1102", "gfx1150", "gfx1151", "gfx1201"),
    *("gfx9-4-generic", "gfx11-generic", "gfx12-generic"),
]


@pytest.fixture
def wavejit(cli):
    return lambda *words: cli(*words).stdout.decode()


def kernels_in(report):
    return {kernel["name"]: kernel for kernel in json.loads(report)["kernels"]}


def comments(assembly, field):
    """A figure of each kernel, from the comments under its code."""
    found = {}
    for part in re.split(r"^\s*\.amdhsa_kernel ", assembly, flags=re.M)[1:]:
        if figure := re.match(r"\d+$", re.search(rf"^; {field}: (.*)", part, re.M)[1]):
            found[part.split()[0]] = int(figure[0])
    return found


def true_occupancy(llvm_tool, arch, source):
    """llc's, corrected as in LLVM 24: LDS comes in granules, and the trap handler has 16 SGPRs."""
    granule = {"gfx600": 256, "gfx950": 1280}.get(arch, 512)
    ir, rounded = source.read_text(), source.with_suffix(".rounded.ll")
    rounded.write_text(
        re.sub(r"\[(\d+) x i8]", lambda m: f"[{-(-int(m[1]) // granule) * granule} x i8]", ir)
    )
    return capped_by_sgprs(arch, llvm_tool("llc", "-O3", f"-mcpu={arch}", rounded, "-o", "-"))


def capped_by_sgprs(arch, assembly):
    waves = comments(assembly, "Occupancy")
    if not arch.startswith(("gfx8", "gfx9")):
        return waves
    sgprs = comments(assembly, "TotalNumSgprs")
    return {name: min(waves[name], 800 // (-(-sgprs[name] // 16) * 16 + 16)) for name in waves}


def probe(name, vgprs=1, sgprs=1, lds=0, block=(1, 256), waves=None, features=""):
    """A kernel that does nothing but claim resources."""
    attributes = f'"amdgpu-flat-work-group-size"="{block[0]},{block[1]}"'
    attributes += f' "target-features"="{features}"'
    attributes += f' "amdgpu-waves-per-eu"="{waves[0]},{waves[1]}"' if waves else ""
    tile = f"@{name}.tile = internal addrspace(3) global [{lds} x i8] poison, align 1\n"
    store = f"store volatile i8 0, ptr addrspace(3) @{name}.tile"
    return f"""{tile if lds else ""}define amdgpu_kernel void @{name}() {attributes} {{
  call void asm sideeffect "", "~{{v{vgprs - 1}}},~{{s{sgprs - 1}}}"()
  {store if lds else ""}
  ret void
}}
"""


def module_of(probes):
    return (
        'target triple = "amdgcn-amd-amdhsa"\n'
        + "".join(probes)
        + '!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"amdhsa_code_object_version", i32 600}\n'
    )


def random_probe(name, rng, features):
    most = rng.choice([32, 64, 96, 128, 192, 256, 320, 448, 576, 768, 1024])
    return probe(
        name,
        vgprs=rng.choice([1, rng.randint(1, 256 if most <= 256 else 64)]),
        sgprs=rng.choice([1, rng.randint(1, 88)]),
        lds=rng.choice([0, rng.randint(1, 4096), rng.randint(1, 32768)]),
        block=(rng.choice([1, most, rng.randint(1, most)]), most),
        waves=rng.choice([None, None, (1, rng.randint(1, 8))]),
        features=features,
    )


@pytest.mark.parametrize("arch", FAMILIES)
def test_occupancy_is_llcs_for_every_family(arch, llvm_tool, wavejit, tmp_path):
    modes = [""]
    if re.match(r"gfx1(?!25)", arch):
        modes += ["+wavefrontsize64", "+cumode", "+wavefrontsize64,+cumode"]
    rng = random.Random(arch)
    source = tmp_path / "probes.ll"
    source.write_text(module_of(random_probe(f"k{i}", rng, rng.choice(modes)) for i in range(60)))
    expected = true_occupancy(llvm_tool, arch, source)
    output = tmp_path / "probes.hsaco"
    wavejit("compile", source, "--arch", arch, "--preoptimized", "--no-split", "-o", output)
    ours = kernels_in(wavejit("inspect", output, "--json"))
    assert len(expected) == 60
    assert {name: kernel["occupancy"] for name, kernel in ours.items()} == expected


@pytest.mark.parametrize(
    ("arch", "resource", "amount"),
    [
        ("gfx942", "vgprs", 150),
        ("gfx1100", "vgprs", 200),
        ("gfx906", "sgprs", 90),
        ("gfx700", "sgprs", 70),
        ("gfx942", "lds", 20000),
    ],
)
def test_the_stated_saving_is_the_least_that_gains_a_wave(
    arch, resource, amount, llvm_tool, wavejit, tmp_path
):
    source = tmp_path / "probe.ll"
    source.write_text(module_of([probe("k", **{resource: amount})]))
    options = ["--arch", arch, "--preoptimized", "--json", "-o", tmp_path / "out"]
    kernel = kernels_in(wavejit("compile", source, *options))["k"]
    assert kernel["occupancy_limit"] == resource
    excess = kernel["excess_lds_bytes" if resource == "lds" else f"excess_{resource}"]
    source.write_text(
        module_of(
            probe(name, **{resource: amount - saving})
            for name, saving in [("enough", excess), ("too_little", excess - 1)]
        )
    )
    waves = true_occupancy(llvm_tool, arch, source)
    assert waves["enough"] > waves["too_little"] == kernel["occupancy"]


@pytest.mark.parametrize("module", MODULES, ids=lambda path: path.name)
def test_default_options_cost_no_corpus_kernel_scratch_or_occupancy(
    module, llvm_tool, wavejit, tmp_path
):
    arch = module.suffixes[-2][1:]
    llvm_tool("opt", "-O3", f"-mcpu={arch}", module, "-o", tmp_path / "stock.bc")
    llvm_tool("llc", "-O3", f"-mcpu={arch}", tmp_path / "stock.bc", "-o", tmp_path / "stock.s")
    assembly = (tmp_path / "stock.s").read_text()
    target = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={arch}", "-filetype=obj"]
    llvm_tool("llvm-mc", *target, tmp_path / "stock.s", "-o", tmp_path / "stock.o")
    llvm_tool("ld.lld", "-shared", tmp_path / "stock.o", "-o", tmp_path / "stock.hsaco")
    stock = kernels_in(wavejit("inspect", tmp_path / "stock.hsaco", "--json"))
    for name, waves in capped_by_sgprs(arch, assembly).items():
        assert stock[name]["occupancy"] == waves, name

    ours = kernels_in(wavejit("compile", module, "--arch", arch, "--json", "-o", tmp_path / "out"))
    assert ours.keys() == stock.keys()
    for name, kernel in ours.items():
        assert kernel["occupancy"] >= stock[name]["occupancy"], name
        assert kernel["scratch_bytes"] <= stock[name]["scratch_bytes"], name


@pytest.mark.parametrize("name", ["clang/gather.gfx942.ll", "triton/softmax.gfx1100.ll"])
def test_disassembly_is_objdumps(name, llvm_tool, wavejit, tmp_path):
    output = tmp_path / "out.hsaco"
    wavejit("compile", CORPUS / name, "--arch", name.split(".")[1], "-o", output)
    theirs = {
        int(address, 16): text
        for text, address in re.findall(
            r"^\t(.*?) *// ([0-9A-F]+):", llvm_tool("llvm-objdump", "-d", output), re.M
        )
    }
    ours = re.findall(r"^  (.*?) *; (\w+)$", wavejit("inspect", output, "--disassemble"), re.M)
    assert len(ours) > 50
    for text, address in ours:
        assert theirs[int(address, 16)].startswith(re.sub(r"\.L\d+$", "", text))
