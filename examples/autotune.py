"""An autotuning sweep: compile every candidate at once, drop those that spill, time the rest.

On the CPU device the times say nothing about a GPU. The register figures are the GPU's own.
"""

import itertools

import numpy as np

import wavejit

ROWS, COLUMNS = 8, 1 << 18


def column_sums(width: int, block: int) -> str:
    """IR in which each work-item sums `width` columns of a matrix, all in registers."""
    vector = f"<{width} x i32>"
    return f"""
define amdgpu_kernel void @column_sums(ptr addrspace(1) %sums, ptr addrspace(1) %in, i32 %rows)
    "amdgpu-flat-work-group-size"="1,{block}" {{
entry:
  %block = call i32 @llvm.amdgcn.workgroup.id.x()
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %first = mul i32 %block, {block}
  %id = add i32 %first, %lane
  br label %loop
loop:
  %row = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi {vector} [ zeroinitializer, %entry ], [ %total, %loop ]
  %from = getelementptr [{COLUMNS // width} x {vector}], ptr addrspace(1) %in, i32 %row, i32 %id
  %values = load {vector}, ptr addrspace(1) %from, align 16
  %total = add {vector} %sum, %values
  %next = add i32 %row, 1
  %more = icmp ult i32 %next, %rows
  br i1 %more, label %loop, label %done
done:
  %to = getelementptr {vector}, ptr addrspace(1) %sums, i32 %id
  store {vector} %total, ptr addrspace(1) %to, align 16
  ret void
}}"""


def main() -> None:
    jit = wavejit.Jit()
    device = jit.device
    options = wavejit.CompileOptions(arch=device.arch or "gfx942", spills="reject")
    candidates = list(itertools.product([4, 32, 128], [256, 1024]))
    sources = [column_sums(width, block) for width, block in candidates]
    results = jit.compiler.compile_many(sources, **options)

    matrix = np.random.default_rng(0).integers(0, 1000, (ROWS, COLUMNS), np.int32)
    rows, sums = device.upload(matrix), device.allocate(matrix[0].nbytes)
    stream = device.default_stream
    times = {}
    for (width, block), source, result in zip(candidates, sources, results, strict=True):
        name = f"width {width:3}, block {block:4}"
        if isinstance(result, wavejit.SpillError):
            print(f"{name}: dropped, {result.kernels[0].scratch_bytes} bytes of scratch")
            continue
        if isinstance(result, wavejit.Error):
            raise result
        kernel = jit.load(source, **options).kernel("column_sums")  # a cache hit
        launch = kernel.prepare(sums, rows, ROWS, grid=COLUMNS // (width * block), block=block)
        sums.fill(0)
        launch.launch()
        np.testing.assert_array_equal(sums.read(np.empty_like(matrix[0])), matrix.sum(0))
        start = stream.record()
        launch.launch()
        times[name] = stream.record().milliseconds_since(start)
        info = kernel.info
        print(f"{name}: {info.vgprs:3} VGPRs, {info.occupancy} waves, {times[name]:.2f} ms")
    print(f"fastest on {device.kind}: {min(times, key=times.__getitem__)}: matches the host")


if __name__ == "__main__":
    main()
