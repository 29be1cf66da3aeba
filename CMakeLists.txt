cmake_minimum_required(VERSION 3.25)
project(wavejit VERSION 0.1.0 DESCRIPTION "An embeddable JIT for AMD GPUs" LANGUAGES C CXX)

option(WAVEJIT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WAVEJIT_BUILD_BENCH "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(WAVEJIT_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Llvm.cmake)
include(cmake/Library.cmake)

foreach(part support codegen runtime jit tools python)
  add_subdirectory(${part})
endforeach()

if(WAVEJIT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(WAVEJIT_BUILD_BENCH)
  add_subdirectory(bench)
endif()
