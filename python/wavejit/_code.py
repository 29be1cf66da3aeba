"""Compiled code, and its reports."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from . import _core
from ._errors import OptionError, expect
from ._options import PathLike, listed, read_file, read_source
from ._reports import CompileReport, KernelInfo, Occupancy, compile_report, kernel_info

_COLUMNS = {
    "kernel": "name",
    "VGPRs": "vgprs",
    "AGPRs": "agprs",
    "SGPRs": "sgprs",
    "VGPR spills": "vgpr_spills",
    "SGPR spills": "sgpr_spills",
    "scratch": "scratch_bytes",
    "dynamic stack": "dynamic_stack",
    "LDS": "lds_bytes",
    "occupancy": "occupancy",
}


class _NoSuchKernel(OptionError, KeyError):
    __str__ = Exception.__str__  # KeyError would quote the message


class _Kernels(dict[str, KernelInfo]):
    def __missing__(self, name: str) -> KernelInfo:
        raise _NoSuchKernel(f"no kernel is named {name!r}; the kernels are {list(self)}")


class CodeObject:
    """A linked, checked HSACO. `bytes(code)` is the file, and `print(code)` its register table.

    It is immutable, pickles with its report, and equals any object with the same bytes.
    """

    def __init__(self, native: _core.CodeObject) -> None:
        """For wavejit's own use: see `from_bytes`."""
        self._native = native

    @staticmethod
    def from_bytes(data: bytes | bytearray | memoryview) -> CodeObject:
        """Reads any HSACO, or raises `ParseError`."""
        return CodeObject(_core.CodeObject(read_source(data, "data")))

    @staticmethod
    def from_file(path: PathLike) -> CodeObject:
        """Reads any HSACO file."""
        return CodeObject.from_bytes(read_file(path))

    @property
    def arch(self) -> str:
        """The target id, such as `gfx90a:xnack-`."""
        return self._native.arch()

    @property
    def code_object_version(self) -> int:
        """The version of AMD's code object format."""
        return self._native.code_object_version()

    @cached_property
    def kernels(self) -> Mapping[str, KernelInfo]:
        """Each kernel's figures, by name."""
        return _Kernels((fields["name"], kernel_info(fields)) for fields in self._native.kernels())

    @property
    def globals(self) -> Mapping[str, int]:
        """The size in bytes of each variable that the host can look up."""
        return self._native.globals()

    @cached_property
    def report(self) -> CompileReport | None:
        """How the compile went. None for an object that was read and not compiled."""
        fields = self._native.report()
        return None if fields is None else compile_report(fields)

    @property
    def listing(self) -> str:
        """The GCN or optimised IR that `emit="gcn"` or `emit="opt"` asked for; else empty."""
        return self.report.listing if self.report else ""

    def with_dynamic_lds(self, shared: int) -> CodeObject:
        """The same code, whose occupancy counts the dynamic LDS that its launches will ask for."""
        return CodeObject(self._native.with_dynamic_lds(shared))

    def occupancy(self, kernel: str, shared: int = 0) -> Occupancy:
        """Explains a kernel's occupancy, for a launch with `shared` bytes of dynamic LDS."""
        return Occupancy(**self._native.occupancy(kernel, shared))

    def disassemble(self, kernel: str | None = None) -> str:
        """The GCN of one kernel, or of all the code."""
        return self._native.disassemble(kernel or "")

    def compare(self, after: CodeObject) -> str:
        """A table of how each kernel's figures differ in `after`."""
        expect(after, "after", CodeObject)
        return self._native.compare(after._native)

    def to_json(self) -> str:
        """One line of JSON, as `wavejit compile --json` prints it."""
        return self._json

    def to_table(self, *, colour: bool = False) -> str:
        """The register table. `colour` highlights spills, for a terminal."""
        return self._native.to_table(bool(colour))

    def save(self, path: PathLike) -> None:
        """Writes the file whole or not at all."""
        self._native.save(path)

    @cached_property
    def _json(self) -> str:
        return self._native.to_json()

    def __bytes__(self) -> bytes:
        return self._native.to_bytes()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CodeObject) and bytes(self) == bytes(other)

    def __hash__(self) -> int:
        return hash(bytes(self))

    def __reduce__(self) -> tuple[Any, ...]:
        shared = self._native.dynamic_lds_bytes()
        return _unpickle, (bytes(self), shared), {"report": self.report, "_json": self._json}

    def __str__(self) -> str:
        return self.to_table().rstrip("\n")

    def __repr__(self) -> str:
        return f"<wavejit.CodeObject for {self.arch}: {', '.join(self.kernels)}>"

    def _repr_html_(self) -> str:
        from html import escape  # only a notebook pays for the import

        rows = ["<tr>" + "".join(f"<th>{title}</th>" for title in _COLUMNS) + "</tr>"]
        for kernel in self.kernels.values():
            style = ' style="color: #d33; font-weight: bold"' if kernel.uses_stack else ""
            cells = (
                f"<td>{escape(str(getattr(kernel, field)))}</td>" for field in _COLUMNS.values()
            )
            rows.append(f"<tr{style}>{''.join(cells)}</tr>")
        return f"<table><caption>{escape(self.arch)}</caption>{''.join(rows)}</table>"


def _unpickle(data: bytes, shared: int) -> CodeObject:
    return CodeObject.from_bytes(data).with_dynamic_lds(shared)


class Bundle:
    """One module's code for several GPUs. `bytes(bundle)` is a clang offload bundle."""

    def __init__(self, entries: Iterable[CodeObject]) -> None:
        self._entries: tuple[CodeObject, ...] = tuple(listed(entries, "entries"))
        for entry in self._entries:
            expect(entry, "each entry", CodeObject)
        self._native = _core.Bundle([entry._native for entry in self._entries])

    @staticmethod
    def from_bytes(data: bytes | bytearray | memoryview) -> Bundle:
        """Reads a bundle's AMD GPU entries, or a bare HSACO as a bundle of one."""
        return Bundle(map(CodeObject, _core.read_bundle(read_source(data, "data"))))

    @staticmethod
    def from_file(path: PathLike) -> Bundle:
        """Reads a bundle file."""
        return Bundle.from_bytes(read_file(path))

    @property
    def entries(self) -> tuple[CodeObject, ...]:
        """In the order given or stored."""
        return self._entries

    def select(self, arch: str) -> CodeObject:
        """The entry that best fits a GPU with this target id, or a `DeviceError`."""
        return self._entries[self._native.select(arch)]

    def save(self, path: PathLike) -> None:
        """Writes the file whole or not at all."""
        self._native.save(path)

    def __bytes__(self) -> bytes:
        return self._native.to_bytes()

    def __reduce__(self) -> tuple[Any, ...]:
        return Bundle, (self._entries,)

    def __repr__(self) -> str:
        return f"<wavejit.Bundle for {', '.join(entry.arch for entry in self._entries)}>"
