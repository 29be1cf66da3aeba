target_sources(wavejit_internal PRIVATE
  intrinsic_features.cpp occupancy.cpp target_id.cpp target_match.cpp targets.cpp)
