"""Instruments the library, compiles a folder of kernels with it, and rewrites it in place.

Usage: bolt.py LLVM_BOLT LIBRARY FOLDER, where each file is named NAME.ARCH.ll or NAME.ARCH.bc.
"""

import ctypes
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

LAYOUT = [
    "--reorder-blocks=ext-tsp",
    "--reorder-functions=cdsort",
    "--split-functions",
    "--split-all-cold",
    "--split-eh",
    "--icf=safe",
    "--plt=all",
    "--use-gnu-stack",
]


def train(library_path: str, *kernels: str) -> None:
    """Through the C API, in a process that leaves through `exit`, which writes the profile."""
    library = ctypes.CDLL(library_path)

    def options(**values: str) -> ctypes.Array[ctypes.c_char_p]:
        words = [f"{name}={value}".encode() for name, value in values.items()]
        return (ctypes.c_char_p * (len(words) + 1))(*words, None)

    def check(error: int | None) -> None:
        if error:
            sys.exit(library.wavejit_error_message(ctypes.c_void_p(error)).decode())

    library.wavejit_compiler_create.restype = library.wavejit_compile.restype = ctypes.c_void_p
    library.wavejit_error_message.restype = ctypes.c_char_p
    compiler, code = ctypes.c_void_p(), ctypes.c_void_p()
    # A worker would load the plain library, and add nothing to the profile.
    in_process = options(cache="false", jobs="1", isolate="false")
    check(library.wavejit_compiler_create(in_process, ctypes.byref(compiler)))
    for path in map(Path, kernels):
        ir = path.read_bytes()
        chosen = options(arch=path.suffixes[0][1:], spills="allow")
        size = ctypes.c_size_t(len(ir))
        check(library.wavejit_compile(compiler, ir, size, chosen, ctypes.byref(code)))


def tune(bolt: Path, library: Path, folder: Path, work: Path) -> None:
    def run(*command: str | Path) -> bytes:
        done = subprocess.run(command, capture_output=True)
        if done.returncode:
            sys.exit(f"{command[0]} failed:\n{done.stderr.decode(errors='replace')}")
        return done.stdout

    instrumented = library.with_name("instrumented.so")  # where it finds the device libraries
    flags = [f"--instrumentation-file={work}/profile", "--instrumentation-file-append-pid"]
    flags += [f"--instrumentation-binpath={instrumented}"]
    run(bolt, library, "--instrument", *flags, "-o", instrumented)
    kernels = sorted(folder.glob("*.gfx*"))
    cores = min(len(os.sched_getaffinity(0)), 4)
    with ThreadPoolExecutor(cores) as pool:
        command = [sys.executable, __file__, "--train", str(instrumented)]
        list(pool.map(lambda first: run(*command, *kernels[first::cores]), range(cores)))
    instrumented.unlink()

    merged = work / "merged"
    merged.write_bytes(run(bolt.with_name("merge-fdata"), *work.glob("profile*")))
    run(bolt, library, f"--data={merged}", *LAYOUT, "-o", work / "tuned")
    shutil.move(work / "tuned", library)


if __name__ == "__main__":
    if sys.argv[1] == "--train":
        train(*sys.argv[2:])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            bolt, library, folder = (Path(word).resolve() for word in sys.argv[1:])
            tune(bolt, library, folder, Path(scratch))
