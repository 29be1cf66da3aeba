target_sources(wavejit_internal PRIVATE
  copies.cpp globals.cpp queries.cpp unit_text.cpp)
