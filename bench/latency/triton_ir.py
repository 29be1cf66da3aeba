"""Triton's IR for heavy kernels and for sweeps, made once and kept."""

import functools
import importlib
import importlib.util
import itertools
import multiprocessing
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .corpus import CORPUS, ROOT, Module

_F32, _F16, _BF16 = "*fp32 ", "*fp16 ", "*bf16 "
_SIGNATURES = {
    "wide_matmul": _F16 * 3 + "i32 i32 i32",
    "attention_gradient": _F16 * 6 + _F32 * 2 + "fp32 i32",
    "sort_rows": _F32 * 2,
    "cross_entropy": _F32 + _BF16 * 2 + "*i32 i32",
    "delta_rule": _F32 * 4 + "i32",
    "matmul": _F16 * 3 + "i32 i32:16 i32:16",
    "attention": _F16 * 4 + "fp32 i32",
    "softmax": _F32 * 2 + "i32",
}


@dataclass(frozen=True)
class Configuration:
    kernel: str
    arch: str
    constants: Mapping[str, int]
    warps: int = 4

    @property
    def file_name(self) -> str:
        sizes = "_".join(map(str, self.constants.values()))
        return f"{self.kernel}_{sizes}_w{self.warps}.{self.arch}.ll"


HEAVY = [
    Configuration("wide_matmul", "gfx942", {"TILE": 256, "DEPTH": 64}),
    Configuration("attention_gradient", "gfx950", {"ROWS": 128, "STEP": 64, "DIM": 128}),
    Configuration("attention_gradient", "gfx1201", {"ROWS": 128, "STEP": 64, "DIM": 128}),
    Configuration("sort_rows", "gfx942", {"SPAN": 8192}),
    Configuration("cross_entropy", "gfx942", {"SPAN": 32768}),
    Configuration("delta_rule", "gfx1100", {"CHUNK": 64, "DIM": 64}),
]


def sweep() -> Iterator[Configuration]:
    """What an autotuner would try, on CDNA and RDNA."""
    spaces: dict[str, dict[str, Sequence[int]]] = {
        "matmul": {"TILE": (64, 128, 256), "DEPTH": (32, 64)},
        "wide_matmul": {"TILE": (128, 256), "DEPTH": (32,)},
        "attention": {"ROWS": (64, 128, 256), "STEP": (32, 64), "DIM": (128,)},
        "attention_gradient": {"ROWS": (64, 128), "STEP": (32,), "DIM": (64, 128)},
        "cross_entropy": {"SPAN": (16384,)},
        "softmax": {"SPAN": (32768,)},
        "delta_rule": {"CHUNK": (16,), "DIM": (64,)},
    }
    for arch in ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"):
        for kernel, space in spaces.items():
            for warps, *sizes in itertools.product((4, 8), *space.values()):
                yield Configuration(kernel, arch, dict(zip(space, sizes, strict=True)), warps)


@functools.cache
def _kernels() -> dict[str, Any]:
    sys.path.append(str(CORPUS / "triton"))
    found: dict[str, Any] = {}
    for path in (CORPUS / "triton/kernels.py", ROOT / "tests/data/heavy/kernels.py"):
        specification = importlib.util.spec_from_file_location(path.parent.name + "_kernels", path)
        assert specification and specification.loader
        module = importlib.util.module_from_spec(specification)
        specification.loader.exec_module(module)
        found |= vars(module)
    return found


def _write(configuration: Configuration, path: Path) -> None:
    import triton
    from triton.backends.amd.compiler import HIPBackend
    from triton.backends.compiler import GPUTarget

    import wavejit.triton

    # Only the IR is wanted, and Triton's own back end takes minutes on some.
    HIPBackend.make_amdgcn = staticmethod(lambda ir, metadata, _: metadata.update(name="k") or "")
    HIPBackend.make_hsaco = staticmethod(lambda *_: b"")
    triton.knobs.cache.dir = str(path.parent / "triton-cache")
    triton.knobs.language.default_fp_fusion = True

    kernel = _kernels()[configuration.kernel]
    types = _SIGNATURES[configuration.kernel].split()
    signature = {name: it.split(":")[0] for name, it in zip(kernel.arg_names, types, strict=False)}
    aligned, small = ["tt.divisibility", 16], ["tt.pointer_range", 32]
    facts = {
        (place,): [aligned, small] if it.startswith("*") else [aligned] * it.endswith(":16")
        for place, it in enumerate(types)
    }
    constants = dict(configuration.constants)
    source = triton.compiler.ASTSource(
        kernel, signature | dict.fromkeys(constants, "constexpr"), constants, facts
    )
    target = GPUTarget("hip", configuration.arch, 64 if configuration.arch[3] == "9" else 32)
    compiled = triton.compile(source, target=target, options={"num_warps": configuration.warps})
    ir = wavejit.triton.respell(compiled.asm["llir"])  # for llc too
    path.write_text(re.sub(r"= f(add|sub|mul) ", r"\g<0>contract ", ir))  # as Triton fuses


def modules(configurations: Sequence[Configuration], folder: Path) -> list[Module]:
    paths = [folder / it.file_name for it in configurations]
    missing = [pair for pair in zip(configurations, paths, strict=True) if not pair[1].exists()]
    if missing:
        with multiprocessing.Pool() as pool:
            pool.starmap(_write, missing, chunksize=1)
    return [Module(path) for path in paths]
