"""A warm process around one LLVM's C API. Usage: llvm_server.py LIBRARY

It prints LLVM's version, and then takes the commands that probe.cpp takes. It makes objects, and
links nothing.
"""

import ctypes
import functools
import sys
import time
from pathlib import Path
from typing import Any

_LLVM = ctypes.CDLL(sys.argv[1])
_TRIPLE = b"amdgcn-amd-amdhsa"
_AGGRESSIVE, _PIC, _DEFAULT_MODEL, _OBJECT = 3, 2, 0, 1


def make(name: str, *arguments: Any) -> ctypes.c_void_p:
    function = getattr(_LLVM, f"LLVM{name}")
    function.restype = ctypes.c_void_p
    return ctypes.c_void_p(function(*arguments))


def get(name: str, *arguments: Any, message_first: bool = False) -> ctypes.c_void_p:
    """Calls a function whose last two parameters receive its result and its message."""
    result, message = ctypes.c_void_p(), ctypes.c_char_p()
    outputs = [ctypes.byref(result), ctypes.byref(message)][:: -1 if message_first else 1]
    if getattr(_LLVM, f"LLVM{name}")(*arguments, *outputs):
        sys.exit(f"LLVM{name}: {message.value!r}")
    return result


@functools.cache
def machine_for(arch: str) -> ctypes.c_void_p:
    target = get("GetTargetFromTriple", _TRIPLE)
    levels = _AGGRESSIVE, _PIC, _DEFAULT_MODEL
    return make("CreateTargetMachine", target, _TRIPLE, arch.encode(), b"", *levels)


def compile_module(ir: bytes, arch: str, optimises: bool) -> None:
    context, machine = make("ContextCreate"), machine_for(arch)
    _LLVM.LLVMContextSetDiscardValueNames(context, ir.startswith(b"BC"))
    text = make("CreateMemoryBufferWithMemoryRangeCopy", ir, ctypes.c_size_t(len(ir)), b"")
    module = get("ParseIRInContext", context, text)
    if optimises:
        options = make("CreatePassBuilderOptions")
        _LLVM.LLVMPassBuilderOptionsSetSLPVectorization(options, True)
        if make("RunPasses", module, b"default<O3>", machine, options):
            sys.exit("O3 failed")
        _LLVM.LLVMDisposePassBuilderOptions(options)
    code = get("TargetMachineEmitToMemoryBuffer", machine, module, _OBJECT, message_first=True)
    _LLVM.LLVMDisposeMemoryBuffer(code)
    _LLVM.LLVMContextDispose(context)


def main() -> None:
    for part in ("TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"):
        getattr(_LLVM, f"LLVMInitializeAMDGPU{part}")()
    version = [ctypes.c_uint() for _ in range(3)]
    _LLVM.LLVMGetVersion(*map(ctypes.byref, version))
    print(version[0].value, flush=True)
    for line in sys.stdin:
        _, _, _, passes, *words = line.rstrip("\n").split("\t")
        inputs = [Path(path).read_bytes() for path in words[1::2]]
        start = time.perf_counter()
        for arch, ir in zip(words[::2], inputs, strict=True):
            compile_module(ir, arch, passes == "passes")
        print(1000 * (time.perf_counter() - start), flush=True)


main()
