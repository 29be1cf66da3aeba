# The linker ignores a --wrap of a function that nothing calls, and then drops its replacement.
# Usage: cmake -DNM=... -DLIBRARY=... -DFUNCTIONS=... -P CheckMends.cmake
execute_process(COMMAND "${NM}" --defined-only --no-sort "${LIBRARY}" COMMAND grep __wrap_
  OUTPUT_VARIABLE linked)
foreach(function IN LISTS FUNCTIONS)
  string(FIND "${linked}" "__wrap_${function}\n" place)
  if(place EQUAL -1)
    file(REMOVE "${LIBRARY}")
    message(FATAL_ERROR "No call of ${function} reaches its mend, so this build would give wrong "
                        "code. Link with LLD, against an LLVM that docs/mends.md lists, and strip "
                        "only when installing.")
  endif()
endforeach()
