import gc

import numpy as np
import pytest

import wavejit

DEVICES = [
    {"kind": "cpu"},
    {"kind": "cpu", "run_optimized": True},
    {"kind": "gcn"},
    {"verify": True},
]


def module_with(volatile):
    """Each constructor appends its digit to @state. Without `volatile`, O3 does that itself."""
    appenders = "".join(
        f"""define internal void @append{digit}() {{
          %old = load {volatile} i32, ptr addrspace(1) @state
          %shifted = mul i32 %old, 10
          %new = add i32 %shifted, {digit}
          store {volatile} i32 %new, ptr addrspace(1) @state
          ret void
        }}\n"""
        for digit in (1, 2, 3)
    )
    entries = ", ".join(
        f"{{i32, ptr, ptr}} {{i32 {priority}, ptr @append{digit}, ptr null}}"
        for priority, digit in [(65535, 3), (101, 1), (200, 2)]
    )
    return f"""@state = addrspace(1) global i32 0
    @llvm.global_ctors = appending global [3 x {{i32, ptr, ptr}}] [{entries}]
    {appenders}
    define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
      %lane = call i32 @llvm.amdgcn.workitem.id.x()
      %state = load i32, ptr addrspace(1) @state
      %value = add i32 %state, %lane
      %at = getelementptr i32, ptr addrspace(1) %out, i32 %lane
      store i32 %value, ptr addrspace(1) %at
      ret void
    }}"""


@pytest.mark.parametrize("device", DEVICES, ids=str)
@pytest.mark.parametrize("volatile", ["", "volatile"])
@pytest.mark.parametrize(("arch", "lazy"), [("gfx942", False), ("gfx1100", True)])
def test_constructors_run_once_by_priority(device, volatile, arch, lazy):
    module = wavejit.Jit(wavejit.Device(**device)).load(module_with(volatile), arch=arch, lazy=lazy)
    out = np.zeros(128, np.int32)
    for _ in range(2):
        module.kernel("k").launch(out, grid=1, block=128)
        np.testing.assert_array_equal(out, 123 + np.arange(128))
    assert module.variable("state").read(np.zeros(1, np.int32)) == 123


@pytest.mark.parametrize("device", DEVICES, ids=str)
def test_destructors_run_when_the_module_goes(device, capsys):
    ir = r"""@text = private addrspace(4) constant [5 x i8] c"bye\0A\00"
    @llvm.global_dtors = appending global [1 x {i32, ptr, ptr}]
      [{i32, ptr, ptr} {i32 1, ptr @leave, ptr null}]
    declare i32 @printf(ptr addrspace(4), ...)
    define internal void @leave() {
      call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) @text)
      ret void
    }
    define amdgpu_kernel void @k() { ret void }"""
    jit = wavejit.Jit(wavejit.Device(**device))
    module = jit.load(ir)
    assert capsys.readouterr().out == ""
    del module
    gc.collect()
    jit.device.synchronize()
    assert capsys.readouterr().out == "bye\n"


@pytest.mark.parametrize("device", ["cpu", "gcn"])
def test_a_constructor_that_traps_fails_the_load(device):
    ir = module_with("volatile").replace("%shifted =", "call void @llvm.trap()\n%shifted =")
    with pytest.raises(wavejit.KernelError, match="amdgcn.device.init"):
        wavejit.Jit(device).load(ir)
