"""A kernel for each AMDGPU intrinsic and each likely type, from LLVM's own definitions."""

import itertools
import json
import re
from dataclasses import dataclass

SCALARS = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double"}
OVERLOADS = {
    "iAny": ["i32", "i64", "i16"],
    "fAny": ["float", "half", "double", "bfloat"],
    "pAny": ["ptr addrspace(1)", "ptr addrspace(3)"],
    "vAny": ["<2 x i32>", "<4 x i32>", "<8 x half>", "<4 x half>"],
    "Any": ["i32", "float", "<4 x float>", "double", "<2 x half>", "<2 x bfloat>"],
}
# The two generations of RDNA give these the same names and other types.
MATRICES = {
    "wmma.f32.16x16x16.f16": [("<8 x float>", f"<{n} x half>") for n in (8, 16)]
    + [("<4 x float>", f"<{n} x half>") for n in (4, 16)],
    "wmma.f32.16x16x16.bf16": [("<8 x float>", f"<{n} x i16>") for n in (8, 16)],
    "wmma.f16.16x16x16.f16": [(f"<{n} x half>",) * 2 for n in (8, 16)],
    "wmma.f16.16x16x16.f16.tied": [("<16 x half>",) * 2],
    "wmma.bf16.16x16x16.bf16": [(f"<{n} x i16>",) * 2 for n in (8, 16)],
    "wmma.bf16.16x16x16.bf16.tied": [("<16 x i16>",) * 2],
    "wmma.i32.16x16x16.iu8": [("<8 x i32>", f"<{n} x i32>") for n in (2, 4)],
    "wmma.i32.16x16x16.iu4": [("<8 x i32>", "i32"), ("<8 x i32>", "<2 x i32>")],
    "wmma.f32.16x16x16.fp8.fp8": [("<8 x float>", "<2 x i32>")],
    "swmmac.f32.16x16x32.f16": [("<8 x float>", "<8 x half>", "<16 x half>", "i16")],
}
# The back end's own, those of graphics shaders, and all but one shape of each image operation.
LEFT_OUT = re.compile(
    r"(if|else|loop|if\.break|end\.cf|cs\.chain|call\.whole\.wave|init\..*|unreachable|dead"
    r"|set\.inactive\.chain\.arg|addrspacecast\..*|reloc\.constant|.*\.(1d|3d|cube|\dd\w+)(\..*)?"
    r"|image\.(sample|gather4)\.\w+\.\w+\..*)$"
)


@dataclass(frozen=True)
class Call:
    name: str
    result: str
    arguments: tuple  # of a type, and a constant or None

    def __str__(self):
        listed = (f"{kind} {value or ''}".strip() for kind, value in self.arguments)
        return f"{self.result} {self.name}({', '.join(listed)})"

    def kernel(self):
        values = [f"{kind} {value or f'%a{i}'}" for i, (kind, value) in enumerate(self.arguments)]
        parameters = "".join(f", {value}" for value in values if "%" in value)
        body = f"call {self.result} @llvm.amdgcn.{self.name}({', '.join(values)})"
        if self.result != "void":
            body = f"%r = {body}\n  store {self.result} %r, ptr addrspace(1) %out"
        return (
            'target triple = "amdgcn-amd-amdhsa"\n'
            f"define amdgpu_kernel void @k(ptr addrspace(1) %out{parameters}) {{\n"
            f"  {body}\n  ret void\n}}\n"
        )


def spell(record, overloads):
    """None for a type that no kernel can pass."""
    kinds, machine_type = record["!superclasses"], record["VT"]["def"]
    if "LLVMMatchType" in kinds:
        return overloads[record.get("Number", record.get("OverloadIndex"))]
    if "LLVMQualPointerType" in kinds:
        return f"ptr addrspace({record['Sig'][1] if len(record['Sig']) > 1 else 0})"
    match = re.fullmatch(r"(?:v(\d+))?(i\d+|b?f\d+)", machine_type)
    if match is None:
        return None
    scalar = SCALARS.get(match[2], match[2])
    return f"<{match[1]} x {scalar}>" if match[1] else scalar


def image_types(name, open_types):
    """Its data and its coordinates, and then the descriptors of the image and the sampler."""
    usual = {"iAny": "i32", "fAny": "float", "Any": "i32" if "atomic" in name else "float"}
    chosen = [usual.get(it["VT"]["def"], "<3 x float>") for it in open_types]
    if re.search(r"gather4|sample|getlod", name):
        chosen[-2:] = "<8 x i32>", "<4 x i32>"
    elif "bvh" not in name:
        chosen[-1] = "<8 x i32>"
    if "gather4" in name:
        chosen[0] = "<4 x float>"
    return [[it] for it in chosen]


def calls_of(name, intrinsic, records):
    results = [records[it["def"]] for it in intrinsic["RetTypes"]]
    types = results + [records[it["def"]] for it in intrinsic["ParamTypes"]]
    properties = [records[it["def"]] for it in intrinsic["IntrProperties"]]
    immediate = {it["ArgNo"] - 1 for it in properties if "ImmArg" in it["!superclasses"]}
    is_open = [it["VT"]["def"] in OVERLOADS for it in types]
    choices = [OVERLOADS[it["VT"]["def"]] for it in itertools.compress(types, is_open)]
    if name.startswith("image."):
        choices = image_types(name, list(itertools.compress(types, is_open)))
    # The first overloaded type varies, and the rest keep their commonest.
    varied = itertools.product(*choices[:1], *(choice[:1] for choice in choices[1:]))
    if ".num" in name:  # its result and its operand are overloaded apart
        varied = [(kind, "ptr addrspace(1)", kind) for kind in ("float", "double")]
    if "wmma" in name:  # each takes one or two shapes, which its definition does not state
        varied = MATRICES.get(name, [])
    for overloads in varied:
        chosen = iter(overloads)
        spelt = [
            next(chosen) if takes else spell(it, overloads)
            for it, takes in zip(types, is_open, strict=True)
        ]
        if None in spelt:
            return
        returned, parameters = spelt[: len(results)], spelt[len(results) :]
        result = f"{{{', '.join(returned)}}}" if len(returned) > 1 else [*returned, "void"][0]
        for size in ("4", "12", "16") if re.search(r"load\.(to\.)?lds", name) else (None,):
            first = min(immediate, default=None)
            constants = dict.fromkeys(immediate, "zeroinitializer")
            if size or name.startswith("image."):
                constants[first] = size or "1"  # the bytes to copy, or the channels to read
            arguments = tuple((kind, constants.get(i)) for i, kind in enumerate(parameters))
            yield Call(name, result, arguments)


def all_calls(llvm_tool, headers):
    text = llvm_tool("llvm-tblgen", "--dump-json", "-I", headers, headers / "llvm/IR/Intrinsics.td")
    records = json.loads(text)
    calls = []
    for key in records["!instanceof"]["Intrinsic"]:
        name = records[key]["LLVMName"] or "llvm." + key.removeprefix("int_").replace("_", ".")
        short = name.removeprefix("llvm.amdgcn.")
        if short != name and not LEFT_OUT.match(short):
            calls += calls_of(short, records[key], records)
    return calls
