"""What Triton calls for each launch of one compiled kernel."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from ..._code import CodeObject
from ..._errors import CompileError, LaunchError
from ..._jit import Kernel
from .._release import import_triton
from ..backend._hook import enabled_generator
from . import _promises, _trials
from ._launch import Mode, flatten, launch, load, mode_for
from ._ledger import ledger

if TYPE_CHECKING:
    from ._driver import Driver

# In a kernel's metadata, which Triton caches whatever else it leaves out.
IR, HAS_HINTS, USES_MASKED_LANES = "wavejit_ir", "wavejit_hints", "wavejit_masked_lanes"


class Launcher:
    def __init__(self, driver: Driver, source: Any, metadata: Any) -> None:
        self._driver = driver
        self._source = source
        self._metadata = metadata
        self._names = [str(name) for name in source.signature]
        self._types = list(source.signature.values())
        self._generator = enabled_generator() or driver.generator
        self._loaded: dict[Mode, tuple[Kernel, Any]] = {}
        self._loads_addresses = "inttoptr" in getattr(metadata, IR, "")
        # Inductor's own tensors all count as the GPU's, whatever its inputs are.
        self._is_inductors = "torch._inductor" in getattr(
            getattr(source, "fn", None), "__module__", ""
        )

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
        from ._tensors import exposed_storages, host_tensor_beside_gpus

        mode = self._driver.mode
        if mode.check and not self._is_inductors and (name := host_tensor_beside_gpus(arguments)):
            raise LaunchError(
                f"kernel {self._metadata.name!r}: argument {name!r} is a tensor on the host, which "
                "a GPU cannot reach. Is a device= missing?"
            )
        ledger.note_kernel(code, self._source, self._metadata)
        if ledger.compiles_only:
            ledger.withheld += 1
            return
        if mode not in self._loaded:
            self._loaded[mode] = self._load(code, mode)
        kernel, metadata = self._loaded[mode]
        reachable = []  # the device allows this memory while the list lives
        if self._loads_addresses:
            adopt = kernel._device.adopt
            reachable += [(it, adopt(it.data_ptr(), it.nbytes())) for it in exposed_storages()]
        ledger.launches += all(grid)
        if mode.strict and getattr(self._metadata, USES_MASKED_LANES, False):
            ledger.poisoned.add(metadata.name)
        launch(kernel, metadata, grid, arguments, self._source, mode, not self._loads_addresses)

    def _load(self, code: CodeObject, mode: Mode) -> tuple[Kernel, Any]:
        metadata = self._metadata
        mode = mode_for(self._source, getattr(metadata, IR, ""), mode)
        strict = mode.strict and getattr(metadata, USES_MASKED_LANES, False)
        needs_checks = strict or getattr(metadata, HAS_HINTS, False)
        if mode.checks_promises and needs_checks and hasattr(self._source, "fn"):
            metadata = self._compile_with_checks(strict).metadata
        ir = getattr(metadata, IR, "")
        if not ir and (mode.device == "cpu" or mode.verify):
            raise CompileError(
                f"kernel {metadata.name!r} has no LLVM IR that matches its code: its assembly "
                "was replaced, or TRITON_ENABLE_ASAN is set. The gcn device needs none."
            )
        settings = self._generator.settings(metadata, ir)
        if settings.get("spills") != "retry":
            settings["spills"] = "allow"
        return load(ir, code, settings, self._generator.compiler, mode), metadata

    def _compile_with_checks(self, strict: bool) -> Any:
        """A second compile, so that the program still sees the kernel that it would ship."""
        from triton._C.libtriton import get_cache_invalidating_env_vars

        given = {name: _as_option(value) for name, value in self._metadata._asdict().items()}
        variables = get_cache_invalidating_env_vars() | {"wavejit": (_promises.VERSION, strict)}
        with _promises.checked(strict):
            return import_triton().compile(self._source, self._metadata.target, given, variables)


def _as_option(value: Any) -> Any:
    """JSON has turned the options' tuples into lists."""
    return tuple(map(_as_option, value)) if isinstance(value, list) else value
