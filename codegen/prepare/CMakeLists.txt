target_sources(wavejit_internal PRIVATE
  apply_options.cpp assembly_input.cpp c_library.cpp float_rules.cpp kernel_options.cpp kernels.cpp
  libraries.cpp library_controls.cpp library_excerpt.cpp library_linking.cpp math_calls.cpp plan.cpp
  printf_calls.cpp specialise.cpp strict_floats.cpp targeting.cpp user_modules.cpp variants.cpp)
