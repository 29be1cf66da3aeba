target_sources(wavejit_internal PRIVATE
  argument.cpp argument_packer.cpp assumptions.cpp device.cpp launch.cpp module.cpp
  number_format.cpp open_device.cpp profile.cpp rocm_search.cpp runtime_search.cpp
  shared_library.cpp staging.cpp strided_layout.cpp)

file(GLOB devices CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(device IN LISTS devices)
  cmake_path(GET device PARENT_PATH device)
  add_subdirectory("${device}")
endforeach()
