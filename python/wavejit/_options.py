"""Keyword options and inputs, and how they are laid out for the compiled half."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict

from ._errors import IoError, OptionError, expect

PathLike: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = str | bytes | bytearray | memoryview | os.PathLike[str]
"""LLVM text or bitcode, or the `Path` of a file that holds it. A `str` is always the IR itself."""
DeviceKind: TypeAlias = Literal["cpu", "hip", "hsa", "gcn"]


class CompileOptions(TypedDict, total=False):
    """What to make of one module: the keywords of `Compiler.compile` and `Jit.load`.

    `kernel_options` maps a kernel's name, or `"*"`, to its options and specialisations, as in
    `{"saxpy": {"max_vgprs": 64, "block": (256, 1, 1), "arg3": 1024, "arg0.align": 16}}`.
    """

    arch: str | None
    name: str | None
    opt_level: int
    interleave: int | None
    preoptimized: bool
    split: bool
    retarget: bool
    code_object_version: int | None
    wave_size: int | None
    link: Sequence[Source]
    spills: Literal["allow", "warn", "reject", "retry", "reject-early"]
    only: Sequence[str]
    kernel_options: Mapping[str, Mapping[str, bool | int | float | str | Sequence[int]]]
    features: str
    fp_contract: Literal["off", "on", "fast"] | None
    slp: bool
    llvm_option: Mapping[str, bool | int | float | str] | Sequence[str]
    emit: Literal["hsaco", "gcn", "opt"]
    cache_only: bool
    merge: Sequence[Source]


class CompilerOptions(TypedDict, total=False):
    """How a `Compiler` works. Sizes are in bytes, and `timeout` is in seconds.

    An option that is not given takes its `WAVEJIT_*` variable, then its default.
    """

    jobs: int | None
    cache: bool
    cache_dir: PathLike | None
    cache_max_size: int | None
    memory_cache_max_size: int
    remote_cache: str | None
    remote_secret: str | None
    device_libs: PathLike | None
    isolate: bool | None
    timeout: float | None
    memory_limit: int | None
    dump: str | None
    dump_dir: PathLike | None
    override_dir: PathLike | None
    trace: PathLike | None


def read_source(source: object, name: str) -> bytes:
    expect(source, name, str, bytes, bytearray, memoryview, os.PathLike)
    if isinstance(source, str):
        try:
            return source.encode(errors="surrogateescape")
        except UnicodeError as error:
            raise OptionError(f"{name} is not valid text: {error}") from None
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    return read_file(source)


def read_file(path: Any) -> bytes:
    expect(path, "path", str, os.PathLike)
    try:
        return Path(path).read_bytes()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise IoError(f"cannot read {os.fspath(path)!r}: {cause}") from None


def lay_out(source: object, options: Mapping[str, Any]) -> tuple[bytes, dict[str, object]]:
    """Reads every file, so that the result can travel to another machine."""
    result = dict(options)
    if isinstance(source, os.PathLike) and not result.get("name"):
        result["name"] = os.fspath(source)
    for option in ("link", "merge"):
        if (sources := result.get(option)) is not None:
            result[option] = [
                (
                    os.fspath(it) if isinstance(it, os.PathLike) else f"{option}[{index}]",
                    read_source(it, option),
                )
                for index, it in enumerate(listed(sources, option))
            ]
    if (names := result.get("only")) is not None:
        result["only"] = listed(names, "only")
    if isinstance(settings := result.get("llvm_option"), Mapping):
        result["llvm_option"] = [f"{name}={_as_text(value)}" for name, value in settings.items()]
    elif settings is not None:
        result["llvm_option"] = (
            [settings] if isinstance(settings, str) else listed(settings, "llvm_option")
        )
    if (kernels := result.get("kernel_options")) is not None:
        result["kernel_options"] = [
            (kernel, name, _as_text(value))
            for kernel, settings in _items(kernels, "kernel_options")
            for name, value in _items(settings, f"kernel_options[{kernel!r}]")
        ]
    return read_source(source, "ir"), result


def listed(values: object, name: str) -> list[Any]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise OptionError(f"{name} must be a list, not {type(values).__name__}")
    return list(values)


def _items(mapping: Any, name: str) -> list[tuple[object, object]]:
    expect(mapping, name, Mapping)
    return list(mapping.items())


def _as_text(value: object) -> str:
    if isinstance(value, tuple | list):
        return ",".join(map(str, value))
    text = str(value)
    return text.lower() if text in ("True", "False") else text
