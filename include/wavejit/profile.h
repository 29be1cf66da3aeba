#pragma once

#include <wavejit/export.h>

#include <cstdint>
#include <string>
#include <vector>

namespace wavejit {

/// What the gcn device counted. An instruction counts once for its wave. None of these is a time.
struct ProfileCounts {
  std::uint64_t instructions = 0;  ///< All: the next eight, and branches, barriers and the like.
  std::uint64_t vector_alu = 0;
  std::uint64_t scalar_alu = 0;
  std::uint64_t matrix = 0;
  std::uint64_t lds = 0;
  std::uint64_t global_accesses = 0;
  std::uint64_t scalar_loads = 0;
  std::uint64_t scratch_accesses = 0;
  std::uint64_t waits = 0;

  /// The extra turns that LDS accesses take because their lanes meet in a bank.
  std::uint64_t lds_bank_conflicts = 0;
  /// The aligned pieces of 64 bytes that each global access touches, summed.
  std::uint64_t memory_segments = 0;
  /// The waits that end a vector load, and the sum of the loads that were in flight at each.
  std::uint64_t load_waits = 0;
  std::uint64_t loads_in_flight = 0;

  WAVEJIT_API ProfileCounts& operator+=(const ProfileCounts& other);
};

struct ProfileLine {
  std::string kernel;
  std::string file;  ///< Empty, and the line 0, where the code has no debug information.
  std::uint32_t line = 0;
  ProfileCounts counts;
};

/// Where launches spent their instructions.
struct WAVEJIT_API Profile {
  std::vector<ProfileLine> lines;  ///< By kernel, file and line.

  [[nodiscard]] ProfileCounts totals() const;
  /// One line of JSON, with `totals` and `lines`.
  [[nodiscard]] std::string to_json() const;
  [[nodiscard]] std::string to_table() const;
  /// One page, which quotes the source files that it can read.
  [[nodiscard]] std::string to_html() const;
  /// The form that a file of this name should hold: `.html`, `.txt`, or else JSON.
  [[nodiscard]] std::string for_file(const std::string& name) const;
};

}  // namespace wavejit
