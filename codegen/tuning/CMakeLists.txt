target_sources(wavejit_internal PRIVATE
  interleave.cpp
  kernel_options.cpp
  loop_hints.cpp
  loop_plan.cpp
  occupancy.cpp)
