// LLVM selects a product that changes precision as a mixed multiply-add of +0. A product of -0 then
// becomes +0, as in `half(float(x) * gain)`. Adding -0 changes no value.
#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/names.h"

namespace wavejit::mends {

void keep_zero_products(llvm::MachineFunction& function) {
  // The result, then each source after its modifiers. An addend from the IR is still in a register.
  constexpr unsigned modifiers = 5;
  constexpr unsigned addend = 6;
  constexpr std::int64_t negate = 1;
  for (const char* prefix : {"V_FMA_MIX", "V_MAD_MIX"}) {
    for_each_named(function, prefix, [&](llvm::MachineInstr& product, llvm::StringRef) {
      if (product.getOperand(addend).isImm() && product.getOperand(addend).getImm() == 0 &&
          product.getOperand(modifiers).getImm() == 0)
        product.getOperand(modifiers).setImm(negate);
    });
  }
}

}  // namespace wavejit::mends
