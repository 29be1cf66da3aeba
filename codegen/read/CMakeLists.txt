target_sources(wavejit_internal PRIVATE
  containers.cpp float_literal.cpp input_checks.cpp intrinsic_signatures.cpp layout_checks.cpp
  local_debug_nodes.cpp parse.cpp respell.cpp size_checks.cpp source.cpp upgrade.cpp)
