#pragma once

#include <llvm/IR/Constants.h>

namespace wavejit::mends {

/// Whether it is a bit cast, as an instruction or a constant, that LLVM would fold wrongly.
bool is_uneven_cast(const llvm::Value* value);
llvm::Constant* fold_uneven_cast(llvm::Constant* value, llvm::Type* type,
                                 const llvm::DataLayout& layout);

/// Whether folding this load could take such a cast.
bool may_load_unevenly(const llvm::Value* address, const llvm::Type* type);

}  // namespace wavejit::mends
