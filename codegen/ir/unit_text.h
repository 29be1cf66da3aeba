// A unit travels and is keyed as text. Unlike bitcode, text has no order of uses and no tables that
// an edit elsewhere in the module would shift.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/IR/Module.h>

#include <string>

namespace wavejit {

/// Removes what cannot change the output but does change with unrelated edits: the names of the
/// module, types, blocks and local values.
void remove_incidental_names(llvm::Module& module);

/// Removes what would make one part of the module refer to another behind the split's back.
void prepare_for_extraction(llvm::Module& module);

/// Prints `members`, in this order, as a module of their own. They must include all that they use.
std::string print_unit(llvm::Module& module, llvm::ArrayRef<llvm::GlobalValue*> members);

std::string print_module(const llvm::Module& module);

}  // namespace wavejit
