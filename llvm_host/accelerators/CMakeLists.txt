set(sources dependence_order.cpp evictions.cpp gap_weights.cpp interference.cpp poison_reuse.cpp
    slot_numbers.cpp twin_units.cpp vopd_pairing.cpp)
target_sources(wavejit_internal PRIVATE accelerators.cpp lookups.cpp matrix_hazards.cpp
  register_sweeps.cpp ${sources})
set_source_files_properties(${sources} TARGET_DIRECTORY wavejit_internal
  PROPERTIES COMPILE_OPTIONS -fno-access-control)
wavejit_wrap(wraps.txt)
