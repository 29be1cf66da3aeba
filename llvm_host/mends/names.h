// LLVM installs no header with AMDGPU's opcodes, so the mends go by their names.
#pragma once

#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/SelectionDAG.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>

namespace wavejit::mends {

/// Such as `V_ADD_F32_e64`.
inline llvm::StringRef name_of(const llvm::MachineInstr& instruction) {
  return instruction.getMF()->getSubtarget().getInstrInfo()->getName(instruction.getOpcode());
}

/// Searches all opcodes, so keep the answer in a static.
inline unsigned opcode_named(const llvm::TargetInstrInfo& instructions, llvm::StringRef name) {
  unsigned opcode = 0;
  while (instructions.getName(opcode) != name) ++opcode;
  return opcode;
}

/// `name` is what follows `AMDGPUISD::`.
inline bool is_node(const llvm::SDNode& node, llvm::StringRef name, const llvm::SelectionDAG& dag) {
  return node.isTargetOpcode() &&
         llvm::StringRef(node.getOperationName(&dag)).split("::").second == name;
}

/// Calls `visit` for each instruction whose name starts with `prefix`.
inline void for_each_named(llvm::MachineFunction& function, llvm::StringRef prefix,
                           llvm::function_ref<void(llvm::MachineInstr&, llvm::StringRef)> visit) {
  const llvm::TargetInstrInfo& instructions = *function.getSubtarget().getInstrInfo();
  for (llvm::MachineBasicBlock& block : function)
    for (llvm::MachineInstr& instruction : block.instrs())
      if (const llvm::StringRef name = instructions.getName(instruction.getOpcode());
          name.starts_with(prefix))
        visit(instruction, name);
}

}  // namespace wavejit::mends
