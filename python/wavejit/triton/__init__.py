"""Triton on wavejit. It needs Triton 3.6 or later.

`use_cpu()` runs a program that was written for a GPU, with none. `run()` does so for one kernel, on
NumPy arrays. `enable()` makes Triton compile its LLVM IR with wavejit.
"""

from .backend._hook import code_object, disable, enable
from .backend._respell import respell
from .cpu._driver import use_cpu
from .cpu._launch import take_profile
from .cpu._run import reinterpret, run

__all__ = [
    "code_object",
    "disable",
    "enable",
    "reinterpret",
    "respell",
    "run",
    "take_profile",
    "use_cpu",
]
