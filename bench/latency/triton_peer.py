"""Triton's own stages from LLVM IR to HSACO."""

import importlib
from collections.abc import Iterable

from .corpus import Module
from .timing import Sampler, time_call


def version() -> str:
    return str(importlib.import_module("triton").__version__)


def sampler(modules: Iterable[Module]) -> Sampler:
    """Runs `make_amdgcn` and `make_hsaco` on each module in turn, as `triton.compile` does."""
    target = importlib.import_module("triton.backends.compiler").GPUTarget
    backend_for = importlib.import_module("triton.compiler.compiler").make_backend
    importlib.import_module("triton._C.libtriton").llvm.init_targets()
    jobs = []
    for module in modules:
        backend = backend_for(target("hip", module.arch, 64 if "gfx9" in module.arch else 32))
        jobs.append(
            (backend, backend.parse_options({"enable_fp_fusion": True}), module.path.read_text())
        )

    def compile_all() -> None:
        for backend, options, ir in jobs:
            hsaco = backend.make_hsaco(backend.make_amdgcn(ir, {}, options), {}, options)
            assert hsaco.startswith(b"\x7fELF")

    compile_all()
    return lambda: time_call(compile_all)
