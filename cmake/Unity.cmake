# Headers take most of a compile and of a lint. So the files of each of these folders are joined
# into one. tests/test_layers.py keeps their private names apart.
#
# CMake's own unity files live in each build folder, which would keep ccache from sharing their
# objects. These lie with the precompiled headers, if there are any.

option(WAVEJIT_JOIN_SOURCES "Compile each folder as one unit" ON)

# `result` gets the folder's sources that are built, and that need no flags of their own.
function(wavejit_joinable_sources folder result)
  get_target_property(sources wavejit_internal SOURCES)
  set(joinable "")
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH parent)
    set(special "")
    foreach(property COMPILE_OPTIONS COMPILE_DEFINITIONS HEADER_FILE_ONLY)
      get_property(value SOURCE "${source}" TARGET_DIRECTORY wavejit_internal PROPERTY ${property})
      string(APPEND special "${value}")
    endforeach()
    if(parent STREQUAL folder AND special STREQUAL "")
      list(APPEND joinable "${source}")
    endif()
  endforeach()
  set(${result} "${joinable}" PARENT_SCOPE)
endfunction()

function(wavejit_join_sources)
  set(folders c_api code_object codegen/* emulator/check emulator/lower emulator/ops emulator/run jit
              jit/* llvm_host/mends runtime runtime/* target)
  set(place "${PROJECT_BINARY_DIR}")
  if(WAVEJIT_PRECOMPILED_DIR)
    set(place "${WAVEJIT_PRECOMPILED_DIR}")
  endif()
  list(TRANSFORM folders PREPEND "${PROJECT_SOURCE_DIR}/")
  file(GLOB folders RELATIVE "${PROJECT_SOURCE_DIR}" ${folders})
  foreach(folder IN LISTS folders)
    wavejit_joinable_sources("${PROJECT_SOURCE_DIR}/${folder}" sources)
    if(NOT sources)
      continue()
    endif()
    set_property(SOURCE ${sources} TARGET_DIRECTORY wavejit_internal PROPERTY HEADER_FILE_ONLY ON)
    list(TRANSFORM sources REPLACE "(.+)" "#include \"\\1\"  // NOLINT(bugprone-suspicious-include)\n")
    list(JOIN sources "" text)
    string(MAKE_C_IDENTIFIER "${folder}" name)
    file(CONFIGURE OUTPUT "${place}/joined/${name}.cpp" CONTENT "@text@" @ONLY)
    target_sources(wavejit_internal PRIVATE "${place}/joined/${name}.cpp")
  endforeach()
endfunction()

if(WAVEJIT_JOIN_SOURCES)
  cmake_language(DEFER CALL wavejit_join_sources)
endif()
