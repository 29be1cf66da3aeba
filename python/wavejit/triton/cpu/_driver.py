"""A Triton driver whose GPU is an emulated device."""

from __future__ import annotations

import dataclasses
import functools
import importlib.util
import threading
from typing import Any

from ..._code import CodeObject
from ..._compiler import Compiler
from ..._errors import CompileError, OptionError, expect
from ..._jit import Kernel
from .._release import import_triton
from ..backend import _autotune
from ..backend._generator import EMPTY_KERNEL, Generator
from ..backend._hook import enabled_generator
from . import _trials
from ._gpu import Gpu, wave_size
from ._launch import Mode, device_for, flatten, launch, load

_IR = "wavejit_ir"  # in a kernel's metadata, which Triton caches whatever else it leaves out


class _Launcher:
    """One compiled kernel. Triton calls it for each launch."""

    def __init__(self, driver: Driver, source: Any, metadata: Any) -> None:
        self._driver = driver
        self._source = source
        self._metadata = metadata
        self._names = [str(name) for name in source.signature]
        self._types = list(source.signature.values())
        self._generator = enabled_generator() or driver.generator
        self._kernels: dict[Mode, Kernel] = {}
        self._loads_addresses = "inttoptr" in getattr(metadata, _IR, "")

    def __call__(self, x: int, y: int, z: int, *rest: Any) -> None:
        _stream, code, _packed, description, on_enter, on_exit, *values = rest
        arguments = list(flatten(self._names, values, self._types))
        run = functools.partial(self._launch, code, (x, y, z), arguments)
        if on_enter is not None:
            on_enter(description)
        if trial := _trials.current_trial.get():
            trial(run, arguments)
        else:
            run()
        if on_exit is not None:
            on_exit(description)

    def _launch(
        self, code: CodeObject, grid: tuple[int, ...], arguments: list[tuple[str, Any]]
    ) -> None:
        mode, metadata = self._driver.mode, self._metadata
        if mode not in self._kernels:
            ir = getattr(metadata, _IR, "")
            if not ir and (mode.device == "cpu" or mode.verify):
                raise CompileError(
                    f"kernel {metadata.name!r} has no LLVM IR that matches its code: its assembly "
                    "was replaced, or TRITON_ENABLE_ASAN is set. The gcn device needs none."
                )
            settings = self._generator.settings(metadata)
            if settings.get("spills") != "retry":
                settings["spills"] = "allow"
            self._kernels[mode] = load(ir, code, settings, self._generator.compiler, mode)
        reachable = []  # the device allows this memory while the list lives
        if self._loads_addresses:
            from ._tensors import exposed_storages

            adopt = device_for(mode).adopt
            reachable += [(it, adopt(it.data_ptr(), it.nbytes())) for it in exposed_storages()]
        launch(self._kernels[mode], metadata, grid, arguments, self._source, mode)


class Driver:
    """What Triton, and libraries that use it, ask of `triton.runtime.driver.active`."""

    def __init__(self) -> None:
        self.generator = Generator(Compiler(), {"spills": "allow"}, warns=False)
        self.gpus: dict[tuple[str, bool], Gpu] = {}
        self.gpu = Gpu("", 0)
        self.mode = Mode()
        self.utils = self
        self.launcher_cls = functools.partial(_Launcher, self)

    @staticmethod
    def is_active() -> bool:
        return True

    def get_current_target(self) -> Any:
        from triton.backends.compiler import GPUTarget

        return GPUTarget("hip", self.gpu.arch, wave_size(self.gpu.arch))

    def get_current_device(self) -> int:
        return self.gpu.ordinal

    def set_current_device(self, device: object) -> None:
        """There is only one."""

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_device_capability(self, device: object = None) -> Any:
        return self.get_device_interface().get_device_capability()

    def get_device_properties(self, device: object = None) -> dict[str, int | str]:
        return self.gpu.for_triton()

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cuda", 0)

    def get_device_interface(self) -> Any:
        import torch

        return torch.cuda

    def get_benchmarker(self) -> Any:
        return import_triton().testing.do_bench

    def get_empty_cache_for_benchmark(self) -> None:
        """A time on the CPU says nothing of the GPU's caches."""

    def clear_cache(self, cache: None) -> None:
        """See `get_empty_cache_for_benchmark`."""

    def map_python_to_cpp_type(self, kind: str) -> Any:
        from triton.backends.amd.driver import ty_to_cpp

        return ty_to_cpp(kind)

    def load_binary(self, name: str, hsaco: bytes, shared: int, device: int) -> tuple[Any, ...]:
        code = CodeObject.from_bytes(hsaco)
        info = code.kernels[name]
        return code, code, info.vgprs, info.scratch_bytes // 4, info.max_block_size

    def unload_module(self, module: CodeObject) -> None:
        """The launcher holds all that was loaded."""


def _keep_ir(stages: dict[str, Any]) -> None:
    generate, assemble = stages["amdgcn"], stages["hsaco"]
    sources: dict[str, str] = {}

    def make_amdgcn(ir: str, metadata: dict[str, Any]) -> Any:
        listing = generate(ir, metadata)
        if not import_triton().knobs.compilation.enable_asan:
            sources[listing] = ir
        return listing

    def make_hsaco(listing: str, metadata: dict[str, Any]) -> Any:
        metadata[_IR] = sources.get(listing, "")
        return assemble(listing, metadata)

    stages.update(amdgcn=make_amdgcn, hsaco=make_hsaco)


def _backend_class(base: Any, driver: Driver) -> type:
    """Not a hook, since test suites reset Triton's knobs."""

    class CpuBackend(base):  # type: ignore[misc]
        def add_stages(self, stages: dict[str, Any], options: Any, language: Any) -> None:
            super().add_stages(stages, options, language)
            # The CPU device needs our code anyway, so Triton need not make its own.
            if enabled_generator() is None and not driver.mode.runs_machine_code:
                driver.generator.replace_stages(stages, options)
            _keep_ir(stages)

        def hash(self) -> str:
            maker = "triton" if driver.mode.runs_machine_code else driver.generator.key
            return f"{self.target}-wavejit-cpu-{maker}"

    return CpuBackend


@functools.cache
def _install() -> Driver:
    from triton.backends import backends
    from triton.runtime.cache import triton_key

    # Triton hashes all of itself before its first compile. That can pass while PyTorch is imported.
    hashing = threading.Thread(target=triton_key, name="wavejit-triton-key", daemon=True)
    hashing.start()
    driver = Driver()
    from ._torch_cuda import pretend_to_have

    pretend_to_have(lambda: driver.gpu)
    hashing.join()
    backend = _backend_class(backends["amd"].compiler, driver)
    backends["amd"] = dataclasses.replace(backends["amd"], compiler=backend)
    return driver


def use_cpu(
    arch: str = "gfx942",
    check: bool = True,
    races: bool = False,
    every_config: bool = False,
    *,
    device: str = "cpu",
    verify: bool = False,
    time_limit: float | None = 1800,
) -> None:
    """From now on Triton compiles for `arch`, and its kernels run on the CPU.

    PyTorch then seems to have that GPU, whose tensors lie in host memory. `check` turns a bug in a
    kernel into a `KernelError`, and `races` also a race on global memory. An autotuner runs its
    first valid configuration; with `every_config` it runs all, and they must agree.
    `device="gcn"` runs the machine code that a GPU would get, and `verify` compares it with the
    IR. A launch is stopped after `time_limit` seconds.
    """
    expect(arch, "arch", str)
    triton = import_triton()
    if triton.knobs.runtime.interpret:
        raise OptionError("TRITON_INTERPRET is set, so Triton would compile nothing. Unset it.")
    if importlib.util.find_spec("torch") is None:
        raise OptionError("use_cpu needs PyTorch; wavejit.triton.run takes NumPy arrays")
    Compiler().kernel_names(EMPTY_KERNEL, arch=arch)
    processor = arch.partition(":")[0]
    if "generic" in processor:
        raise OptionError(f"Triton compiles for one GPU, and {arch!r} is a family")
    mode = Mode(device, bool(check), bool(races), bool(verify), time_limit)
    driver = _install()
    key = processor, mode.runs_machine_code
    driver.gpu = driver.gpus.setdefault(key, Gpu(processor, len(driver.gpus)))
    driver.mode = mode
    triton.runtime.driver._default = driver  # what `reset_active` goes back to
    triton.runtime.driver.set_active(driver)
    _autotune.configure(choose=_trials.all_that_agree if every_config else _trials.first_valid)
