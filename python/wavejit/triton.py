"""Triton on wavejit.

`enable()` makes Triton compile its LLVM IR with wavejit. `run()` runs a `@triton.jit` kernel on
NumPy arrays, with no GPU. Both need Triton 3.6 to 3.9.
"""

from ._respell import respell
from ._triton_hooks import code_object, disable, enable
from ._triton_run import reinterpret, run

__all__ = ["code_object", "disable", "enable", "reinterpret", "respell", "run"]
