target_sources(wavejit_internal PRIVATE
  argument.cpp argument_packer.cpp assumptions.cpp bundle.cpp device.cpp launch.cpp module.cpp
  number_format.cpp offload_bundle.cpp open_device.cpp shared_library.cpp staging.cpp
  target_match.cpp "${PROJECT_SOURCE_DIR}/jit/jit.cpp")

file(GLOB devices CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(device IN LISTS devices)
  cmake_path(GET device PARENT_PATH device)
  add_subdirectory("${device}")
endforeach()
