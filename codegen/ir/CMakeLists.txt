target_sources(wavejit_internal PRIVATE
  copies.cpp globals.cpp queries.cpp source_line.cpp unit_text.cpp)
