# Only Boost.Context's switch is used: two small routines, linked in statically.
find_path(WAVEJIT_BOOST_INCLUDE boost/context/detail/fcontext.hpp)
find_library(WAVEJIT_BOOST_CONTEXT NAMES libboost_context.a boost_context)
if(NOT WAVEJIT_BOOST_INCLUDE OR NOT WAVEJIT_BOOST_CONTEXT)
  message(FATAL_ERROR "wavejit needs Boost.Context (Debian: libboost-context-dev).")
endif()
target_include_directories(wavejit_internal SYSTEM PRIVATE "${WAVEJIT_BOOST_INCLUDE}")
target_link_libraries(wavejit_internal PUBLIC "${WAVEJIT_BOOST_CONTEXT}")

target_sources(wavejit_internal PRIVATE
  exchange.cpp group.cpp kernel.cpp linker.cpp symbols.cpp waves.cpp workgroup.cpp)

# Frames that a fiber leaves for good would confuse the sanitizers' shadow stacks.
set_source_files_properties(symbols.cpp waves.cpp workgroup.cpp TARGET_DIRECTORY wavejit_internal PROPERTIES
  COMPILE_OPTIONS "-fno-sanitize=address,thread")
