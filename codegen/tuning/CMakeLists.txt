target_sources(wavejit_internal PRIVATE
  apply_options.cpp choices.cpp disassembly.cpp interleave.cpp kernel_options.cpp loop_hints.cpp
  loop_plan.cpp occupancy.cpp search.cpp specialise.cpp)
