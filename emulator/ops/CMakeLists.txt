target_sources(wavejit_internal PRIVATE
  lane_ops.cpp matrix.cpp minifloat.cpp scalar_ops.cpp)
