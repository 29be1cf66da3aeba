target_sources(wavejit_internal PRIVATE
  absent_symbols.cpp code_generator.cpp code_image.cpp copies.cpp diagnostics.cpp elf_file.cpp emit.cpp
  globals.cpp input_checks.cpp instruction_checks.cpp intrinsic_features.cpp ir_queries.cpp
  libraries.cpp library_excerpt.cpp link.cpp lld.cpp llvm_setup.cpp math_calls.cpp no_teardown.cpp
  note.cpp optimise.cpp parse.cpp partition.cpp plan.cpp size_checks.cpp source.cpp split.cpp
  target_id.cpp target_machine.cpp targeting.cpp unit.cpp unit_checks.cpp unit_errors.cpp
  unit_text.cpp)
add_subdirectory(tuning)

# See code_generator.cpp, lld.cpp, llvm_setup.cpp and no_teardown.cpp.
target_link_options(wavejit_internal INTERFACE
  LINKER:--wrap=_ZN4llvm12MemoryBuffer7getFileERKNS_5TwineEbbbSt8optionalINS_5AlignEE
  LINKER:--wrap=_ZN4llvm16FileOutputBuffer6createENS_9StringRefEmj
  LINKER:--wrap=_ZN4llvm2cl23ParseCommandLineOptionsEiPKPKcNS_9StringRefEPNS_11raw_ostreamEPNS_3vfs10FileSystemES2_b
  LINKER:--wrap=_ZN4llvm2cl25ResetAllOptionOccurrencesEv
  LINKER:--wrap=_ZN4llvm20CrashRecoveryContext12throwIfCrashEi
  LINKER:--wrap=_ZN4llvm17RegisterClassInfo20runOnMachineFunctionERKNS_15MachineFunctionEb
  LINKER:--wrap=_ZN4llvm4outsEv
  LINKER:--wrap=_ZN4llvm4errsEv)
target_link_options(wavejit PRIVATE LINKER:--wrap=__cxa_atexit)

set(absent_targets ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM absent_targets AMDGPU ${LLVM_NATIVE_ARCH})
list(TRANSFORM absent_targets REPLACE "(.+)" "WAVEJIT_ABSENT_TARGET(\\1)\n")
string(JOIN "" absent_targets ${absent_targets})
file(CONFIGURE OUTPUT absent_targets.def CONTENT "${absent_targets}")
set_source_files_properties(absent_symbols.cpp TARGET_DIRECTORY wavejit_internal
  PROPERTIES INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}")

# Lays the functions that a compile runs side by side; bench/order_functions.py says why and how.
include(CheckLinkerFlag)
check_linker_flag(CXX LINKER:--no-warn-symbol-ordering WAVEJIT_LINKER_ORDERS_SYMBOLS)
if(WAVEJIT_LINKER_ORDERS_SYMBOLS)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS function_order.tar.xz)
  file(ARCHIVE_EXTRACT INPUT "${CMAKE_CURRENT_SOURCE_DIR}/function_order.tar.xz"
       DESTINATION "${CMAKE_CURRENT_BINARY_DIR}")
  set_property(TARGET wavejit APPEND PROPERTY
               LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/function_order.tar.xz")
  target_link_options(wavejit PRIVATE LINKER:--no-warn-symbol-ordering
    "LINKER:--symbol-ordering-file=${CMAKE_CURRENT_BINARY_DIR}/function_order.txt")
endif()
