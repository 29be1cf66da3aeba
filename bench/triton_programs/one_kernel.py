"""A whole process that compiles one kernel. Usage: one_kernel.py matmul|softmax triton|wavejit"""

import sys

import triton
import triton.language as tl
from corpus_kernels import KERNELS, pretend_gpu

name, compiler = sys.argv[1:]
pretend_gpu("gfx942")
if compiler == "wavejit":
    import wavejit.triton

    wavejit.triton.enable()
x = triton.MockTensor(tl.float16 if name == "matmul" else tl.float32)
arguments = (x, x, x, 4096, 4096, 4096, 128, 32) if name == "matmul" else (x, x, 1000, 1024)
assert KERNELS[name].warmup(*arguments, grid=(1,)).asm["hsaco"]
