target_sources(wavejit_api_tests PRIVATE device_test.cpp)
