"""Lowers transpose.mlir from MLIR's gpu dialect to LLVM IR, and launches it.

It needs mlir-opt and mlir-translate (Debian: mlir-22-tools).
"""

import shutil
import subprocess
from pathlib import Path

import numpy as np

import wavejit


def tool(name: str, text: str, *flags: str) -> str:
    command = [shutil.which(f"{name}-22") or name, *flags]
    return subprocess.run(command, input=text, text=True, stdout=subprocess.PIPE, check=True).stdout


def lower(source: str) -> str:
    # Bare pointers: a memref of a fixed shape is then one argument, not seven.
    to_rocdl = "--convert-gpu-to-rocdl=chipset=gfx942 use-bare-ptr-memref-call-conv"
    lines = tool("mlir-opt", source, to_rocdl, "--reconcile-unrealized-casts").strip().splitlines()
    # mlir-translate skips what is inside a gpu.module, so take the functions out of it.
    return tool("mlir-translate", "\n".join(lines[2:-2]), "--mlir-to-llvmir")


def main() -> None:
    jit = wavejit.Jit()
    module = jit.load(lower(Path(__file__).with_name("transpose.mlir").read_text()))
    print(module.code)

    matrix = np.arange(32 * 48, dtype=np.float32).reshape(32, 48)
    out = jit.device.allocate(matrix.nbytes)
    module.kernel("transpose").launch(out, jit.device.upload(matrix), grid=32, block=48)
    np.testing.assert_array_equal(out.read(np.empty((48, 32), np.float32)), matrix.T)
    print("transpose: matches the host")


if __name__ == "__main__":
    main()
