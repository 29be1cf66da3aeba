# scripts/sanitize includes this in its builds. Precompiled headers halve their time.

function(wavejit_precompile target)
  list(TRANSFORM ARGN REPLACE "(.+)" "$<$<COMPILE_LANGUAGE:CXX>:<\\1$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${ARGN})
  # Clang refuses a header that was compiled with other options.
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_property(options SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY COMPILE_OPTIONS)
    if(options)
      set_property(SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()

function(wavejit_precompile_all)
  set(standard algorithm chrono condition_variable filesystem functional map memory mutex optional
               string thread unordered_map vector)
  # UBSan reads a signature in front of each function called, and generated kernels have none.
  set_property(SOURCE "${PROJECT_SOURCE_DIR}/emulator/lanes/workgroup.cpp"
               TARGET_DIRECTORY wavejit_internal APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=function)
  wavejit_precompile(wavejit_internal ${standard} llvm/IR/Instructions.h llvm/IR/Module.h)
  wavejit_precompile(wavejit_api_tests ${standard} gmock/gmock.h)
  wavejit_precompile(wavejit_unit_tests ${standard} gmock/gmock.h)
endfunction()

# No parser reaches the runtimes or the instruction set, which are a fifth of the build.
function(wavejit_leave_out_devices)
  file(GLOB_RECURSE sources c_api/*.cpp emulator/isa/*.cpp runtime/*.cpp)
  set_property(SOURCE ${sources} TARGET_DIRECTORY wavejit_internal PROPERTY HEADER_FILE_ONLY ON)
  target_link_options(wavejit_fuzz PRIVATE LINKER:--gc-sections)
endfunction()

cmake_language(DEFER CALL wavejit_precompile_all)
if(WAVEJIT_FUZZER_ONLY)
  cmake_language(DEFER CALL wavejit_leave_out_devices)
endif()
