target_sources(wavejit_internal PRIVATE
  interleave.cpp lane_checks.cpp loop_hints.cpp loop_plan.cpp)
