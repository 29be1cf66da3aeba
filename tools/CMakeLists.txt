find_package(CLI11 CONFIG QUIET)
if(NOT CLI11_FOUND)
  message(FATAL_ERROR "The wavejit command needs CLI11 (Debian: libcli11-dev). "
                      "For the library alone, set WAVEJIT_BUILD_TOOLS=OFF.")
endif()

add_executable(wavejit_cli
  cache.cpp command_line.cpp compile.cpp console.cpp devices.cpp files.cpp inspect.cpp main.cpp
  npy.cpp restart.cpp run.cpp signals.cpp targets.cpp values.cpp)
set_target_properties(wavejit_cli PROPERTIES OUTPUT_NAME wavejit)
target_link_libraries(wavejit_cli PRIVATE wavejit wavejit_support wavejit_llvm CLI11::CLI11)
target_link_options(wavejit_cli PRIVATE LINKER:--gc-sections LINKER:--as-needed)
add_dependencies(wavejit_cli wavejit_worker)
