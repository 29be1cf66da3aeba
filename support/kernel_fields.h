// The fields of `KernelInfo`, once. The note's reader, JSON, Python and C walk this list.
#pragma once

#include "support/option.h"

#include <wavejit/kernel_info.h>

#include <tuple>

namespace wavejit {

template <class Access>
struct KernelField {
  const char* name;
  /// Gives the member of this name in any struct that has one, such as the C API's.
  Access of;
  /// Where the metadata note has it as a plain number; else null.
  const char* note_key;
  /// Whether reports show it. The others serve only the runtimes and `explain_occupancy`.
  bool is_reported;
};

template <class Access>
constexpr KernelField<Access>
kernel_field(const char* name, Access of, const char* note_key = nullptr, bool is_reported = true) {
  return {name, of, note_key, is_reported};
}

#define WAVEJIT_MEMBER(name) #name, [](auto& info) -> decltype((info.name)) { return info.name; }

inline constexpr bool unreported = false;

inline constexpr std::tuple kernel_fields{
    kernel_field(WAVEJIT_MEMBER(name)),
    kernel_field(WAVEJIT_MEMBER(vgprs), ".vgpr_count"),
    kernel_field(WAVEJIT_MEMBER(agprs), ".agpr_count"),
    kernel_field(WAVEJIT_MEMBER(sgprs), ".sgpr_count"),
    kernel_field(WAVEJIT_MEMBER(vgpr_spills), ".vgpr_spill_count"),
    kernel_field(WAVEJIT_MEMBER(sgpr_spills), ".sgpr_spill_count"),
    kernel_field(WAVEJIT_MEMBER(scratch_bytes), ".private_segment_fixed_size"),
    kernel_field(WAVEJIT_MEMBER(dynamic_stack), ".uses_dynamic_stack"),
    kernel_field(WAVEJIT_MEMBER(lds_bytes), ".group_segment_fixed_size"),
    kernel_field(WAVEJIT_MEMBER(occupancy)),
    kernel_field(WAVEJIT_MEMBER(wave_size), ".wavefront_size"),
    kernel_field(WAVEJIT_MEMBER(max_block_size), ".max_flat_workgroup_size"),
    kernel_field(WAVEJIT_MEMBER(required_block)),
    kernel_field(WAVEJIT_MEMBER(code_bytes)),
    kernel_field(WAVEJIT_MEMBER(kernarg_bytes), ".kernarg_segment_size"),
    kernel_field(WAVEJIT_MEMBER(kernarg_alignment), ".kernarg_segment_align", unreported),
    kernel_field(WAVEJIT_MEMBER(arguments)),
    kernel_field(WAVEJIT_MEMBER(hidden_arguments), nullptr, unreported),
    kernel_field(WAVEJIT_MEMBER(min_block_size), nullptr, unreported),
    kernel_field(WAVEJIT_MEMBER(reserved_vgprs), nullptr, unreported),
    kernel_field(WAVEJIT_MEMBER(cu_mode), nullptr, unreported),
    kernel_field(WAVEJIT_MEMBER(dynamic_lds_bytes), nullptr, unreported),
};

#undef WAVEJIT_MEMBER

static_assert(detail::field_count<KernelInfo>() == std::tuple_size_v<decltype(kernel_fields)>,
              "each field of KernelInfo needs a row");

/// Calls `visit(row, member)` for each field.
template <class Info, class Visit>
void for_each_field(Info& kernel, const Visit& visit) {
  std::apply([&](const auto&... row) { (visit(row, row.of(kernel)), ...); }, kernel_fields);
}

}  // namespace wavejit
