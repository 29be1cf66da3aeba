// What each function and variable uses, and whether a split may copy it.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Module.h>

#include <cstdint>
#include <vector>

namespace wavejit {

using GlobalSet = llvm::SetVector<llvm::GlobalValue*, std::vector<llvm::GlobalValue*>>;

enum class Role : std::uint8_t {
  copied,    ///< Each unit that uses it has its own.
  pinned,    ///< All that use it share a unit.
  movable,   ///< It stays with its users if they are one unit, and else goes to a data unit.
  exported,  ///< It goes to a data unit.
};

struct UseNode {
  Role role = Role::copied;
  GlobalSet uses;
  std::uint64_t instructions = 1;
  /// It calls through a pointer or takes a function's address. The back end sizes an indirect
  /// call's registers and LDS from the functions that it can see, so all such code is one unit.
  bool indirect = false;
  bool calls_indirectly = false;
  bool visible = false;  ///< A variable that must be in the output, used or not.

  [[nodiscard]] bool may_go_to_data_unit() const {
    return role == Role::movable || role == Role::exported;
  }
};

using UseGraph = llvm::DenseMap<const llvm::GlobalValue*, UseNode>;

/// `kept` holds what must be in the output whatever its linkage. Variables that nothing can write
/// become constants.
UseGraph describe_uses(llvm::Module& module, const llvm::DenseSet<const llvm::GlobalValue*>& kept);

/// The roots and all that they use, in the order of first use.
std::vector<llvm::GlobalValue*> reach(const UseGraph& graph,
                                      llvm::ArrayRef<llvm::GlobalValue*> roots);

/// Whether each unit gets its own sight of the constant, in order to fold loads from it.
bool is_small_constant(const llvm::GlobalVariable& variable);

}  // namespace wavejit
