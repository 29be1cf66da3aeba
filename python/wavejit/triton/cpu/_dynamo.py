"""Makes `torch.compile` work on the pretended GPU.

PyTorch's CPU build cannot trace a backward pass on a GPU. So the graph is one for the CPU, while
the traced program is told of a GPU. Inductor then writes Triton for that graph.
"""

from __future__ import annotations

import functools
from typing import Any

import torch

from ._ledger import ledger
from ._tensors import GPU, UNTRACED


def _show_the_gpu_to_traced_code() -> None:
    from torch._dynamo.variables.base import VariableTracker
    from torch._dynamo.variables.tensor import TensorVariable

    def answer(name: str, value: object) -> None:
        own = getattr(TensorVariable, f"method_attr_{name}", lambda *_: None)

        def attribute(tensor: Any, tracer: Any) -> Any:
            is_ours = tensor.device is not None and tensor.device.type == "cpu"
            return VariableTracker.build(tracer, value) if is_ours else own(tensor, tracer)

        setattr(TensorVariable, f"method_attr_{name}", attribute)

    for name, value in {"device": GPU, "is_cuda": True, "is_cpu": False}.items():
        answer(name, value)


def _leave_our_frames_alone() -> None:
    from torch._dynamo.eval_frame import set_code_exec_strategy
    from torch._dynamo.types import FrameAction, FrameExecStrategy

    for code in UNTRACED:
        set_code_exec_strategy(code, FrameExecStrategy(FrameAction.SKIP, FrameAction.SKIP))


def _send_inductor_to_triton() -> None:
    from torch._dynamo.device_interface import CpuInterface
    from torch._inductor import config
    from torch._inductor.runtime import triton_helpers, triton_heuristics

    config.cpu_backend = "triton"
    config.compile_threads = 1  # its own workers would know no GPU
    # What it would keep is no choice for a real GPU or CPU. Triton's cache still serves.
    config.fx_graph_cache = config.autotune_local_cache = False
    torch._functorch.config.enable_autograd_cache = False
    CpuInterface.raise_if_triton_unavailable = staticmethod(lambda device=None: None)
    triton_helpers.set_driver_to_cpu = triton_helpers.set_driver_to_gpu = lambda: None

    start = triton_heuristics.CachingAutotuner.__init__

    def start_with_one(tuner: Any, *arguments: Any, **keywords: Any) -> None:
        start(tuner, *arguments, **keywords)
        ledger.leave_out(tuner.fn.__name__, untried=len(tuner.configs) - 1)
        tuner.configs = tuner.configs[:1]

    triton_heuristics.CachingAutotuner.__init__ = start_with_one


@functools.cache
def _prepare() -> None:
    _show_the_gpu_to_traced_code()
    _leave_our_frames_alone()
    _send_inductor_to_triton()


def redirect_compile() -> None:
    """Dynamo takes a second to import, so that waits for its first use."""
    compile_model = torch.compile

    @functools.wraps(compile_model)
    def prepare_and_compile(*arguments: Any, **keywords: Any) -> Any:
        _prepare()
        return compile_model(*arguments, **keywords)

    torch.compile = prepare_and_compile
