"""Fills a folder with kernels for BOLT to train on. No benchmark times any of them."""

import multiprocessing
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import triton
import triton_kernels
from triton._C.libtriton import llvm
from triton.backends.amd.compiler import HIPBackend
from triton.backends.compiler import GPUTarget

ROOT = Path(__file__).resolve().parents[2]
# A kernel, its element type, its two sizes, and the GPUs to make it for.
TRITON = [
    ("gated_projection", "fp16", 64, 64, "gfx90a gfx1100"),
    ("gated_projection", "bf16", 128, 64, "gfx942 gfx1201"),
    ("gated_projection", "fp16", 256, 32, "gfx950"),
    ("gated_projection", "fp32", 64, 32, "gfx1100"),
    ("windowed_attention", "fp16", 128, 64, "gfx942 gfx1100"),
    ("windowed_attention", "bf16", 256, 128, "gfx90a"),
    ("windowed_attention", "fp16", 128, 128, "gfx950 gfx1201"),
    ("normalised_scan", "fp32", 8, 1024, "gfx942 gfx1201"),
    ("normalised_scan", "bf16", 2, 256, "gfx950 gfx1100"),
    ("row_ranks", "fp32", 4, 512, "gfx90a gfx1100"),
]


def write(folder: Path, name: str, element: str, rows: int, width: int, arch: str) -> None:
    path = folder / f"{name}_{element}_{rows}.{arch}.ll"
    if path.exists():
        return
    HIPBackend.make_amdgcn = staticmethod(lambda ir, metadata, _: metadata.update(name="k") or "")
    HIPBackend.make_hsaco = staticmethod(lambda *_: b"")
    llvm.optimize_module = lambda *_, **__: None  # as after `enable()`
    triton.knobs.language.default_fp_fusion = True
    signature = dict.fromkeys(("out", "x", "w"), f"*{element}") | {"n": "i32"}
    constants = {"ROWS": rows, "WIDTH": width}
    source = triton.compiler.ASTSource(
        getattr(triton_kernels, name),
        signature | dict.fromkeys(constants, "constexpr"),
        constants,
        {(place,): [["tt.divisibility", 16]] for place in range(3)},
    )
    with tempfile.TemporaryDirectory() as triton.knobs.cache.dir:
        target = GPUTarget("hip", arch, 64 if arch[3] == "9" else 32)
        path.write_text(triton.compile(source, target=target).asm["llir"])


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for path in (ROOT / "tests/codegen/hints/kernels").glob("*.hip"):
        emit = ROOT / "tests/data/corpus/clang/emit.sh"
        subprocess.run(["bash", emit, path, folder / f"{path.stem}.gfx942.bc"], check=True)
    for arch in ("gfx942", "gfx1100", "gfx1201"):
        shutil.copyfile(ROOT / "examples/kernels.ll", folder / f"examples.{arch}.ll")
    jobs = [(folder, *row, arch) for *row, archs in TRITON for arch in archs.split()]
    with multiprocessing.Pool() as pool:
        pool.starmap(write, jobs, chunksize=1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
