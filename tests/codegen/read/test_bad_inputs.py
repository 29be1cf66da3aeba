"""One bad module costs one error that names its cause, and an odd file is read like a clean one."""

import re
import struct
import subprocess
import sys

import pytest


def kernel(body="", before="", attributes="", name="work"):
    head = f"define amdgpu_kernel void @{name}(ptr addrspace(1) %p) {attributes}"
    return f"{before}\n{head} {{\n{body}\nret void\n}}\n"


def computing(type_, expression):
    load, store = (
        f"%x = load {type_}, ptr addrspace(1) %p",
        f"store {type_} %r, ptr addrspace(1) %p",
    )
    return kernel(f"{load}\n%r = {expression}\n{store}")


def chain(first, link, length):
    return first + "".join(link.format(i, i + 1) for i in range(length))


@pytest.mark.parametrize("flags", [[], ["--isolate"]])
def test_every_listed_file_gets_its_outcome(wavejit_binary, corpus, flags):
    command = [sys.executable, corpus.parent / "bad/check.py", wavejit_binary, "--", *flags]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    assert done.stdout == "35 passed, 0 failed\n"


LDS = "store volatile i8 1, ptr addrspace(3) @{}\n"
HELPER = (
    "define {} @helper({}) noinline {{\nstore volatile i8 1, ptr addrspace(1) null\nret void\n}}"
)
FAULTS = {
    "matrix core": (
        kernel("call void @llvm.amdgcn.s.wait.loadcnt(i16 0)"),
        "s.wait.loadcnt.*gfx942",
    ),
    "foreign intrinsic": (computing("i32", "call i32 @llvm.nvvm.read.ptx.sreg.tid.x()"), "nvvm"),
    "host intrinsic": (computing("ptr", "call ptr @llvm.frameaddress.p0(i32 0)"), "frameaddress"),
    "narrow compare": (
        computing("i32", "call i32 @llvm.amdgcn.icmp(i32 %x, i32 3, i32 32)"),
        "icmp",
    ),
    "quad float": (computing("fp128", "fmul fp128 %x, %x"), "wider than double"),
    "wide atomic": (computing("i128", "atomicrmw add ptr addrspace(1) %p, i128 %x seq_cst"), "128"),
    "foreign scope": (kernel('fence syncscope("block") seq_cst'), "syncscope 'block'"),
    "foreign type": (
        computing('target("spirv.Image")', 'freeze target("spirv.Image") %x'),
        "spirv",
    ),
    "asm operand": (kernel('call void asm sideeffect "s_nop $5", ""()'), "operand number"),
    "private cast": (
        computing("ptr addrspace(3)", "addrspacecast ptr addrspace(5) null to ptr addrspace(3)"),
        "addrspacecast",
    ),
    "private global": (kernel(before="@g = addrspace(5) global i32 0"), "address space 5"),
    "zeroed LDS": (kernel(LDS.format("g"), "@g = addrspace(3) global i8 0"), "initialised"),
    "LDS sum": (
        kernel(
            LDS.format("a") + LDS.format("b"),
            "".join(f"@{name} = addrspace(3) global [40000 x i8] poison\n" for name in "ab"),
        ),
        "80000 bytes of LDS, 14464 over",
    ),
    "LDS past 64 bits": (
        kernel(LDS.format("g"), f"@g = addrspace(3) global [{2**62} x i32] poison"),
        "LDS",
    ),
    "frame past 32 bits": (kernel(f"%a = alloca [{2**32 + 4} x i8], addrspace(5)"), "stack"),
    "undefined global": (
        kernel("store i8 1, ptr addrspace(1) @g", "@g = external addrspace(1) global i8"),
        "undefined symbol 'g'",
    ),
    "convention": (
        kernel("call void @helper()", HELPER.format("fastcc void", "")),
        "calling convention",
    ),
    "signature": (
        kernel("call void @helper(double 1.0)", HELPER.format("void", "float %x")),
        "signature",
    ),
    "shader": (kernel(before=HELPER.format("amdgpu_cs void", "")), "amdgpu_kernel"),
    "block size": (kernel(attributes='"amdgpu-flat-work-group-size"="1,2048"'), "1,2048"),
    "required block": (
        kernel(attributes="!reqd_work_group_size !{i32 64, i32 64, i32 1}"),
        "reqd_work",
    ),
    "data section": (kernel(attributes='section ".data"'), r"\.data"),
    "versioned name": (kernel(name='"work@1"'), "looked up"),
    "wide integer": (computing("i4096", "mul i4096 %x, %x"), "4096 bits.*limit"),
    "alignment": (kernel(attributes=f"align {2**30}"), "alignment.*limit"),
    "stored data": (
        kernel(before=f"@g = addrspace(4) constant [{2**32} x i8] zeroinitializer"),
        "limit",
    ),
    "named types": (
        kernel(
            before=chain("%t0 = type {i8}\n", "%t{1} = type {{%t{0}}}\n", 3000)
            + "@g = external addrspace(1) global %t3000"
        ),
        "nested",
    ),
    "doubling types": (
        chain("%t0 = type {i8}\n", "%t{1} = type {{%t{0}, %t{0}}}\n", 20)
        + computing("%t20", "freeze %t20 %x"),
        "aggregate",
    ),
    "metadata chain": (
        kernel(before=chain("!0 = !{}\n", "!{1} = !{{!{0}}}\n", 110_000) + "!all = !{!110000}"),
        "metadata nested",
    ),
    "kernel count": ("".join(kernel(name=f"k{i}") for i in range(65_537)), "too many kernels"),
    "pasted space": (kernel("\u00a0ret void"), "3:1.*non-breaking space"),
    "coloured": ("\x1b[32m" + kernel(), "colour code"),
    "NVPTX": ('target triple = "nvptx64-nvidia-cuda"' + kernel(), "NVPTX"),
    "graphics triple": ('target triple = "amdgcn-amd-amdpal"' + kernel(), "amdpal"),
    "SPIR-V": (struct.pack("<5I", 0x07230203, 0x10000, 0, 1, 0), "SPIR-V"),
    "MLIR bytecode": (b"ML\xefR\x0d", "MLIR"),
    "binary": (bytes(range(256)), "binary data"),
    "newer clang": (
        kernel(attributes="novel") + '!0 = !{!"clang version 24.0.0"}',
        r"newer LLVM \(24\)",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_refused_by_its_cause(build, fault):
    ir, cause = FAULTS[fault]
    assert re.search(cause, build(ir, status=1))


def test_other_formats_are_named(build, corpus, saxpy):
    assert "MLIR" in build((corpus / "mlir/matvec.mlir").read_bytes(), status=1)
    assert "HIP" in build((corpus / "clang/saxpy.hip").read_bytes(), status=1)
    assert "HSACO" in build(build(saxpy).path.read_bytes(), status=1)


def test_a_file_as_people_save_it_gives_the_clean_files_bytes(build, saxpy, llvm_tool, tmp_path):
    text = saxpy.read_text()
    windows = text.replace("\n", "\r\n")
    llvm_tool("llvm-as", saxpy, "-o", tmp_path / "größe x.bc")
    bitcode = (tmp_path / "größe x.bc").read_bytes()
    wrapped = struct.pack("<5I", 0x0B17C0DE, 0, 20, len(bitcode), 0) + bitcode
    forms = [windows, text.replace("\n", "\r"), text.rstrip(), tmp_path / "größe x.bc", wrapped]
    forms += [windows.encode(name) for name in ("utf-8-sig", "utf-16", "utf-32")] + [
        ("\ufeff" + windows).encode("utf-16-be")
    ]
    clean = build(saxpy).path.read_bytes()
    for form in forms:
        assert build(form, "--no-cache").path.read_bytes() == clean


def test_old_intrinsic_names_and_typed_pointers_are_upgraded(build):
    call = "@llvm.amdgcn.atomic.inc.i32.p1i32(i32 addrspace(1)* %p, i32 9, i32 2, i32 0, i1 0)"
    old = """
    declare i32 @llvm.amdgcn.atomic.inc.i32.p1i32(i32 addrspace(1)*, i32, i32, i32, i1)
    declare i32 @llvm.amdgcn.readfirstlane(i32)
    define amdgpu_kernel void @work(i32 addrspace(1)* %p) {
      %x = call i32 CALL
      %y = call i32 @llvm.amdgcn.readfirstlane(i32 %x)
      store i32 %y, i32 addrspace(1)* %p
      ret void
    }"""
    assert list(build(old.replace("CALL", call)).kernels) == ["work"]


def test_bitcode_cut_anywhere_is_an_error(build, corpus):
    bitcode = (corpus / "clang/many_kernels.gfx942.bc").read_bytes()
    for size in (4, 21, 100, 4096, len(bitcode) // 2):
        assert "bitcode" in build(bitcode[:size], status=1)


@pytest.mark.parametrize("hint", ['unroll.count", !"4"', 'unroll.count"', 'vectorize.enable", !{}'])
def test_a_loop_hint_without_its_number_is_named(hint, build):
    ir = f"""define amdgpu_kernel void @spin(i1 %again) {{
      br label %loop
    loop:
      br i1 %again, label %loop, label %done, !llvm.loop !0
    done:
      ret void
    }}
    !0 = distinct !{{!0, !{{!"llvm.loop.{hint}}}}}"""
    assert "must be one integer" in build(ir, status=1)


@pytest.mark.parametrize(
    "instruction",
    [
        "call void @missing()",
        "call void @k()",
        "store volatile i32 0, ptr addrspace(4) inttoptr (i64 8 to ptr addrspace(4))",
        'fence syncscope("planet") acquire',
        "call void @llvm.amdgcn.s.wait.loadcnt(i16 0)",
    ],
)
def test_an_error_about_an_instruction_gives_its_source_line(build, instruction):
    ir = f"""declare void @missing()
    define amdgpu_kernel void @main() !dbg !3 {{
      {instruction}, !dbg !5
      ret void
    }}
    define amdgpu_kernel void @k() {{ ret void }}
    !llvm.module.flags = !{{!0}}
    !llvm.dbg.cu = !{{!1}}
    !0 = !{{i32 2, !"Debug Info Version", i32 3}}
    !1 = distinct !DICompileUnit(language: DW_LANG_Python, file: !2, emissionKind: LineTablesOnly)
    !2 = !DIFile(filename: "model.py", directory: "")
    !3 = distinct !DISubprogram(file: !2, type: !4, spFlags: DISPFlagDefinition, unit: !1)
    !4 = !DISubroutineType(types: !{{}})
    !5 = !DILocation(line: 42, scope: !3)"""
    assert "See model.py:42." in build(ir, "--preoptimized", status=1)


def test_a_files_name_is_not_blamed_on_llvm(build):
    assert "a file's name" in build("my kernels.ll", status=1)


def test_a_relocatable_object_is_no_code_object(cli, llvm_tool, saxpy, tmp_path):
    llvm_tool("llc", "-mcpu=gfx942", "-filetype=obj", saxpy, "-o", tmp_path / "k.o")
    assert "A compile links it" in cli("inspect", tmp_path / "k.o", status=1).stderr
