// What the runtime needs to know of a module that has been translated for the host.
#pragma once

#include "emulator/check/leeway.h"
#include "emulator/lanes/abi.h"

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

namespace wavejit::emulator {

struct LdsVariable {
  std::string name;
  std::uint32_t offset = 0;
  std::uint32_t size = 0;

  template <class Self>
  static auto fields(Self& self) {
    return std::tie(self.name, self.offset, self.size);
  }
};

/// A form of a kernel that is one loop over its work-items, for launches in which no lane can tell
/// that its wave is not in lockstep.
struct LoopForm {
  std::string symbol;  ///< Empty if there is none.
  /// The arguments that it writes through, and all that it accesses. The first may overlap no
  /// other.
  std::vector<std::uint32_t> written;
  std::vector<std::uint32_t> accessed;
  bool needs_rows = false;  ///< A wave must lie within one row of the block.

  template <class Self>
  static auto fields(Self& self) {
    return std::tie(self.symbol, self.written, self.accessed, self.needs_rows);
  }
};

struct KernelPlan {
  std::string symbol;   ///< Of its `Entry`.
  bool fibers = false;  ///< It has sites, so each lane needs a stack of its own.
  bool polls = false;   ///< It may wait for another workgroup.
  bool unbounded_stack = false;
  std::uint32_t argument_count = 0;
  std::uint32_t argument_bytes = 0;
  std::uint32_t static_lds_bytes = 0;  ///< Dynamic LDS starts here.
  std::vector<LdsVariable> lds;
  LoopForm loop;
  Leeways leeways;

  /// After the `Group` come the arguments, the hidden ones again, and then the `Extent`s.
  [[nodiscard]] std::size_t extents_offset() const {
    return sizeof(Group) + argument_bytes + sizeof(Group::hidden_arguments);
  }
  [[nodiscard]] std::size_t group_bytes() const {
    return extents_offset() + argument_count * sizeof(Extent);
  }

  template <class Self>
  static auto fields(Self& self) {
    return std::tie(self.symbol, self.fibers, self.polls, self.unbounded_stack, self.argument_count,
                    self.argument_bytes, self.static_lds_bytes, self.lds, self.loop, self.leeways);
  }
};

struct GlobalPlan {
  std::string symbol;
  std::uint64_t offset = 0;  ///< An alias may point into the middle.
  std::uint64_t size = 0;

  template <class Self>
  static auto fields(Self& self) {
    return std::tie(self.symbol, self.offset, self.size);
  }
};

struct ModulePlan {
  std::map<std::string, KernelPlan> kernels;
  std::map<std::string, GlobalPlan> globals;
  std::vector<Site> sites;
  std::vector<std::string> places;  ///< Source positions. The first stands for none.
  std::vector<std::string> printf_formats;
  std::uint32_t kept_words = 0;
  bool has_shared_code = false;  ///< It has globals, or functions whose address is taken.
  std::string bitcode;           ///< For the host, and not yet optimised.
  /// Inline assembly that only machine code can run. If there is any, the rest is empty.
  std::string assembly;

  template <class Self>
  static auto fields(Self& self) {
    return std::tie(self.kernels, self.globals, self.sites, self.places, self.printf_formats,
                    self.kept_words, self.has_shared_code, self.bitcode, self.assembly);
  }
};

/// Relocatable host code.
struct HostObject {
  std::string bytes;
  std::uint64_t frame_bytes = 0;  ///< The sum of its functions' stack frames.

  template <class Self>
  static auto fields(Self& self) {
    return std::tie(self.bytes, self.frame_bytes);
  }
};

}  // namespace wavejit::emulator
