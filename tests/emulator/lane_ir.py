"""Writes small kernels in which each lane computes one value from its own inputs."""

import re

import numpy as np


def lane_kernel(name, result, inputs, body):
    """Lane i loads element i of each input as %a, %b and so on, and stores `body`'s %r."""
    letters = dict(zip("abcde", inputs, strict=False))
    parameters = "".join(f", ptr addrspace(1) %{letter}.all" for letter in letters)
    loads = "".join(
        f"%{letter}.at = getelementptr {kind}, ptr addrspace(1) %{letter}.all, i32 %item\n"
        f"%{letter} = load {kind}, ptr addrspace(1) %{letter}.at, align 1\n"
        for letter, kind in letters.items()
    )
    return f"""
define amdgpu_kernel void @{name}(ptr addrspace(1) %out{parameters}) {{
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = mul i32 %group, 64
  %item = add i32 %first, %local
  {loads}
  {body}
  %out.at = getelementptr {result}, ptr addrspace(1) %out, i32 %item
  store {result} %r, ptr addrspace(1) %out.at, align 1
  ret void
}}
"""


def call(result, intrinsic, operands):
    return f"%r = call {result} @llvm.amdgcn.{intrinsic}({operands})"


def byte_size(kind):
    count, element = re.fullmatch(r"(?:<(\d+) x )?(\w+)>?", kind).groups("1")
    bits = {"half": 16, "bfloat": 16, "float": 32, "double": 64}.get(element) or int(element[1:])
    return int(count) * bits // 8


def run_lanes(module, name, result, dtype, *inputs):
    """Runs a lane for each row of the inputs, in workgroups of up to 64."""
    count = len(inputs[0])
    out = np.zeros(count * byte_size(result), np.uint8)
    arrays = map(np.ascontiguousarray, inputs)
    module.kernel(name).launch(out, *arrays, grid=max(count // 64, 1), block=min(count, 64))
    return out.view(dtype).reshape(count, -1).squeeze()


def small_float_values(name):
    """The value of every code, worked out from the format's definition."""
    exponent_bits, mantissa_bits, bias = {
        "fp8": (4, 3, 7),
        "bf8": (5, 2, 15),
        "fp8_fnuz": (4, 3, 8),
        "bf8_fnuz": (5, 2, 16),
        "fp6": (2, 3, 1),
        "bf6": (3, 2, 3),
        "fp4": (2, 1, 1),
    }[name]
    exponent, mantissa = np.divmod(
        np.arange(2 ** (exponent_bits + mantissa_bits)), 2**mantissa_bits
    )
    values = ((exponent > 0) + mantissa / 2**mantissa_bits) * 2.0 ** (
        np.maximum(exponent, 1) - bias
    )
    if name == "fp8":
        values[-1] = np.nan
    if name == "bf8":
        values[-4:] = np.inf, np.nan, np.nan, np.nan
    values = np.concatenate([values, -values])
    if name.endswith("fnuz"):
        values[128] = np.nan
    return values


def pack_codes(codes, bits):
    """Packs the last axis into bytes, lowest bit first."""
    planes = (codes[..., None] >> np.arange(bits) & 1).astype(np.uint8)
    return np.packbits(planes.reshape(*codes.shape[:-1], -1), axis=-1, bitorder="little")
