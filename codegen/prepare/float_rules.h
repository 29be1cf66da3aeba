// What a function's floating-point code may be rewritten to. Neither call changes the device
// libraries, whose exact sums and products would not survive a change either way.
#pragma once

#include <wavejit/options.h>

namespace llvm {
class Function;
}  // namespace llvm

namespace wavejit {

void set_contraction(llvm::Function& function, FpContract contract);
void set_fast_math(llvm::Function& function, bool fast);

}  // namespace wavejit
