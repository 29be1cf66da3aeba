// Nodes whose value differs between lanes, or must be computed as if it did, unknown to LLVM.
#pragma once

namespace llvm {
class MachineFunction;
class SDNode;
}  // namespace llvm

namespace wavejit::mends {

bool may_load_private_half(const llvm::SDNode& node, const llvm::MachineFunction& function);
bool carries_into_lanes(const llvm::SDNode& node);

}  // namespace wavejit::mends
