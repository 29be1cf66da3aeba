target_sources(wavejit_api_tests PRIVATE
  hints/equivalence_test.cpp hints/fixtures.cpp hints/hints_test.cpp
  prepare/kernel_options_test.cpp prepare/specialise_test.cpp unit/repair_test.cpp)
add_dependencies(wavejit_api_tests wavejit_hint_kernels)
