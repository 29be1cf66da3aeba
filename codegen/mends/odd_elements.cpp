// The back end gives up on some arithmetic on vectors of an odd width, such as a sum of shifted
// `<3 x i48>`. The GPU has no such vectors, so a function that computes on them is scalarised.
#include "codegen/mends/mends.h"
#include "llvm_host/pass_pipeline.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Scalar/Scalarizer.h>

namespace wavejit::mends {

bool has_odd_elements(const llvm::Type* type) {
  return type->isVectorTy() && type->getScalarSizeInBits() > 8 &&
         !llvm::isPowerOf2_32(type->getScalarSizeInBits());
}

void scalarise_odd_elements(const Unit& unit) {
  for (llvm::Function& function : unit.module) {
    if (llvm::none_of(llvm::instructions(function),
                      [](const llvm::Instruction& it) { return has_odd_elements(it.getType()); }))
      continue;
    PassPipeline passes(unit.module, unit.machine, {});
    llvm::ScalarizerPass().run(function, passes.functions);
  }
}

}  // namespace wavejit::mends
