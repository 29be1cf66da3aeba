"""A caller's statement of a kernel's types, which the IR's untyped pointers cannot give."""

import re
from collections.abc import Sequence

from ._errors import OptionError
from ._options import listed
from ._reports import ArgumentInfo, KernelInfo

_ENTRY = re.compile(r"(\*\s*(const\b)?)?\s*([iu](?:8|16|32|64)|f(?:16|32|64)|bf16|c64|c128|bool)?")
_IR_TYPES = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double", "bool": "i1"}


def parse_signature(signature: str | Sequence[str], kernel: KernelInfo) -> list[tuple[str, bool]]:
    """For each parameter: its dtype, or "" for any, and whether the kernel may write to it."""
    entries = signature.split(",") if isinstance(signature, str) else listed(signature, "signature")
    if entries == [""]:
        entries = []
    if len(entries) != len(kernel.arguments):
        raise OptionError(
            f"kernel {kernel.name!r} takes {len(kernel.arguments)} arguments, "
            f"but the signature lists {len(entries)}"
        )
    return [
        _parse_entry(str(entry).strip(), parameter, f"kernel {kernel.name!r}: argument {position}")
        for position, (entry, parameter) in enumerate(zip(entries, kernel.arguments, strict=True))
    ]


def _parse_entry(entry: str, parameter: ArgumentInfo, place: str) -> tuple[str, bool]:
    if entry == "_":
        return "", False
    match = _ENTRY.fullmatch(entry)
    if not entry or not match:
        raise OptionError(f"{place}: {entry!r} is no type such as i32, *f32, *const u8, * or _")
    pointer, const, dtype = match.groups("")
    if pointer or parameter.kind == "global_buffer":
        fits = bool(pointer) and parameter.kind == "global_buffer"
    else:
        fits = parameter.type in ("", _IR_TYPES.get(dtype, "i" + dtype[1:]))
    if not fits:
        raise OptionError(
            f"{place} is {parameter.type or parameter.kind}, but the signature says {entry}"
        )
    return dtype, bool(pointer) and not const
