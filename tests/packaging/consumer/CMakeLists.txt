# Somebody else's project. It fetches wavejit if it is given WAVEJIT_SOURCE, and else finds it.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(WAVEJIT_SOURCE)
  include(FetchContent)
  FetchContent_Declare(wavejit SOURCE_DIR "${WAVEJIT_SOURCE}")
  FetchContent_MakeAvailable(wavejit)
else()
  find_package(wavejit 0.2 REQUIRED)
endif()

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE wavejit::wavejit)
