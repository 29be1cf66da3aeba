"""Rewrites the IR text of the newer LLVM inside Triton as LLVM 22 spells it.

Whatever has no rule here is left alone, and the compiler then refuses it by name.
"""

import functools
import re
import struct
from fractions import Fraction

_FORMATS = {"half": (5, 10), "bfloat": (8, 7), "float": (8, 23), "double": (11, 52)}
_FLOAT_TYPE = re.compile(r"(?<![\w.%@$!-])(half|bfloat|float|double)\b(?!\.)")
_FLOAT_LITERAL = re.compile(
    r"[ (]([+-](?:inf|qnan|s?nan\(0x[0-9A-Fa-f]+\))|f0x[0-9A-Fa-f]+|-?\d+\.\d+(?:e[+-]\d+)?)"
    r"(?![\w.])"
)
_STRING = re.compile(r'"[^"]*"')
_TRIPLE = re.compile(r'\ntarget triple = "amdgpu[\w.]*-')
_ATTRIBUTE_GROUP = re.compile(r"\nattributes #.*")
_DENORMAL_MODES = {"preservesign": "preserve-sign", "positivezero": "positive-zero"}
_FUSABLE = re.compile(r" = (fadd|fsub|fmul) ")
_WAIT_FOR_VECTOR_MEMORY = 0x0F70  # s_waitcnt vmcnt(0) on GFX9


def respell(ir: str, *, fuse: bool = False) -> str:
    """Returns Triton's LLVM IR in the spelling of LLVM 22. Older IR comes back unchanged.

    `fuse` lets multiplies and adds become FMAs. Triton passes that choice, `enable_fp_fusion`,
    to its code generator beside the IR.
    """
    text = _TRIPLE.sub('\ntarget triple = "amdgcn-', "\n" + ir, count=1)
    if ".load.async.lds(" in text:  # only GPUs that count these copies in vmcnt have them
        text = _respell_async_copies(text)
    text = _FLOAT_LITERAL.sub(_respell_literal, text)
    text = _ATTRIBUTE_GROUP.sub(_respell_attributes, text)
    if fuse:
        text = _FUSABLE.sub(lambda m: m[0] if _code_before(m) is None else m[0] + "contract ", text)
    return text[1:]


def _code_before(match: re.Match[str]) -> str | None:
    """The line up to the match, less its strings. None inside a string or a comment."""
    text, start = match.string, match.start()
    code = _STRING.sub("", text[text.rfind("\n", 0, start) + 1 : start])
    return None if '"' in code or ";" in code else code


def _respell_literal(match: re.Match[str]) -> str:
    # A constant has the floating-point type that its line named last.
    types = _FLOAT_TYPE.findall(_code_before(match) or "")
    return match[0][0] + _old_literal(match[1], types[-1]) if types else match[0]


@functools.lru_cache(maxsize=4096)
def _old_literal(literal: str, type_name: str) -> str:
    exponent_bits, fraction_bits = _FORMATS[type_name]
    sign = literal.startswith("-") << (exponent_bits + fraction_bits)
    infinity = ((1 << exponent_bits) - 1) << fraction_bits
    quiet = 1 << (fraction_bits - 1)
    if literal.startswith("f0x"):
        bits = int(literal[3:], 16)
    elif literal.endswith("inf"):
        bits = sign | infinity
    elif literal.endswith("qnan"):
        bits = sign | infinity | quiet
    elif literal.endswith(")"):
        payload = int(literal[literal.index("(") + 1 : -1], 16)
        bits = sign | infinity | payload | (0 if literal[1] == "s" else quiet)
    else:
        magnitude, exact = _nearest(abs(Fraction(literal)), exponent_bits, fraction_bits)
        if exact or type_name == "double":
            return literal
        bits = sign | min(magnitude, infinity)
    if type_name == "float":
        return f"0x{_widen(bits):016X}"
    return {"half": "0xH{:04X}", "bfloat": "0xR{:04X}", "double": "0x{:016X}"}[type_name].format(
        bits
    )


def _nearest(value: Fraction, exponent_bits: int, fraction_bits: int) -> tuple[int, bool]:
    """The bits of the nearest number, ties to even, and whether that number is `value` itself."""
    if value == 0:
        return 0, True
    least = 2 - (1 << (exponent_bits - 1))
    exponent = value.numerator.bit_length() - value.denominator.bit_length()
    exponent = max(exponent - (value < Fraction(2) ** exponent), least)
    significand = value / Fraction(2) ** (exponent - fraction_bits)
    return ((exponent - least) << fraction_bits) + round(significand), significand.denominator == 1


def _widen(bits: int) -> int:
    """LLVM 22 writes a float as the double of the same value."""
    if bits >> 23 & 0xFF == 0xFF:  # by hand, since converting would quieten a signalling NaN
        return bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7FFFFF) << 29
    return int.from_bytes(struct.pack(">d", *struct.unpack(">f", bits.to_bytes(4, "big"))), "big")


def _respell_attributes(group: re.Match[str]) -> str:
    text = re.sub(r'"uniform-work-group-size"(?!=)', r'\g<0>="true"', group[0])
    return re.sub(r"\bdenormal_fpenv\(([^)]*)\)", _respell_denormal_modes, text)


def _respell_denormal_modes(match: re.Match[str]) -> str:
    attributes = []
    for part in match[1].split(","):
        scope, _, modes = part.strip().rpartition(": ")
        value = ",".join(_DENORMAL_MODES.get(mode, mode) for mode in modes.split("|"))
        attributes.append(f'"denormal-fp-math{"-f32" if scope else ""}"="{value}"')
    return " ".join(attributes)


def _respell_async_copies(text: str) -> str:
    """LLVM 22 has the same copies to LDS but no marks, so a wait for some waits for all."""
    text = re.sub(r"\n.*\bvoid @llvm\.amdgcn\.asyncmark\(.*", "", text)
    text = re.sub(
        r"\ndeclare .*@llvm\.amdgcn\.(?:wait\.asyncmark|[\w.]+\.async\.lds)\(.*", "", text
    )
    text = re.sub(
        r"@llvm\.amdgcn\.wait\.asyncmark\(i16 \d+\)",
        f"@llvm.amdgcn.s.waitcnt(i32 {_WAIT_FOR_VECTOR_MEMORY})",
        text,
    )
    # LLVM declares by itself the intrinsics that a module calls.
    return re.sub(r"(@llvm\.amdgcn\.[\w.]+)\.async\.lds\(", r"\1.lds(", text)
