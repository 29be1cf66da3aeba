target_sources(wavejit_internal PRIVATE
  bundle.cpp compiler.cpp device_libraries.cpp dumps.cpp engine.cpp failure.cpp jit.cpp
  module_job.cpp program_source.cpp request.cpp service.cpp settings.cpp spill_policy.cpp stages.cpp
  survey.cpp ticket.cpp trace.cpp unit_job.cpp)
set_source_files_properties(compiler.cpp TARGET_DIRECTORY wavejit_internal
  PROPERTIES COMPILE_DEFINITIONS WAVEJIT_VERSION="${PROJECT_VERSION}")
add_subdirectory(cache)
add_subdirectory(isolation)
