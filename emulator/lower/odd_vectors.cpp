// The host's back end gets vectors such as `<3 x i48>` wrong, in arithmetic and in bit casts. So it
// is given their elements.
#include "codegen/mends/mends.h"
#include "emulator/lower/passes.h"

#include <llvm/IR/Module.h>

namespace wavejit::emulator {

void split_odd_vectors(llvm::Module& module) {
  bool has_any = false;
  for (llvm::Function& function : module) has_any |= mends::expand_odd_casts(function);
  if (has_any) run_passes(module, nullptr, "function(scalarizer)");
}

}  // namespace wavejit::emulator
