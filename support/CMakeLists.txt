# The library exports none of this, so the command and the Python package link it too.
add_library(wavejit_support STATIC
  files.cpp json.cpp memory_use.cpp option_text.cpp text.cpp text_table.cpp)
set_target_properties(wavejit_support PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(wavejit_support PUBLIC
  "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
target_include_directories(wavejit_support SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS}
  $<TARGET_PROPERTY:spdlog::spdlog_header_only,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(wavejit_internal PUBLIC wavejit_support)

target_sources(wavejit_internal PRIVATE
  build_id.cpp cores.cpp environment.cpp fork_gate.cpp hash.cpp log.cpp stop.cpp thread_pool.cpp)
