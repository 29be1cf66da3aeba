target_sources(wavejit_api_tests PRIVATE
  equivalence_test.cpp
  fixtures.cpp
  hints_test.cpp
  kernel_options_test.cpp
  repair_test.cpp
  report_test.cpp
  specialise_test.cpp)
