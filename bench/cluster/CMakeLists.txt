# It links the library's objects, to time the cache apart from the compiler.
add_executable(wavejit_bench_disk EXCLUDE_FROM_ALL disk.cpp)
target_link_libraries(wavejit_bench_disk PRIVATE wavejit_internal)
