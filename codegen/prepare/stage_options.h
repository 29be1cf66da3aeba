// Which of a compile's options each stage may see. The option table decides.
#pragma once

#include "codegen/prepare/kernel_options.h"
#include "support/option_table.h"
#include "support/wire.h"

namespace wavejit {

static_assert(has_a_row_for_each_field<CompileOptions>, "a field with no row is in no cache key");

template <>
struct wire::Members<Library> {
  WAVEJIT_FIELDS(name, ir)
};

template <>
struct wire::Members<CompileOptions> : wire::MembersInTable<CompileOptions> {};

/// With every other stage's options at their defaults, so that a stage cannot come to depend on
/// what its key leaves out.
inline CompileOptions options_of_stage(const CompileOptions& options, Stage stage) {
  CompileOptions own;
  for_each_option(options, [&](const auto& row, const auto& value) {
    if (row.stage == stage) own.*row.field = value;
  });
  return own;
}

}  // namespace wavejit
