file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(wavejit_internal PRIVATE ${sources})
# Each instruction rounds as its own text says, and its lanes run on the host's vector units.
set_source_files_properties(${sources} TARGET_DIRECTORY wavejit_internal
  PROPERTIES COMPILE_OPTIONS "-ffp-contract=off;-ftree-vectorize")
