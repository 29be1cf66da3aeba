target_sources(wavejit_internal PRIVATE c_api.cpp option_list.cpp)
