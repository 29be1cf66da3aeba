target_sources(wavejit_internal PRIVATE
  barriers.cpp device.cpp format.cpp kernel_inputs.cpp launch.cpp lifetime.cpp printer.cpp threads.cpp)
