target_sources(wavejit_internal PRIVATE
  allocations.cpp checker.cpp finding.cpp global_shadow.cpp lds_shadow.cpp workgroup_order.cpp)
