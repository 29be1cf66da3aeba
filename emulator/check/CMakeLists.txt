target_sources(wavejit_internal PRIVATE
  allocations.cpp bounds.cpp checker.cpp finding.cpp gaps.cpp global_shadow.cpp host_pages.cpp
  lds_shadow.cpp leeway.cpp workgroup_order.cpp)
