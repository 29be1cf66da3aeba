target_sources(wavejit_internal PRIVATE
  channel.cpp children.cpp isolated_stages.cpp reproducer.cpp worker.cpp worker_pool.cpp
  worker_process.cpp)

add_executable(wavejit_worker worker_main.cpp)
target_link_libraries(wavejit_worker PRIVATE wavejit)
set_target_properties(wavejit_worker PROPERTIES OUTPUT_NAME wavejit-worker
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/wavejit")
