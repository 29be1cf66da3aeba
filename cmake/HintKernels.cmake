# The kernels that the tests and the benchmark of loop hints share, as clang's frontend writes them.

set(corpus "${PROJECT_SOURCE_DIR}/tests/data/corpus/clang")
set(WAVEJIT_HINT_KERNELS "${PROJECT_BINARY_DIR}/kernels")
file(MAKE_DIRECTORY "${WAVEJIT_HINT_KERNELS}")
foreach(name guarded loops spilling tails)
  set(source "${PROJECT_SOURCE_DIR}/tests/codegen/hints/kernels/${name}.hip")
  set(output "${WAVEJIT_HINT_KERNELS}/${name}.gfx942.bc")
  add_custom_command(OUTPUT "${output}" DEPENDS "${source}" "${corpus}/device.h" VERBATIM
    COMMAND ${CMAKE_COMMAND} -E env "LLVM_BIN=${LLVM_TOOLS_BINARY_DIR}"
            bash "${corpus}/emit.sh" "${source}" "${output}")
  list(APPEND hint_kernels "${output}")
endforeach()
add_custom_target(wavejit_hint_kernels DEPENDS ${hint_kernels})
