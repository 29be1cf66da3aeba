target_sources(wavejit_internal PRIVATE
  arithmetic.cpp assembly.cpp buffers.cpp calls.cpp conversions.cpp cross_lane.cpp grid_barriers.cpp
  host_code.cpp lds.cpp lowering.cpp matrices.cpp memory.cpp own_elements.cpp passes.cpp prepare.cpp
  retype.cpp sites.cpp traffic.cpp translate.cpp)
