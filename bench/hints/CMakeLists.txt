add_executable(wavejit_hints_bench main.cpp)
target_include_directories(wavejit_hints_bench PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(wavejit_hints_bench PRIVATE
  WAVEJIT_TESTS_FOLDER="${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(wavejit_hints_bench PRIVATE wavejit)
