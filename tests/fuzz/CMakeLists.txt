# The targets are part of every build of the tests, which run them on a few mutations of their
# seeds. scripts/sanitize also builds them into one libFuzzer program.
add_library(wavejit_fuzz_targets OBJECT
  cache_targets.cpp code_targets.cpp input_targets.cpp
  "${PROJECT_SOURCE_DIR}/tools/npy.cpp" "${PROJECT_SOURCE_DIR}/tools/values.cpp")
target_link_libraries(wavejit_fuzz_targets PRIVATE wavejit_internal)

target_sources(wavejit_unit_tests PRIVATE seeds_test.cpp)
target_link_libraries(wavejit_unit_tests PRIVATE wavejit_fuzz_targets)

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(wavejit_fuzz main.cpp)
  target_link_libraries(wavejit_fuzz PRIVATE wavejit_fuzz_targets wavejit_internal)
  target_link_options(wavejit_fuzz PRIVATE -fsanitize=fuzzer -static-libsan)  # or it loads too late
endif()
