// What may be done with a module's variables when it is split.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Module.h>

namespace wavejit {

/// What the module's code visibly does with a variable.
struct Access {
  bool written = false;
  bool escapes = false;  ///< Its address is stored, compared or passed where we cannot follow.
};

Access access_to(const llvm::GlobalVariable& variable);

/// Whether the host can look the definition up, if it is in the output.
bool is_exported(const llvm::GlobalValue& value);

/// O3 may drop a `linkonce` variable once it has folded each use, which depends on the users that
/// it sees. This keeps those that the host can look up, so that a split changes nothing for them.
void keep_exported_variables(llvm::Module& module);

/// Removes `__hip_cuid_*`, which clang adds only to make each file's output differ.
void drop_compilation_unit_ids(llvm::Module& module);

/// Removes the `llvm.used` lists, and returns what they held.
llvm::DenseSet<const llvm::GlobalValue*> take_used_lists(llvm::Module& module);

/// Makes code use each alias's target, so that an alias ties nothing together.
void bypass_aliases(llvm::Module& module);

}  // namespace wavejit
