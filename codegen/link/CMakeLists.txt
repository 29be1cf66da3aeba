target_sources(wavejit_internal PRIVATE
  input_objects.cpp join_units.cpp link.cpp listing.cpp)
