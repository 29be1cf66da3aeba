target_sources(wavejit_internal PRIVATE
  choices.cpp distinct_buffers.cpp emit.cpp instruction_checks.cpp kernel_inputs.cpp optimise.cpp
  search.cpp unit.cpp unit_checks.cpp unit_errors.cpp)
