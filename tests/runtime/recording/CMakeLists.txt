# Stand-ins for the vendors' runtimes: recording_hip (as ROCm 6 and later), recording_hip5 and
# recording_hsa. Linking wavejit_recording builds them, and defines their paths.

add_compile_options(-O1)
include_directories("${PROJECT_SOURCE_DIR}")
include_directories(SYSTEM ${LLVM_INCLUDE_DIRS} "${WAVEJIT_HIP_INCLUDE_DIR}" "${WAVEJIT_HSA_INCLUDE_DIR}")
add_compile_definitions(__HIP_PLATFORM_AMD__)

add_library(recording_core OBJECT core.cpp image.cpp)
add_library(recording_hip_calls OBJECT hip.cpp hip_modules.cpp)

add_library(recording_hip MODULE hip_properties.cpp $<TARGET_OBJECTS:recording_hip_calls>)
target_compile_definitions(recording_hip PRIVATE RECORDED_ROCM_VERSION=6)
add_library(recording_hip5 MODULE hip_properties.cpp $<TARGET_OBJECTS:recording_hip_calls>)
target_compile_definitions(recording_hip5 PRIVATE RECORDED_ROCM_VERSION=5)
add_library(recording_hsa MODULE hsa.cpp hsa_queues.cpp)

add_library(wavejit_recording INTERFACE)
target_include_directories(wavejit_recording INTERFACE "${PROJECT_SOURCE_DIR}")
target_include_directories(wavejit_recording SYSTEM INTERFACE "${WAVEJIT_HIP_INCLUDE_DIR}")
target_compile_definitions(wavejit_recording INTERFACE __HIP_PLATFORM_AMD__)
target_link_libraries(wavejit_recording INTERFACE ${CMAKE_DL_LIBS})

foreach(library recording_hip recording_hip5 recording_hsa)
  target_link_libraries(${library} PRIVATE recording_core wavejit_llvm)
  target_link_options(${library} PRIVATE LINKER:--gc-sections LINKER:--as-needed
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  string(TOUPPER ${library} macro)
  target_compile_definitions(wavejit_recording INTERFACE ${macro}="$<TARGET_FILE:${library}>")
  add_dependencies(wavejit_recording ${library})
endforeach()
