// out = transpose(in), with one work-item for each element.
gpu.module @kernels {
  gpu.func @transpose(%out: memref<48x32xf32>, %in: memref<32x48xf32>) kernel {
    %row = gpu.block_id x
    %column = gpu.thread_id x
    %value = memref.load %in[%row, %column] : memref<32x48xf32>
    memref.store %value, %out[%column, %row] : memref<48x32xf32>
    gpu.return
  }
}
