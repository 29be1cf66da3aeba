add_subdirectory(recording)

add_library(wavejit_runtime_fixture OBJECT fixture.cpp)
target_link_libraries(wavejit_runtime_fixture PUBLIC wavejit wavejit_test_support wavejit_recording)

target_sources(wavejit_api_tests PRIVATE
  argument_test.cpp conformance_test.cpp hip_test.cpp hsa_test.cpp lazy_test.cpp
  open_device_test.cpp)
target_sources(wavejit_unit_tests PRIVATE runtime_search_test.cpp)
target_link_libraries(wavejit_api_tests PRIVATE wavejit_runtime_fixture wavejit_recording)
target_compile_definitions(wavejit_runtime_fixture PRIVATE
  WAVEJIT_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels.ll"
  WAVEJIT_BUNDLER="${LLVM_TOOLS_BINARY_DIR}/clang-offload-bundler")

# A program of its own, since it replaces malloc and pthread_mutex_lock. So do the sanitizers.
get_directory_property(options COMPILE_OPTIONS)
if(NOT "${CMAKE_CXX_FLAGS};${options}" MATCHES "-fsanitize")
  add_executable(wavejit_launch_cost_tests launch_cost_test.cpp ../main.cpp)
  target_link_libraries(wavejit_launch_cost_tests PRIVATE wavejit_runtime_fixture)
  set_target_properties(wavejit_launch_cost_tests PROPERTIES ENABLE_EXPORTS ON)
  gtest_discover_tests(wavejit_launch_cost_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endif()
