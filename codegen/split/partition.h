// Decides which kernels, functions and variables go together. It depends on the module alone, never
// on the thread count, and each decision is as local as it can be, so that an edit moves little.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Module.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace wavejit {

struct Part {
  /// What it exists for: kernels, or variables and functions that the host can look up.
  std::vector<llvm::GlobalValue*> roots;
  /// The roots and all that they use, in the order of first use.
  std::vector<llvm::GlobalValue*> members;
  std::vector<std::uint32_t> needs;
  std::uint64_t cost = 0;
  bool is_data = false;  ///< It defines variables that the other parts only declare.
  std::string reason;
};

/// `kept` holds what must be in the output whatever its linkage, and `inlines` says whether the
/// pipeline will inline. Data parts come last. Returns nothing if the kernels share too much.
std::optional<std::vector<Part>>
partition(llvm::Module& module, const llvm::DenseSet<const llvm::GlobalValue*>& kept, bool inlines);

}  // namespace wavejit
