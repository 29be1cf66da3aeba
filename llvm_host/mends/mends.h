// Corrections to LLVM's back end. Each has a file that opens with its fault, and a row in
// docs/mends.md. One that runs as a pass or before selection also has a row in mends.cpp.
#pragma once

#include <functional>

namespace llvm {
class Function;
class MachineFunction;
class Pass;
class SDNode;
class SelectionDAG;
class TargetMachine;
class TargetSubtargetInfo;
}  // namespace llvm

namespace wavejit::mends {

enum class Side : bool { before, after };

/// Adds the mends that run next to one of LLVM's passes, on this machine's GPU.
void add_passes(Side side, const void* pass_id, const llvm::TargetMachine& machine,
                const std::function<void(llvm::Pass*)>& add);

// Passes on the IR, and on machine code.
void shield_votes(llvm::Function& function);
void guard_divisions(llvm::Function& function);
void hide_selects_of_zeros(llvm::Function& function);
void forbid_stale_scalar_loads(llvm::Function& function);
void note_atomic_scopes(llvm::Function& function, const llvm::TargetSubtargetInfo& gpu);
void apply_atomic_scopes(llvm::Function& function);
void pin_arm_values(llvm::Function& function);
void unpin_arm_values(llvm::Function& function);
void keep_zero_products(llvm::MachineFunction& function);
void pin_halves_of_scalars(llvm::MachineFunction& function);
void keep_whole_words(llvm::MachineFunction& function);
void save_conditions_around_reductions(llvm::MachineFunction& function);
void move_double_literals_out(llvm::MachineFunction& function);
void hide_false_clamps(llvm::MachineFunction& function);
void shield_dpp_moves(llvm::MachineFunction& function);
void hide_short_shifts(llvm::MachineFunction& function);
void keep_conversions_apart(llvm::MachineFunction& function);
void keep_shifted_sums_in_lanes(llvm::MachineFunction& function);
void fold_ors_with_ones(llvm::MachineFunction& function);
void move_stack_addresses_first(llvm::MachineFunction& function);
void wait_before_lds_transfers(llvm::MachineFunction& function);
void note_fence_waits(llvm::MachineFunction& function);
void restore_fence_waits(llvm::MachineFunction& function);
void keep_branch_conditions(llvm::MachineFunction& function);
void wait_after_wide_stores(llvm::MachineFunction& function);

// These see each node just before instructions are selected.
void match_sign_type(llvm::SDNode& node, llvm::SelectionDAG& dag);
void keep_negative_zero(llvm::SDNode& node, llvm::SelectionDAG& dag);
void mask_selected_element(llvm::SDNode& node, llvm::SelectionDAG& dag);
void split_ordered_vote(llvm::SDNode& node, llvm::SelectionDAG& dag);
void mask_wide_product(llvm::SDNode& node, llvm::SelectionDAG& dag);
void carry_in_lanes(llvm::SDNode& node, llvm::SelectionDAG& dag);
void hide_subtraction_from_zero(llvm::SDNode& node, llvm::SelectionDAG& dag);

}  // namespace wavejit::mends
