target_sources(wavejit_internal PRIVATE
  buffer_accesses.cpp fat_pointers.cpp mends.cpp missing_lowerings.cpp odd_elements.cpp powers.cpp
  traps.cpp workgroup_y.cpp)
