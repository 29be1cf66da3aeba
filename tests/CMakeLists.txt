# Two programs hold the C++ tests, since each link of static LLVM takes seconds:
#   wavejit_api_tests    uses the shared library, as an embedder does
#   wavejit_unit_tests   links the library's objects, to reach its inner parts
# Each folder here adds its sources to them.

find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# Optimising test code costs more time than it saves.
add_compile_options(-O0)

add_library(wavejit_test_support STATIC helpers.cpp)
target_include_directories(wavejit_test_support PUBLIC "${PROJECT_SOURCE_DIR}")
target_compile_definitions(wavejit_test_support PRIVATE
  WAVEJIT_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data" WAVEJIT_HINT_KERNELS="${WAVEJIT_HINT_KERNELS}")
target_link_libraries(wavejit_test_support PUBLIC GTest::gmock wavejit_older_systems)

add_executable(wavejit_api_tests main.cpp)
target_link_libraries(wavejit_api_tests PRIVATE wavejit wavejit_test_support)
add_executable(wavejit_unit_tests main.cpp)
target_link_libraries(wavejit_unit_tests PRIVATE wavejit_internal wavejit_test_support)
wavejit_precompile_header(tests "wavejit_api_tests;wavejit_unit_tests" -O0 -fPIE
  -DGTEST_HAS_PTHREAD=1)

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder IN LISTS folders)
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()

gtest_discover_tests(wavejit_api_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
gtest_discover_tests(wavejit_unit_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
