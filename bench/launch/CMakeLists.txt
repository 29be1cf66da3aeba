if(NOT TARGET wavejit_recording)
  add_subdirectory("${PROJECT_SOURCE_DIR}/tests/runtime/recording" recording)
endif()

add_executable(wavejit_launch_bench launch_bench.cpp)
target_link_libraries(wavejit_launch_bench PRIVATE wavejit wavejit_recording)
