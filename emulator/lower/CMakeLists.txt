target_sources(wavejit_internal PRIVATE
  access_checks.cpp arithmetic.cpp assembly.cpp bounds_tests.cpp buffers.cpp calls.cpp
  conversions.cpp cross_lane.cpp grid_barriers.cpp host_code.cpp host_faults.cpp lds.cpp leeways.cpp
  lowering.cpp matrices.cpp memory.cpp odd_vectors.cpp own_elements.cpp passes.cpp pauses.cpp
  prepare.cpp retype.cpp sites.cpp traffic.cpp translate.cpp)
