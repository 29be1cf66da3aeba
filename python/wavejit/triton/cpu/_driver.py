"""A Triton driver whose GPU is an emulated device."""

from __future__ import annotations

import dataclasses
import functools
import importlib.util
import threading
from typing import Any

from ..._code import CodeObject
from ..._compiler import Compiler
from ..._errors import OptionError, expect
from .._release import import_triton
from ..backend import _autotune, _levers
from ..backend._generator import EMPTY_KERNEL, Generator
from ..backend._hook import enabled_generator
from ..backend._verifier import verify_once
from . import _promises, _trials
from ._gpu import Gpu, wave_size
from ._launch import Mode
from ._launcher import HAS_HINTS, IR, USES_MASKED_LANES, Launcher


class Driver:
    """What Triton, and libraries that use it, ask of `triton.runtime.driver.active`."""

    def __init__(self) -> None:
        # It tests the IR that Triton's own O3 gives.
        self.generator = Generator(Compiler(), {"spills": "allow", "preoptimized": True}, False)
        self.gpus: dict[tuple[str, bool], Gpu] = {}
        self.gpu = Gpu("", 0)
        self.mode = Mode()
        self.utils = self
        self.launcher_cls = functools.partial(Launcher, self)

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
        metadata[IR] = sources.get(listing, "")
        return assemble(listing, metadata)

    stages.update(amdgcn=make_amdgcn, hsaco=make_hsaco)


def _note_promises(stages: dict[str, Any]) -> None:
    name = "ttir" if "ttir" in stages else "ttgir"
    first = stages[name]

    def run_first(module: Any, metadata: dict[str, Any]) -> Any:
        module = first(module, metadata)
        ttir = str(module)
        metadata[HAS_HINTS] = _promises.has_hints(ttir)
        metadata[USES_MASKED_LANES] = _promises.may_use_masked_lanes(ttir)
        return module

    stages[name] = run_first


def _backend_class(base: Any, driver: Driver) -> type:
    """Not a hook, since test suites reset Triton's knobs."""

    class CpuBackend(base):  # type: ignore[misc]
        @staticmethod
        def supports_target(target: Any) -> bool:
            return target.backend in ("hip", "cpu")  # Inductor asks for the second

        def __init__(self, target: Any) -> None:
            super().__init__(driver.get_current_target() if target.backend == "cpu" else target)

        def add_stages(self, stages: dict[str, Any], options: Any, language: Any) -> None:
            super().add_stages(stages, options, language)
            if enabled_generator() is None:
                verify_once(stages)
                # The CPU device needs our code anyway, so Triton need not make its own.
                if not driver.mode.needs_shipped_code:
                    hook = import_triton().knobs.runtime.add_stages_inspection_hook
                    driver.generator.replace_stages(stages, options, hook is not None)
            _keep_ir(stages)
            _note_promises(stages)

        def hash(self) -> str:
            maker = "triton" if driver.mode.needs_shipped_code else driver.generator.key
            return f"{self.target}-wavejit-cpu-{maker}"

    return CpuBackend


@functools.cache
def _install() -> Driver:
    from triton.backends import backends
    from triton.runtime import cache

    driver = Driver()
    _levers.use("use_cpu", driver.generator)
    # If Triton must hash all of itself, that can pass while PyTorch is imported.
    hashing = threading.Thread(target=cache.triton_key, name="wavejit-triton-key", daemon=True)
    hashing.start()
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
    strict: bool = False,
    profile: bool = False,
    shipped_figures: bool = False,
) -> None:
    """From now on Triton compiles for `arch`, and its kernels run on the CPU.

    PyTorch then seems to have that GPU, whose tensors lie in host memory. `check` turns a bug in a
    kernel into a `KernelError`, and `races` also a race on global memory. An autotuner runs its
    first valid configuration; with `every_config` it runs all, and they must agree.
    `device="gcn"` runs the machine code that a GPU would get, and `verify` compares it with the
    IR. A launch is stopped after `time_limit` seconds. `profile` counts for `take_profile`, on the
    gcn device. With `shipped_figures`, a kernel's code and figures are those that a GPU would get,
    even where only its IR runs. With `strict`, a masked load with no `other` gives NaN.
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
    mode = Mode(
        device,
        bool(check),
        bool(races),
        bool(verify),
        time_limit,
        bool(profile),
        bool(shipped_figures),
        bool(strict),
    )
    driver = _install()
    key = processor, mode.needs_shipped_code
    driver.gpu = driver.gpus.setdefault(key, Gpu(processor, len(driver.gpus)))
    driver.mode = mode
    triton.runtime.driver._default = driver  # what `reset_active` goes back to
    triton.runtime.driver.set_active(driver)
    _autotune.configure(choose=_trials.all_that_agree if every_config else _trials.first_valid)

    from . import _tensors, _transfers

    _tensors.poison_empty_tensors(bool(check))
    settings: dict[str, Any] = {
        "device": device,
        "verify": verify,
        "time_limit": time_limit,
        "strict": strict,
    }
    again = functools.partial(use_cpu, arch, check, races, every_config, **settings)
    _transfers.start_children_with(again)
