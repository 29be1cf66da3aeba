"""Runs a Triton kernel's real IR or machine code on NumPy arrays."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from ..._code import CodeObject
from ..._compiler import Compiler
from ..._errors import CompileError, LaunchError, OptionError
from ..._jit import Dim3, Kernel
from .._release import import_triton
from ..backend._generator import settings_for
from ..backend._hook import enabled_generator
from . import _promises
from ._gpu import wave_size
from ._launch import Mode, extent, flatten, launch, load, mode_for

_MOST_KERNELS_KEPT = 256


class _Tensor:
    """A NumPy array, as Triton's launcher expects to see a tensor."""

    def __init__(self, array: Any, dtype: object) -> None:
        if min(array.strides, default=0) < 0 or not array.dtype.isnative or array.dtype.hasobject:
            raise ValueError("has a negative stride, big-endian numbers or Python objects")
        self.array = array
        self.dtype = dtype
        self.layout_in_bytes = array.shape, array.strides, array.itemsize

    def data_ptr(self) -> int:
        return int(self.array.__array_interface__["data"][0])

    def ptr_range(self) -> int:
        return extent(*self.layout_in_bytes)


class _Specialiser:
    """Describes tensors as Triton's AMD back end does, which in 3.6 needs PyTorch for it."""

    supports_native_tensor_specialization = False

    @staticmethod
    def get_tensor_specialization(tensor: _Tensor, *, align: bool = False) -> str:
        aligned = align and tensor.data_ptr() % 16 == 0
        small = import_triton().knobs.amd.use_buffer_ops and tensor.ptr_range() < 2**31
        return "D" * aligned + "S" * small


_compiled: dict[tuple[object, ...], tuple[Kernel, SimpleNamespace]] = {}


def reinterpret(array: Any, dtype: object) -> object:
    """Passes an array's bits to `run` as a type that NumPy lacks, such as `tl.bfloat16`."""
    try:
        return _Tensor(array, dtype)
    except ValueError as cause:
        raise OptionError(f"the array {cause}") from None


def run(
    kernel: Any,
    grid: Dim3 | Callable[[dict[str, Any]], Dim3],
    /,
    *arguments: object,
    arch: str = "gfx942",
    check: bool | None = None,
    races: bool = False,
    device: str = "cpu",
    verify: bool = False,
    profile: bool = False,
    **keywords: object,
) -> Kernel:
    """Does what `kernel[grid](*arguments, **keywords)` does on a GPU, on NumPy arrays.

    Triton compiles for `arch`, and the CPU device runs that IR on the arrays in place. With
    `device="gcn"` the machine code runs instead: Triton's own, or wavejit's after `enable()`.
    `check`, `races`, `verify` and `profile` are those of `Device`. An autotuned kernel runs its
    first configuration.
    """
    triton = import_triton()
    from triton.backends.compiler import GPUTarget
    from triton.runtime.jit import create_function_from_signature

    kernel = _strip_decorators(kernel, arguments, keywords)
    backend = triton.compiler.make_backend(GPUTarget("hip", arch, wave_size(arch)))
    keywords = {name: _to_triton(value, name) for name, value in keywords.items()}
    keywords.setdefault("debug", bool(kernel.debug or triton.knobs.runtime.debug))
    values = [_to_triton(value, position) for position, value in enumerate(arguments)]
    bind = create_function_from_signature(kernel.signature, kernel.params, _Specialiser)
    try:
        bound, specialization, given = bind(*values, **keywords)
        options, signature, constants, facts = kernel._pack_args(
            backend, keywords, bound, specialization, given
        )
    except (TypeError, KeyError) as error:
        cause = str(error.args[0]).removeprefix("dynamic_func() ")
        raise LaunchError(f"kernel {kernel.__name__!r}: {cause}") from error

    source = _source_class(kernel)(kernel, signature, constants, facts)
    mode = Mode(device, check, races, verify, profile=profile)
    loaded, metadata = _compile(source, backend, options, mode)
    passed = list(flatten(bound, bound.values(), signature.values()))
    launch(loaded, metadata, grid(bound) if callable(grid) else grid, passed, source, mode)
    return loaded


def _source_class(kernel: Any) -> Any:
    if not kernel.is_gluon():
        return import_triton().compiler.ASTSource
    from triton.experimental.gluon._runtime import GluonASTSource

    return GluonASTSource


def _strip_decorators(kernel: Any, arguments: tuple[object, ...], keywords: dict[str, Any]) -> Any:
    """Adds to `keywords` what `triton.autotune` and `triton.heuristics` would."""
    runtime = import_triton().runtime
    while isinstance(kernel, runtime.Autotuner | runtime.Heuristics):
        named = dict(zip(kernel.arg_names, arguments, strict=False))
        if isinstance(kernel, runtime.Autotuner):
            keywords.update(kernel.configs[0].all_kwargs() | keywords)
            if kernel.configs[0].pre_hook:
                kernel.configs[0].pre_hook(named | keywords)
        else:
            for name, heuristic in kernel.values.items():
                keywords[name] = heuristic(named | keywords)
        kernel = kernel.fn
    if not isinstance(kernel, runtime.JITFunction):
        raise OptionError(f"expected a @triton.jit kernel, not {type(kernel).__name__}")
    return kernel


def _to_triton(value: Any, name: object) -> object:
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(_to_triton(item, name) for item in value)
    if hasattr(value, "__array_interface__"):
        try:
            return _Tensor(value, value.dtype) if hasattr(value, "__len__") else value.item()
        except ValueError as cause:
            raise LaunchError(f"argument {name!r} {cause}") from None
    return value


_compiler = functools.cache(Compiler)


def _compile(source: Any, backend: Any, options: Any, mode: Mode) -> tuple[Kernel, SimpleNamespace]:
    if import_triton().knobs.compilation.enable_asan:
        raise CompileError("an emulated device cannot run code for Triton's TRITON_ENABLE_ASAN")
    generator = enabled_generator() if mode.runs_machine_code else None
    key = (source.hash(), options.hash(), mode, generator and generator.key)
    if (compiled := _compiled.get(key)) is None:
        with _promises.checked(strict=True) if mode.checks_promises else contextlib.nullcontext():
            made, metadata = _lower(source, backend, options, mode)
        mode = mode_for(source, made["llir"], mode)
        shipped = CodeObject.from_bytes(made["hsaco"]) if "hsaco" in made else None
        settings = settings_for(options, made["llir"])
        settings |= {"name": source.name, "spills": "allow"}
        if len(_compiled) >= _MOST_KERNELS_KEPT:
            _compiled.clear()
        kernel = load(made["llir"], shipped, settings, _compiler(), mode)
        compiled = _compiled[key] = kernel, SimpleNamespace(**metadata)
    return compiled


def _lower(
    source: Any, backend: Any, options: Any, mode: Mode
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Runs the stages that the mode needs. Returns what each made, and the metadata."""
    from triton._C.libtriton import ir

    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    functions = backend.get_codegen_implementation(options)
    module = source.make_ir(backend.target, options, functions, backend.get_module_map(), context)
    metadata = {"target": backend.target, **vars(options)}
    stages: dict[str, Any] = {}
    backend.add_stages(stages, options, source.language)
    made = {}
    for name, stage in stages.items():
        module = made[name] = stage(module, metadata)
        if name == "llir" and not mode_for(source, module, mode).runs_machine_code:
            break
    return made, metadata
