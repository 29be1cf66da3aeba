// A unit's copy of a visible callee stays visible through the IR passes, so that they treat it as
// they would in the whole module: LLVM inlines a local function with one caller whatever its size.
#pragma once

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace wavejit {

/// Says whether the next unit to be printed holds a copy of the function or the original.
void mark_as_copy(llvm::Function& function, bool copy);

bool is_visible_copy(const llvm::Function& function);

/// Makes the copies local, so that no two units define one symbol. Returns whether there were any.
bool internalise_copies(llvm::Module& module);

}  // namespace wavejit
