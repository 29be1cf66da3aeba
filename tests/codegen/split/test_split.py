"""What ties kernels together must survive the split."""

import re

import comgr_reader
import pytest


def kernels(body, names="ab"):
    rest = f"(ptr addrspace(1) %out, i32 %i) {{\n{body}\nret void\n}}\n"
    return "".join(f"define amdgpu_kernel void @{name}{rest}" for name in names)


def reading(variable, space=1):
    return f"""%slot = getelementptr i32, ptr addrspace({space}) {variable}, i32 %i
    %x = load i32, ptr addrspace({space}) %slot
    store i32 %x, ptr addrspace(1) %out"""


@pytest.fixture
def symbols(llvm_tool):
    def run(path):
        lines = llvm_tool("llvm-nm", "--defined-only", path).splitlines()
        return [(line.split()[2], int(line.split()[0], 16)) for line in lines]

    return run


def test_linkage_module_has_stock_code_and_one_of_each_global(build, corpus, instructions, symbols):
    module = corpus / "clang/linkage.gfx942.ll"
    split, whole = build(module, "--interleave", 0), build(module, "--interleave", 0, "--no-split")
    assert (split.report["partitions"], whole.report["partitions"]) == (7, 1)
    assert split.report["kernels"] == whole.report["kernels"]
    assert split.report["globals"] == whole.report["globals"]
    for name in split.kernels:
        assert instructions(split.path)[name] == instructions(whole.path)[name]
    names = [name for name, _ in symbols(split.path)]
    assert [names.count(name) for name in ("next_ticket", "primes", "operations")] == [1, 1, 1]
    addresses = dict(symbols(split.path))
    assert addresses["ticket_alias"] == addresses["next_ticket"]


@pytest.mark.parametrize("linkage", ["", "internal", "private", "linkonce_odr", "weak", "common"])
def test_kernels_address_one_copy_of_a_mutable_global(build, llvm_tool, linkage):
    ir = f"@count = {linkage} dso_local addrspace(1) global i32 0\n" + kernels(
        "%x = atomicrmw add ptr addrspace(1) @count, i32 %i monotonic\n"
        "store i32 %x, ptr addrspace(1) %out"
    )
    code = build(ir)
    assert code.report["partitions"] == 2
    listing = llvm_tool("llvm-objdump", "-d", code.path)
    sums = re.findall(r"s_getpc.*\n\ts_add_u32 .*, (0x\w+) +// (\w+):", listing)
    assert len(sums) == 2
    assert len({int(offset, 16) + int(place, 16) for offset, place in sums}) == 1


@pytest.mark.parametrize(
    "definition",
    ["internal addrspace(1) global", "addrspace(1) constant", "linkonce_odr addrspace(1) constant"],
)
def test_a_table_that_nothing_writes_still_folds(build, instructions, definition):
    ir = f"@table = {definition} [2 x i32] [i32 1234, i32 5]\n"
    code = build(ir + kernels(reading("@table").replace("%i", "0")))
    assert code.report["partitions"] == 2
    assert all(hex(1234) in text for text in instructions(code.path).values())


def test_a_large_table_is_stored_once(build):
    size = 1 << 18
    ir = f'@table = private addrspace(4) constant [{size} x i8] c"{"x" * size}"\n'
    code = build(ir + kernels(reading("@table", 4), "abcd"))
    assert code.report["partitions"] == 4
    assert code.path.stat().st_size < 2 * size


def test_a_constant_whose_address_is_compared_keeps_one_address(build, symbols):
    ir = "@mark = internal addrspace(1) constant i32 7\n"
    code = build(ir + kernels("store ptr addrspace(1) @mark, ptr addrspace(1) %out"))
    assert [name for name, _ in symbols(code.path)].count("mark") == 1


def test_a_function_pointer_stays_with_the_kernel_that_calls_it(build, symbols):
    ir = """
    @slot = addrspace(1) global ptr null
    @tile = internal addrspace(3) global [32 x i32] poison
    define internal void @target() {
      store volatile i32 1, ptr addrspace(3) @tile
      ret void
    }"""
    ir += kernels("store ptr @target, ptr addrspace(1) @slot", "a")
    ir += kernels("%f = load ptr, ptr addrspace(1) @slot\ncall void %f()", "b") + kernels("", "c")
    split, whole = build(ir), build(ir, "--no-split")
    assert split.report["partitions"] == 2
    assert split.kernels["b"] == whole.kernels["b"]
    assert split.kernels["b"]["lds_bytes"] == 128
    assert [name for name, _ in symbols(split.path)].count("target") == 1


def test_printf_formats_are_listed_once_in_one_note(build, llvm_tool):
    ir = "declare i32 @printf(ptr addrspace(4), ...)\n"
    for name in "ab":
        ir += f'@{name}.text = private addrspace(4) constant [5 x i8] c"{name} %d\\00"\n'
        ir += kernels(
            f"call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) @{name}.text, i32 %i)", name
        )
    code = build(ir)
    notes = llvm_tool("llvm-readelf", "--notes", code.path)
    assert code.report["partitions"] == notes.count("hidden_printf_buffer") == 2
    formats = dict(re.findall(r"'0:0:(\w+),(\w) %d'", notes))
    assert sorted(formats.values()) == ["a", "b"]
    assert len(comgr_reader.read_kernels(code.path.read_bytes(), ["name"])) == 2


def test_debug_information_survives_in_every_unit(build, corpus, llvm_tool, tmp_path):
    flags = ["-x", "hip", "-std=c++20", "--cuda-device-only", "--no-gpu-bundle-output", "-nogpuinc"]
    flags += ["-nogpulib", "--offload-arch=gfx942", "-O3", "-Xclang", "-disable-llvm-passes", "-g"]
    source, ir = corpus / "clang/linkage.hip", tmp_path / "debug.bc"
    llvm_tool("clang", *flags, "-emit-llvm", "-c", source, "-o", ir)
    code = build(ir)
    assert code.report["partitions"] > 1
    assert not [warning for warning in code.report["warnings"] if "debug" in warning]
    dwarf = llvm_tool("llvm-dwarfdump", "--debug-info", code.path)
    assert all(f'("{name}")' in dwarf for name in [*code.kernels, "next_ticket"])


def test_internal_and_hidden_kernels_can_be_looked_up(build, llvm_tool):
    ir = kernels("", "a").replace("define", "define internal")
    ir += kernels("", "b").replace("define", "define hidden")
    ir += kernels("", "c").replace("define amdgpu", "define linkonce_odr spir")
    exported = llvm_tool("llvm-nm", "--dynamic", build(ir).path).split()
    assert {"a.kd", "b.kd", "c.kd"} <= set(exported)


@pytest.mark.parametrize("linkage", ["", "linkonce_odr", "weak", "internal"])
def test_a_large_shared_callee_is_not_inlined_for_having_one_caller_in_its_unit(build, linkage):
    stores = "store volatile i32 1, ptr addrspace(1) %out\n" * 2100
    ir = f"define {linkage} hidden void @large(ptr addrspace(1) %out) {{\n{stores}ret void\n}}\n"
    ir = ir.replace("internal hidden", "internal")
    ir += kernels("call void @large(ptr addrspace(1) %out)")
    split, whole = build(ir), build(ir, "--no-split")
    for name in "ab":
        assert split.kernels[name]["code_bytes"] <= whole.kernels[name]["code_bytes"]


def chain(count, attributes):
    steps = "".join(f"%a{i + 1} = mul i32 %a{i}, %a{i // 2}\n" for i in range(100))
    ir = ""
    for link in range(count):
        start = f"call i32 @h{link + 1}(i32 %x)" if link + 1 < count else "add i32 %x, 1"
        ir += f"define internal i32 @h{link}(i32 %x) {attributes} {{\n%a0 = {start}\n{steps}"
        ir += "ret i32 %a100\n}\n"
    return ir


CALL = "%y = call i32 @h0(i32 %i)\nstore i32 %y, ptr addrspace(1) %out"
TABLE = f'@table = internal addrspace(4) constant [16384 x i8] c"{"xy" * 8192}"\n'
MANY = [f"k{i}" for i in range(32)]


@pytest.mark.parametrize(
    "ir",
    [chain(8, "noinline") + kernels(CALL, MANY), TABLE + kernels(reading("@table", 4), MANY)],
    ids=["helpers", "table"],
)
def test_copies_stay_within_twice_the_bytes_of_the_whole(build, ir):
    split, whole = build(ir), build(ir, "--no-split")
    assert split.path.stat().st_size <= 2 * whole.path.stat().st_size


def test_a_kernel_that_shares_nothing_is_not_merged_with_those_that_do(compile_ir):
    ir = chain(8, "noinline") + kernels(CALL, MANY) + kernels("", ["apart"])
    assert list(compile_ir(ir, only=["apart"]).kernels) == ["apart"]


@pytest.mark.parametrize("name", [".Lstate", "a@b", "a b", ""])
def test_a_shared_local_variable_may_have_any_name(build, name):
    name = f'@"{name}"' if name else "@0"
    update = f"%x = atomicrmw add ptr addrspace(1) {name}, i32 1 monotonic"
    ir = f"{name} = internal addrspace(1) global i32 0\n"
    code = build(ir + kernels(update + "\nstore i32 %x, ptr addrspace(1) %out"))
    assert (code.report["partitions"], code.report["globals"]) == (2, [])
