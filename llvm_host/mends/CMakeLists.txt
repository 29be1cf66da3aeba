file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(wavejit_internal PRIVATE ${sources})

# Each WAVEJIT_WRAP names a function of LLVM's, in a string that may run over several lines.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
set(wraps "")
foreach(source IN LISTS sources)
  file(READ "${source}" text)
  string(REGEX REPLACE "\"[ \n]+\"" "" text "${text}")
  string(REGEX MATCHALL "\"_Z[A-Za-z0-9_]+" symbols "${text}")
  list(TRANSFORM symbols REPLACE "\"" "")
  list(APPEND wraps ${symbols})
endforeach()
list(TRANSFORM wraps PREPEND LINKER:--wrap= OUTPUT_VARIABLE options)
target_link_options(wavejit_internal INTERFACE ${options})
set_target_properties(wavejit PROPERTIES WAVEJIT_MENDED_FUNCTIONS "${wraps}")
target_compile_options(wavejit_internal PRIVATE -ffunction-sections)  # for cmake/CheckMends.cmake
