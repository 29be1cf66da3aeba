// v_cvt_scalef32_2xpk16 runs in several passes, and writes its first words before it has read all
// of its sources. LLVM lets the result share registers with them. Here it is told not to.
#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/names.h"

namespace wavejit::mends {

void keep_conversions_apart(llvm::MachineFunction& function) {
  for_each_named(function, "V_CVT_SCALEF32_2XPK16",
                 [](llvm::MachineInstr& conversion, llvm::StringRef) {
                   conversion.getOperand(0).setIsEarlyClobber();
                 });
}

}  // namespace wavejit::mends
