"""Objects, archives and what `-fgpu-rdc` writes, each made by LLVM's own tools."""

from pathlib import Path

import numpy as np
import pytest

import wavejit

ID = "__builtin_amdgcn_workitem_id_x()"
MAIN = f"""__attribute__((device)) int scale(int);
extern "C" __attribute__((global)) void work(int* out) {{ out[{ID}] = scale({ID}); }}"""
SCALE = """__attribute__((device)) int scale(int x) {
#ifdef __gfx942__
  return 3 * x;
#else
  return 5 * x;
#endif
}"""
# What clang's host code needs to be told of HIP.
LAUNCH = """struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);
"""


def storing(name, value, declarations=""):
    return f"""{declarations}
    define amdgpu_kernel void @{name}(ptr addrspace(1) %out) {{
      %lane = call i32 @llvm.amdgcn.workitem.id.x()
      %value = {value}
      %at = getelementptr i32, ptr addrspace(1) %out, i32 %lane
      store i32 %value, ptr addrspace(1) %at
      ret void
    }}"""


CALLER = storing("work", "call i32 @outer(i32 %lane)", "declare i32 @outer(i32)")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def factor_of(module, kernel="work"):
    """What the kernel multiplies each lane's id by."""
    out = np.zeros(64, np.int32)
    module.kernel(kernel).launch(out, grid=1, block=64)
    np.testing.assert_array_equal(out, out[1] * np.arange(64))
    return out[1]


@pytest.fixture
def make(llvm_tool):
    """Bitcode for a `.bc`, and llc's object for a `.o`."""

    def run(name, ir, gpu="gfx942"):
        Path("source.ll").write_text(ir)
        flags = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={gpu}", "-filetype=obj"]
        command = ["llc", *flags] if name.endswith(".o") else ["llvm-as"]
        llvm_tool(*command, "source.ll", "-o", name)
        return Path(name)

    return run


@pytest.fixture
def hip(llvm_tool):
    def run(name, source, *flags):
        Path(f"{name}.hip").write_text(LAUNCH + source)
        common = ["-x", "hip", "-nogpuinc", "-nogpulib", "-O2", "-fgpu-rdc", "-w"]
        gpus = ["--offload-arch=gfx90a", "--offload-arch=gfx942"]
        llvm_tool("clang", *common, *gpus, *flags, f"{name}.hip", "-o", name)
        return Path(name)

    return run


@pytest.mark.parametrize(
    "flags",
    [
        "-c --no-offload-new-driver",
        "-c --offload-device-only --gpu-bundle-output",
        "-c --offload-device-only --gpu-bundle-output --offload-compress",
        "-S -emit-llvm --offload-device-only --gpu-bundle-output",
        "-c --offload-new-driver",
    ],
)
def test_each_form_of_relocatable_device_code_links(hip, llvm_tool, flags):
    main, scale = (hip(*it, *flags.split()) for it in [("main", MAIN), ("scale", SCALE)])
    llvm_tool("llvm-ar", "rc", "libscale.a", scale)
    for device in ["cpu", "gcn"]:
        load = wavejit.Jit(device).load
        assert factor_of(load(main, arch="gfx942", merge=[scale])) == 3
        assert factor_of(load(main, arch="gfx90a:xnack-", link=[Path("libscale.a")])) == 5
    with pytest.raises(wavejit.OptionError, match="'gfx90a' and 'gfx942': choose one"):
        wavejit.Compiler().compile(main)
    with pytest.raises(wavejit.CompileError, match="none for gfx1100"):
        wavejit.Compiler().compile(main, arch="gfx1100")


def test_an_archive_supplies_only_the_members_that_are_needed(make, llvm_tool, cli):
    outer = """declare i32 @inner(i32)
    define i32 @outer(i32 %x) {
      %y = call i32 @inner(i32 %x)
      ret i32 %y
    }"""
    inner = "define i32 @inner(i32 %x) {\n%y = mul i32 %x, 7\nret i32 %y\n}"
    members = [
        make("inner.bc", inner + storing("of_inner", "mul i32 %lane, 2")),
        make("spare.bc", storing("spare", "call i32 @nowhere()", "declare i32 @nowhere()")),
        make("outer.bc", outer),
        make("late.bc", inner.replace("7", "9")),
    ]
    llvm_tool("llvm-ar", "rcs", "library.a", *members)
    cli("compile", make("k.bc", CALLER), "--link", "library.a", "--arch=gfx942", "-o", "k.hsaco")
    module = wavejit.Jit("gcn").load(Path("k.hsaco"))
    assert set(module.kernel_names) == {"work", "of_inner"}
    assert (factor_of(module), factor_of(module, "of_inner")) == (7, 2)


def test_merged_modules_keep_every_kernel_and_share_their_variables(cli):
    use = "load i32, ptr addrspace(1) @factor\n%product = mul i32 %value, %lane"
    second = storing("second", use, "@factor = external addrspace(1) global i32")
    second = second.replace("store i32 %value", "store i32 %product")
    Path("first.ll").write_text(storing("first", "add i32 %lane, 0"))
    Path("second.ll").write_text(second.replace("define", "define internal"))
    Path("data.ll").write_text("@factor = addrspace(1) externally_initialized global i32 6")
    words = ["compile", "first.ll", "--arch=gfx942", "-o", "k.hsaco", "--merge", "second.ll"]
    cli(*words, "--merge", "data.ll")
    module = wavejit.Jit("gcn").load(Path("k.hsaco"))
    assert (factor_of(module, "first"), factor_of(module, "second")) == (1, 6)
    assert "'first'" in cli(*words, "--merge", "first.ll", status=1).stderr
    assert "overwrite" in cli(*words, "-o", "second.ll", status=1).stderr


def test_objects_are_linked_under_one_note(make, cli, llvm_tool):
    first = make("first.o", storing("work", "mul i32 %lane, 3"))
    second = make("second.o", storing("more", "mul i32 %lane, 4"))
    cli("compile", first, "--merge", second, "-o", "k.hsaco")
    listing = llvm_tool("llvm-readelf", "-h", "--notes", "k.hsaco")
    assert "DYN" in listing and listing.count("NT_AMDGPU_METADATA") == 1
    module = wavejit.Jit("gcn").load(Path("k.hsaco"))
    assert (factor_of(module), factor_of(module, "more")) == (3, 4)
    assert factor_of(wavejit.Jit("gcn").load(first, lazy=True)) == 3
    with pytest.raises(wavejit.DeviceError, match="machine code"):
        wavejit.Jit("cpu").load(first)


def test_what_cannot_be_linked_is_named(make, build, llvm_tool):
    caller = make("caller.o", CALLER).resolve()
    make("callee.o", "define i32 @outer(i32 %x) { ret i32 %x }")
    make("other.o", storing("other", "add i32 0, 0"), "gfx90a")
    assert "outer" in build(caller, status=1)
    assert "'outer' is called from another object" in build(caller, "--link", "callee.o", status=1)
    assert "'callee.o' cannot be linked" in build(CALLER, "--link", "callee.o", status=1)
    assert "made for gfx90a, not for gfx942" in build(Path("other.o"), status=1)
    assert "made for gfx90a, not for gfx942" in build(caller, "--merge", "other.o", status=1)
    llvm_tool("llvm-ar", "rc", "--thin", "thin.a", "callee.o")
    assert "thin archive" in build(CALLER, "--link", "thin.a", status=1)
    llvm_tool("llvm-ar", "rc", "whole.a", make("k.bc", CALLER))
    assert "archive is damaged" in build(Path("whole.a").read_bytes()[:-40], status=1)


def test_a_damaged_object_never_ends_the_host(make):
    whole = make("k.o", storing("work", "mul i32 %lane, 3")).read_bytes()
    compiler, rng, refused = wavejit.Compiler(cache=False), np.random.default_rng(0), 0
    for place in [*rng.integers(18, 64, 30), *rng.integers(len(whole) - 900, len(whole), 120)]:
        try:
            compiler.compile(whole[:place] + b"\x7f" + whole[place + 1 :])
        except wavejit.Error:
            refused += 1
    assert refused > 20
