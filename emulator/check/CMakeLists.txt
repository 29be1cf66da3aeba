target_sources(wavejit_internal PRIVATE
  allocations.cpp checker.cpp global_shadow.cpp lds_shadow.cpp workgroup_order.cpp)
