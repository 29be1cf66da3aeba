add_executable(wavejit_demo demo.cpp)
set_target_properties(wavejit_demo PROPERTIES OUTPUT_NAME wavejit-demo)
target_link_libraries(wavejit_demo PRIVATE wavejit::wavejit)

# This one brings an LLVM of its own, of another version than the one inside wavejit.
find_program(WAVEJIT_EXAMPLE_LLVM_CONFIG llvm-config-14)
if(WAVEJIT_EXAMPLE_LLVM_CONFIG)
  foreach(query includedir libfiles)
    execute_process(COMMAND "${WAVEJIT_EXAMPLE_LLVM_CONFIG}" --link-shared --${query}
                    OUTPUT_VARIABLE ${query} OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endforeach()
endif()
if(EXISTS "${includedir}/llvm/IR/IRBuilder.h")
  add_executable(wavejit_ir_builder ir_builder.cpp)
  set_target_properties(wavejit_ir_builder PROPERTIES OUTPUT_NAME wavejit-ir-builder)
  target_include_directories(wavejit_ir_builder SYSTEM PRIVATE "${includedir}")
  target_link_libraries(wavejit_ir_builder PRIVATE wavejit::wavejit "${libfiles}")
endif()
