"""A small array language. Expressions are lazy, and each becomes one fused kernel.

The frontend's whole job is to emit LLVM IR, here with llvmlite. wavejit does the rest.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import ArrayLike, NDArray

import wavejit

BLOCK = 256
F32, I32 = ir.FloatType(), ir.IntType(32)
POINTER = ir.PointerType(F32, addrspace=1)  # global memory
INSTRUCTIONS = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv"}

jit = wavejit.Jit()


@dataclass(frozen=True, eq=False)
class Array:
    """A vector of float32 on the device, or a way to compute one."""

    operation: str
    operands: tuple[Array, ...] = ()
    value: wavejit.Buffer | float | None = None
    size: int | None = None  # None for a scalar, which fits any size

    def __add__(self, other: Array | float) -> Array:
        return apply("+", self, other)

    def __sub__(self, other: Array | float) -> Array:
        return apply("-", self, other)

    def __mul__(self, other: Array | float) -> Array:
        return apply("*", self, other)

    def __truediv__(self, other: Array | float) -> Array:
        return apply("/", self, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def numpy(self) -> NDArray[np.float32]:
        """Compiles the expression, or finds it in the cache, and runs it."""
        result = np.empty(self.size or 0, np.float32)
        if result.size == 0:
            return result
        inputs = leaves(self)
        kernel = load(emit(self, inputs))
        out = jit.device.allocate(result.nbytes)
        values = [leaf.value for leaf in inputs]
        kernel.launch(out, result.size, *values, grid=-(-result.size // BLOCK), block=BLOCK)
        return out.read(result)


def array(values: ArrayLike) -> Array:
    host = np.ascontiguousarray(values, np.float32)
    return Array("input", value=jit.device.upload(host), size=host.size)


def apply(operation: str, *operands: Array | float) -> Array:
    arrays = tuple(x if isinstance(x, Array) else Array("input", value=x) for x in operands)
    sizes = {x.size for x in arrays} - {None}
    if len(sizes) > 1:
        raise ValueError(f"cannot combine arrays of sizes {sizes}")
    return Array(operation, arrays, size=next(iter(sizes), None))


# Any function of the ROCm math library will do.
exp, tanh, sqrt, fmax = (functools.partial(apply, name) for name in ["exp", "tanh", "sqrt", "fmax"])


def leaves(root: Array) -> list[Array]:
    """The inputs, each once. Scalars are arguments too, so new values need no new kernel."""

    @functools.cache
    def visit(node: Array) -> dict[Array, None]:
        found = {leaf: None for operand in node.operands for leaf in visit(operand)}
        return found or {node: None}

    return list(visit(root))


def emit(root: Array, inputs: list[Array]) -> str:
    """The IR of `fused(out, size, inputs...)`."""
    module = ir.Module()
    module.triple = "amdgcn-amd-amdhsa"
    types = [F32 if leaf.size is None else POINTER for leaf in inputs]
    kernel = ir.Function(module, ir.FunctionType(ir.VoidType(), [POINTER, I32, *types]), "fused")
    kernel.calling_convention = "amdgpu_kernel"
    out, size, *parameters = kernel.args
    builder = ir.IRBuilder(kernel.append_basic_block())

    def call(name: str, result: Any, arguments: list[Any]) -> Any:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        function = module.globals.get(name) or ir.Function(module, signature, name)
        return builder.call(function, arguments)

    block = call("llvm.amdgcn.workgroup.id.x", I32, [])
    lane = call("llvm.amdgcn.workitem.id.x", I32, [])
    index = builder.add(builder.mul(block, I32(BLOCK)), lane)

    @functools.cache
    def compute(node: Array) -> Any:
        if node.operation == "input":
            parameter = parameters[inputs.index(node)]
            if node.size is None:
                return parameter
            return builder.load(builder.gep(parameter, [index]))
        operands = [compute(operand) for operand in node.operands]
        if node.operation in INSTRUCTIONS:
            return getattr(builder, INSTRUCTIONS[node.operation])(*operands)
        return call(f"__ocml_{node.operation}_f32", F32, operands)

    with builder.if_then(builder.icmp_unsigned("<", index, size)):
        builder.store(compute(root), builder.gep(out, [index]))
    builder.ret_void()
    return str(module)


@functools.cache
def load(text: str) -> wavejit.Kernel:
    module = jit.load(text)
    print(module.code)
    return module.kernel("fused")


def main() -> None:
    x, y = np.random.default_rng(0).standard_normal((2, 10_000), np.float32)
    a, b = array(x), array(y)

    gelu = 0.5 * a * (1 + tanh(0.7978846 * (a + 0.044715 * a * a * a)))
    expected = 0.5 * x * (1 + np.tanh(0.7978846 * (x + 0.044715 * x**3)))
    np.testing.assert_allclose(gelu.numpy(), expected, atol=1e-5)

    for floor in [0.5, 1.0, 2.0]:  # one kernel serves all three
        result = exp(a - b) / fmax(sqrt(a * a + b * b), floor)
        expected = np.exp(x - y) / np.maximum(np.hypot(x, y), floor)
        np.testing.assert_allclose(result.numpy(), expected, rtol=1e-5)
    print(f"4 expressions, {load.cache_info().misses} kernels: matches the host")


if __name__ == "__main__":
    main()
