target_sources(wavejit_internal PRIVATE
  buffer_accesses.cpp traps.cpp)
