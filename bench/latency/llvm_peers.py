"""The rows against other LLVMs, each in a warm process and on one core."""

import contextlib
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from . import corpus
from .corpus import ROOT
from .row import Row, Setup
from .timing import Probe, burst, interleave, one_core

_ROCM = ROOT / ".deps/rocm-llvm/rocm/bindings/llvm"
_SERVER = Path(__file__).with_name("llvm_server.py")


def _rocms_library() -> Path:
    """It wants ROCm's own builds of zlib and zstd. Nothing here compresses, so stubs will do."""
    library, versions = _ROCM / "libLLVM.so", _ROCM / "sysdeps.map"
    wanted = subprocess.check_output(["nm", "-Du", library], text=True)
    source = "".join(
        f"void {it}() {{ __builtin_trap(); }}" for it in re.findall(r"(\w+)@AMDROCM", wanted)
    )
    versions.write_text("AMDROCM_SYSDEPS_1.0 { global: *; };\n")
    for name in ("z", "zstd"):
        flags = ["-shared", "-xc", "-", "-Xlinker", f"--version-script={versions}"]
        stub = _ROCM / f"librocm_sysdeps_{name}.so.1"
        subprocess.run(["cc", *flags, "-o", stub], input=source.encode(), check=True)
    return library


def warm_llvms(setup: Setup) -> Iterator[Row]:
    optimised = [it for it in corpus.modules("triton") if it.arch == "gfx942"]
    unoptimised = [it for it in corpus.modules("clang") if not it.libraries and it != corpus.MANY]
    with one_core(), contextlib.ExitStack() as running:

        def start(*command: str | Path) -> Probe:
            return running.enter_context(contextlib.closing(Probe(*command)))

        ours = start(setup.build / "bin/wavejit_probe")
        same, rocms = (
            start(sys.executable, _SERVER, library)
            for library in ("libLLVM.so.22.1", _rocms_library())
        )
        names = f"LLVM {same.answer()}, warm", f"ROCm 10's LLVM {rocms.answer()}, warm"
        for work, modules, preoptimized in (
            (f"{len(optimised)} preoptimised Triton kernels, one core", optimised, True),
            (f"{len(unoptimised)} clang modules with O3, one core", unoptimised, False),
        ):
            samplers = (
                it.sampler(modules, preoptimized=preoptimized) for it in (ours, same, rocms)
            )
            # Our worker leaves while the peers take their turns, so a burst warms it again.
            our_time, *times = interleave(setup.rounds, *(burst(it, 3) for it in samplers))
            for name, time in zip(names, times, strict=True):
                yield Row(work, name, our_time, time)
