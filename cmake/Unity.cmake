# LLVM's headers take most of a compile. So a build with no precompiled header, such as pip's, joins
# the files of each folder that is heavy with them. test_layers.py keeps their private names apart.
function(wavejit_join_sources)
  get_target_property(sources wavejit_internal SOURCES)
  foreach(source IN LISTS sources)
    if(source MATCHES "/(code_object|codegen/[a-z]+|emulator/lower|llvm_host/mends)/[a-z_]+\\.cpp$")
      string(REPLACE "/" "_" group "${CMAKE_MATCH_1}")
      set_property(SOURCE "${source}" TARGET_DIRECTORY wavejit_internal PROPERTY UNITY_GROUP ${group})
    endif()
  endforeach()
  set_target_properties(wavejit_internal PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

if(NOT WAVEJIT_PRECOMPILED_DIR)
  cmake_language(DEFER CALL wavejit_join_sources)
endif()
