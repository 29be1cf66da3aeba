target_sources(wavejit_internal PRIVATE
  compile.cpp device.cpp errors.cpp launch.cpp option_list.cpp reports.cpp stream.cpp targets.cpp)
