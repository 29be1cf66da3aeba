target_sources(wavejit_internal PRIVATE cpu_device.cpp gcn_device.cpp)
foreach(part ops check run lanes lower)
  add_subdirectory(${part})
endforeach()
