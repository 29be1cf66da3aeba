# With a folder of kernels to train on, BOLT lays the library out for them after each link.
# scripts/release sets this up.

set(WAVEJIT_TRAINING_DIR "" CACHE PATH "Kernels for BOLT to tune the library on; empty: no tuning")
if(NOT WAVEJIT_TRAINING_DIR)
  return()
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
find_program(WAVEJIT_BOLT llvm-bolt HINTS "${LLVM_TOOLS_BINARY_DIR}" /usr/lib/llvm-22/bin REQUIRED)
target_link_options(wavejit PRIVATE LINKER:--emit-relocs)
add_custom_command(TARGET wavejit POST_BUILD VERBATIM COMMENT "Tuning the library with BOLT"
  COMMAND Python::Interpreter "${PROJECT_SOURCE_DIR}/scripts/tuning/bolt.py" "${WAVEJIT_BOLT}"
          $<TARGET_FILE:wavejit> "${WAVEJIT_TRAINING_DIR}")
