// Kernels that differ in their modes or options cannot share code. Each kind gets its own copies.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include <string>
#include <vector>

namespace wavejit {

struct Variant {
  llvm::Function* kernel = nullptr;  ///< The first of its kind.
  /// Its kernels and all that they call or take the address of. No other variant runs any.
  std::vector<llvm::Function*> functions;
};

/// Kernels of equal `kind` form one variant. That of the least kind keeps the originals.
std::vector<Variant> separate_variants(llvm::Module& module,
                                       llvm::function_ref<std::string(const llvm::Function&)> kind,
                                       std::vector<std::string>& warnings);

/// Makes the function use the replacements of the globals in `map`.
void remap_globals(llvm::Function& function, llvm::ValueToValueMapTy& map);

}  // namespace wavejit
