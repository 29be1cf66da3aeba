target_sources(wavejit_internal PRIVATE
  cpu_device.cpp gcn_device.cpp ir_module.cpp verified_module.cpp)
foreach(part ops check run lanes lower isa)
  add_subdirectory(${part})
endforeach()
