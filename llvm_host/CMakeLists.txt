target_sources(wavejit_internal PRIVATE
  absent_symbols.cpp assembler.cpp code_generator.cpp diagnostics.cpp
  early_stop.cpp lld.cpp llvm_options.cpp lock_wraps.cpp no_teardown.cpp pass_pipeline.cpp
  pressure.cpp setup.cpp target_machine.cpp)

# Each function in the list has a `__wrap_` twin in the list's folder. tests/llvm_host checks that.
function(wavejit_wrap list)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list})
  file(STRINGS ${list} wraps)
  list(TRANSFORM wraps PREPEND LINKER:--wrap=)
  target_link_options(wavejit_internal INTERFACE ${wraps})
endfunction()

wavejit_wrap(wraps.txt)
add_subdirectory(accelerators)
add_subdirectory(mends)
target_link_options(wavejit PRIVATE LINKER:--wrap=__cxa_atexit)

set(absent_targets ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM absent_targets AMDGPU ${LLVM_NATIVE_ARCH})
list(TRANSFORM absent_targets REPLACE "(.+)" "WAVEJIT_ABSENT_TARGET(\\1)\n")
string(JOIN "" absent_targets ${absent_targets})
file(CONFIGURE OUTPUT absent_targets.def CONTENT "${absent_targets}")
set_source_files_properties(absent_symbols.cpp TARGET_DIRECTORY wavejit_internal
  PROPERTIES INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}")
