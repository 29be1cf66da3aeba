// From gfx12 on, one register holds the workgroup's Y and Z. LLVM masks Y only in a kernel that may
// use Z, though any grid can have one. So a kernel that uses Y is said to use Z too.
#include "codegen/ir/queries.h"
#include "codegen/mends/mends.h"

#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/Target/TargetMachine.h>

namespace wavejit::mends {

void mask_workgroup_y(const Unit& unit) {
  for (llvm::Function& kernel : unit.module) {
    if (!is_kernel(kernel) ||
        (kernel.hasFnAttribute("amdgpu-no-workgroup-id-y") &&
         kernel.hasFnAttribute("amdgpu-no-cluster-id-y")) ||
        !unit.machine.getSubtargetImpl(kernel)->checkFeatures("+architected-sgprs"))
      continue;
    kernel.removeFnAttr("amdgpu-no-workgroup-id-z");
    kernel.removeFnAttr("amdgpu-no-cluster-id-z");
  }
}

}  // namespace wavejit::mends
