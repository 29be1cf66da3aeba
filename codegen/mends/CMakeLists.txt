file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(wavejit_internal PRIVATE ${sources})
