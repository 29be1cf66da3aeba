target_sources(wavejit_internal PRIVATE cores.cpp environment.cpp files.cpp hash.cpp log.cpp text.cpp)
