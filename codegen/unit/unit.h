// The second stage: from one unit's text to a relocatable object.
#pragma once

#include "codegen/prepare/stage_options.h"
#include "target/target_id.h"

#include <wavejit/code_object.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace wavejit {

/// What a unit's text is. The last two come from edited dumps.
enum class UnitForm : std::uint8_t { planned, optimised, assembly };

/// What to make of it.
enum class UnitProduct : std::uint8_t {
  object,
  object_and_listings,
  assembled_listing,  ///< The GCN, and the object that it assembles to, from one compilation.
  bitcode,            ///< For the CPU device; this and the next make no object.
  optimised_bitcode,
};

struct UnitRequest {
  TargetId target;
  CompileOptions options;  ///< Those of `Stage::unit`.
  std::string text;
  UnitForm form = UnitForm::planned;
  UnitProduct product = UnitProduct::object;
  bool stock_llvm = false;  ///< With no accelerator.
  /// May throw a `SpillError` in place of an object that would spill.
  bool reject_early = false;

  WAVEJIT_FIELDS(target, options, text, form, product, stock_llvm, reject_early)
};

/// What compiling found out about one kernel.
struct KernelRecord {
  std::uint64_t least_lds_bytes = 0;
  bool block_was_narrowed = false;  ///< By spill repair.

  WAVEJIT_FIELDS(least_lds_bytes, block_was_narrowed)
};

template <>
struct wire::Members<RepairAttempt> {
  WAVEJIT_FIELDS(kernel, change, scratch_bytes, vgprs, occupancy, kept)
};

/// What hints and spill repair have to tell the caller.
struct TuningNotes {
  std::vector<std::string> remarks;
  std::vector<RepairAttempt> repairs;

  void append(const TuningNotes& more) {
    remarks.insert(remarks.end(), more.remarks.begin(), more.remarks.end());
    repairs.insert(repairs.end(), more.repairs.begin(), more.repairs.end());
  }

  WAVEJIT_FIELDS(remarks, repairs)
};

/// The part of a result that is cached.
struct UnitObject {
  std::string bytes;
  std::map<std::string, KernelRecord> kernels;
  std::vector<std::string> warnings;
  TuningNotes notes;

  WAVEJIT_FIELDS(bytes, kernels, warnings, notes)
};

/// For dumps. They describe the very object that they come with.
struct UnitListings {
  std::string optimised_ir;
  std::string assembly;
  std::vector<std::string> remarks;

  WAVEJIT_FIELDS(optimised_ir, assembly, remarks)
};

struct UnitResult {
  UnitObject object;  ///< Its `bytes` are bitcode if that was asked for.
  UnitListings listings;
  double optimise_ms = 0;
  double emit_ms = 0;

  WAVEJIT_FIELDS(object, listings, optimise_ms, emit_ms)
};

/// Equal requests give equal bytes. Thread-safe; needs a large stack.
UnitResult compile_unit(const UnitRequest& request);

}  // namespace wavejit
