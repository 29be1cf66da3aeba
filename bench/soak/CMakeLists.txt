add_executable(wavejit_soak soak.cpp)
target_include_directories(wavejit_soak PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(wavejit_soak PRIVATE wavejit)
add_dependencies(wavejit_soak wavejit_worker)
