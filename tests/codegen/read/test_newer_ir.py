import re

import numpy as np
import pytest

import wavejit
from wavejit.triton import respell


def constant(type_name, literal):
    return respell(f"  %y = fadd {type_name} %x, {literal}\n").split()[-1]


@pytest.mark.parametrize(
    ("type_name", "literal", "expected"),
    [
        ("float", "-inf", "0xFFF0000000000000"),
        ("float", "+qnan", "0x7FF8000000000000"),
        ("float", "+snan(0x1)", "0x7FF0000020000000"),
        ("float", "f0x3FB8AA3B", "0x3FF7154760000000"),
        ("float", "-0x1.8p+1", "0xC008000000000000"),
        ("float", "2.500000e-01", "2.500000e-01"),
        ("<2 x half>", "+inf", "0xH7C00"),
        ("bfloat", "+nan(0x3F)", "0xR7FFF"),
        ("bfloat", "3.007810e-01", "0xR3E9A"),
        ("double", "f0x3FE5555555555555", "0x3FE5555555555555"),
        ("double", "1.000000e-01", "1.000000e-01"),
    ],
)
def test_constants_keep_their_bits(type_name, literal, expected):
    assert constant(type_name, literal) == expected


def value_of(old):
    if old.startswith("0xH"):
        return float(np.uint16(int(old[3:], 16)).view("f2"))
    return float(np.uint64(int(old, 16)).view("f8")) if old.startswith("0x") else float(old)


@pytest.mark.parametrize(
    ("type_name", "dtype", "powers"),
    [("float", np.float32, (-44, 37)), ("half", np.float16, (-8, 3))],
)
def test_decimals_round_as_numpy_rounds_them(type_name, dtype, powers):
    rng = np.random.default_rng(7)
    for value in rng.standard_normal(300) * 10.0 ** rng.integers(*powers, 300):
        literal = f"{value:.6e}"
        assert value_of(constant(type_name, literal)) == float(dtype(literal))


def test_each_constant_takes_its_own_type():
    line = "  %r = call float @llvm.f.float(half -inf, double -inf, float %half, <1 x float> splat"
    assert re.findall(r"0x\w+", respell(line + " (float -inf))")) == [
        "0xHFC00",
        "0xFFF0000000000000",
        "0xFFF0000000000000",
    ]


def test_strings_and_comments_stay_text():
    ir = '@s = constant [9 x i8] c"float -inf = fadd x"\n; float 0.1\n'
    assert respell(ir) == ir


def test_older_ir_comes_back_unchanged(corpus):
    for file in (corpus / "triton").glob("*.ll"):
        assert respell(file.read_text()) == file.read_text()


def test_attributes_keep_their_meaning():
    modes = "denormal_fpenv(dynamic, float: preservesign|ieee)"
    ir = f'attributes #0 = {{ {modes} "uniform-work-group-size" }}'
    assert respell(ir) == (
        'attributes #0 = { "denormal-fp-math"="dynamic" '
        '"denormal-fp-math-f32"="preserve-sign,ieee" "uniform-work-group-size"="true" }'
    )


def kernel(body="", attributes="", before="", parameter=""):
    return f"""{before}
define amdgpu_kernel void @k(ptr addrspace(1) {parameter} %p, i32 %n) {attributes} {{
  {body}
  ret void
}}"""


LOOP = """br label %again
again:
  %more = load volatile i1, ptr addrspace(1) %p
  br i1 %more, label %again, label %done, !llvm.loop !0
done:"""
COPY = "(ptr addrspace(1) %p, ptr addrspace(3) null, i32 4, i32 0, i32 0)"
UNIT = '!llvm.dbg.cu = !{{!0}}\n!1 = !DIFile(filename: "a", directory: "")\n!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1{})'  # noqa: E501

# A template, with the newer spelling and LLVM 22's.
SPELLINGS = {
    "triple": (
        lambda it: kernel(before=f'target triple = "{it}-amd-amdhsa"'),
        "amdgpu9.42",
        "amdgcn",
    ),
    "family triple": (
        lambda it: kernel(before=f'target triple = "{it}-amd-amdhsa"'),
        "amdgpu9",
        "amdgcn",
    ),
    "null flags": (lambda it: kernel(before=f'target datalayout = "e-{it}:32:32-A5"'), "po3", "p3"),
    "denormals": (
        lambda it: kernel(attributes=it),
        "denormal_fpenv(float: preservesign)",
        '"denormal-fp-math-f32"="preserve-sign"',
    ),
    "uniform": (
        lambda it: kernel(attributes=it),
        '"uniform-work-group-size"',
        '"uniform-work-group-size"="true"',
    ),
    "nooutline": (lambda it: kernel(attributes=it), "nooutline", '"nooutline"'),
    "noipa": (lambda it: kernel(attributes=it), "noipa", ""),
    "flatten": (lambda it: kernel(attributes=it), "flatten", ""),
    "nofreeobj": (lambda it: kernel(parameter=it), "nofreeobj", ""),
    "dead_on_return": (lambda it: kernel(parameter=it), "dead_on_return(4)", ""),
    "target_mem": (
        lambda it: kernel(attributes=f"memory(readwrite, {it})"),
        "target_mem: none",
        "target_mem0: none, target_mem1: none",
    ),
    "sitofp": (lambda it: kernel(f"%x = sitofp{it} i32 %n to float"), " nnan nsz", ""),
    "uitofp": (lambda it: kernel(f"%x = uitofp{it} i32 %n to float"), " nneg fast", ""),
    "byte type": (
        lambda it: kernel(f"store <2 x {it}> zeroinitializer, ptr addrspace(1) %p"),
        "b16",
        "i16",
    ),
    "byte cast": (
        lambda it: kernel("%x = {} ptr addrspace(1) %p to {}".format(*it.split())),
        "bitcast b64",
        "ptrtoint i64",
    ),
    "no vectorising": (
        lambda it: kernel(LOOP, before=f'!0 = distinct !{{!0, !{{!"llvm.loop.vectorize.{it}}}}}'),
        'disable"',
        'enable", i1 false',
    ),
    "no distributing": (
        lambda it: kernel(LOOP, before=f'!0 = distinct !{{!0, !{{!"llvm.loop.distribute.{it}}}}}'),
        'disable"',
        'enable", i1 false',
    ),
    "dialect": (
        lambda it: kernel(before=UNIT.format(it)),
        ", dialect: DW_LLVM_LANG_DIALECT_simt",
        "",
    ),
    "global copy": (
        lambda it: kernel(f"call void @llvm.amdgcn.global.load.{it}{COPY}"),
        "async.lds",
        "lds",
    ),
    "generic copy": (
        lambda it: kernel(f"call void @llvm.amdgcn.load.{it}.p1{COPY}"),
        "async.to.lds",
        "to.lds",
    ),
    "mark": (lambda it: kernel(f"\n{it}"), "call void @llvm.amdgcn.asyncmark()", ""),
    "wait": (
        lambda it: kernel(f"call void @llvm.amdgcn.{it}"),
        "wait.asyncmark(i16 0)",
        "s.waitcnt(i32 3952)",
    ),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_each_spelling_becomes_one_that_llvm_22_reads(name, llvm_tool, compile_ir, tmp_path):
    template, newer, ours = SPELLINGS[name]
    assert respell(template(newer)) == template(ours) == respell(template(ours))
    (tmp_path / "k.ll").write_text(template(ours))
    llvm_tool("llvm-as", tmp_path / "k.ll")
    assert compile_ir(template(newer)) == compile_ir(template(ours))


def test_labels_that_look_like_new_words_stay():
    ir = kernel("br label %b32\nb32:\n br label %noipa\nnoipa:")
    assert respell(ir) == ir


def test_the_triple_names_the_gpu(compile_ir):
    ir = kernel(before='target triple = "amdgpu9.0a-amd-amdhsa"')
    assert compile_ir(ir, arch=None).arch == "gfx90a"
    with pytest.raises(wavejit.CompileError, match="made for 'gfx90a'"):
        compile_ir(ir, arch="gfx1100")
    assert compile_ir(ir, arch="gfx1100", retarget=True).arch == "gfx1100"


def test_line_and_column_are_those_of_the_users_text(compile_ir):
    line = "%x = select i1 true, float -inf, float f0x3F800000 twirl"
    with pytest.raises(wavejit.ParseError, match="newer than LLVM 22.*'twirl'") as caught:
        compile_ir(kernel(f"%y = fadd float 0.1, +qnan\n{line}"))
    assert (caught.value.line, caught.value.column) == (4, line.index("twirl") + 1)
    assert line in str(caught.value)


@pytest.mark.parametrize(
    ("body", "construct"),
    [
        ("%x = atomicrmw elementwise add ptr addrspace(1) %p, i32 1 monotonic", "elementwise"),
        ("%x = call i32 @llvm.amdgcn.s.alloc.vgpr(i32 1)", "llvm.amdgcn.s.alloc.vgpr"),
    ],
)
def test_what_has_no_translation_is_named(compile_ir, body, construct):
    with pytest.raises(wavejit.Error, match="newer than LLVM 22") as caught:
        compile_ir(kernel(body))
    assert construct in str(caught.value)


def test_the_newer_denormal_mark_keeps_the_hardwares_atomic(compile_ir):
    ir = """define amdgpu_kernel void @k(ptr addrspace(1) %p, float %x) {
      %old = atomicrmw fadd ptr addrspace(1) %p, float %x syncscope("agent") monotonic,
        !amdgpu.no.fine.grained.memory !0, !atomic.ignore.denormal.mode !0
      ret void
    }
    !0 = !{}"""
    assert "global_atomic_add_f32" in compile_ir(ir, arch="gfx90a").disassemble()


def test_target_flags_become_the_targets_settings(compile_ir):
    ir = """define amdgpu_kernel void @k() { ret void }
    !llvm.module.flags = !{!0, !1}
    !0 = !{i32 1, !"amdgpu.xnack", i32 0}
    !1 = !{i32 1, !"amdgpu.sramecc", i32 1}"""
    assert compile_ir(ir).arch == "gfx942:sramecc+:xnack-"
    with pytest.raises(wavejit.CompileError, match="made for xnack-"):
        compile_ir(ir, arch="gfx942:xnack+")


def test_a_values_name_does_not_keep_a_mark():
    ir = "%tile.lds.base = add i32 0, 0\ncall void @llvm.amdgcn.wait.asyncmark(i16 0)\n"
    assert "s.waitcnt" in respell(ir)


def test_debug_information_survives_a_functions_own_types_and_statics(build, llvm_tool):
    ir = """@seen = internal addrspace(1) global i32 0, !dbg !5
    define amdgpu_kernel void @k() !dbg !3 {
      store volatile i32 1, ptr addrspace(1) @seen, !dbg !DILocation(line: 7, scope: !3)
      ret void
    }
    !llvm.dbg.cu = !{!0}
    !llvm.module.flags = !{!2}
    !0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
    !1 = !DIFile(filename: "k.hip", directory: "")
    !2 = !{i32 2, !"Debug Info Version", i32 3}
    !3 = distinct !DISubprogram(name: "k", file: !1, type: !DISubroutineType(types: !{null}),
      spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !{!4, !5})
    !4 = !DIDerivedType(tag: DW_TAG_typedef, name: "Count", scope: !3,
      baseType: !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed))
    !5 = !DIGlobalVariableExpression(var: !6, expr: !DIExpression())
    !6 = distinct !DIGlobalVariable(name: "seen", scope: !3, file: !1, type: !4, isLocal: true,
      isDefinition: true)"""
    dump = llvm_tool("llvm-dwarfdump", "--debug-info", "--debug-line", build(ir).path)
    assert '"Count"' in dump and '"seen"' in dump and re.search(r"^0x\w+ +7 ", dump, re.M)
