# Headers take most of a compile. So a build with no precompiled header, such as pip's, joins the
# files of each of these folders. tests/test_layers.py keeps their private names apart.
function(wavejit_join_sources)
  set(folders code_object codegen/* emulator/check emulator/lower emulator/ops emulator/run jit jit/*
              llvm_host/mends runtime runtime/* support)
  list(TRANSFORM folders PREPEND "${PROJECT_SOURCE_DIR}/")
  list(TRANSFORM folders APPEND "/*.cpp")
  file(GLOB sources RELATIVE "${PROJECT_SOURCE_DIR}" ${folders})
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "${folder}" group)
    set_property(SOURCE "${source}" TARGET_DIRECTORY wavejit_internal PROPERTY UNITY_GROUP ${group})
  endforeach()
  set_target_properties(wavejit_internal PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

if(NOT WAVEJIT_PRECOMPILED_DIR)
  cmake_language(DEFER CALL wavejit_join_sources)
endif()
