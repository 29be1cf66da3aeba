add_executable(wavejit_cpu_bench elementwise.cpp)
target_compile_options(wavejit_cpu_bench PRIVATE -O3 -march=native)
target_compile_definitions(wavejit_cpu_bench PRIVATE
  WAVEJIT_SAXPY="${PROJECT_SOURCE_DIR}/tests/data/corpus/clang/saxpy.gfx942.ll")
target_link_libraries(wavejit_cpu_bench PRIVATE wavejit Threads::Threads)
