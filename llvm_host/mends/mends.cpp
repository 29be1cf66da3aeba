#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/wrap.h"

#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/SelectionDAGISel.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/PassInfo.h>
#include <llvm/Target/TargetMachine.h>

#include <array>

namespace wavejit::mends {
namespace {

using enum Side;

struct PassMend {
  const char* name;
  Side side;
  llvm::StringRef pass;  ///< As `llc -debug-pass=Arguments` names it.
  const char* gpus;      ///< The features that they have; empty for all.
  void (*on_ir)(llvm::Function&) = nullptr;
  void (*on_machine_code)(llvm::MachineFunction&) = nullptr;
  void (*on_ir_for_gpu)(llvm::Function&, const llvm::TargetSubtargetInfo&) = nullptr;
};

// clang-format off
constexpr auto pass_mends = std::to_array<PassMend>({
    {"late_votes", before, "amdgpu-uniform-intrinsic-combine", "", shield_votes},
    {"divisions", before, "amdgpu-codegenprepare", "", guard_divisions},
    {"atomic_scopes", before, "amdgpu-lower-buffer-fat-pointers", "", nullptr, nullptr, note_atomic_scopes},
    {"atomic_scopes", after, "amdgpu-lower-buffer-fat-pointers", "", apply_atomic_scopes},
    {"selects_of_zeros", before, "amdgpu-unify-divergent-exit-nodes", "", hide_selects_of_zeros},
    {"arm_values", before, "structurizecfg", "", pin_arm_values},
    {"arm_values", after, "structurizecfg", "", unpin_arm_values},
    {"scalar_loads", after, "amdgpu-annotate-uniform", "", forbid_stale_scalar_loads},
    {"mixed_products", after, "amdgpu-isel", "", nullptr, keep_zero_products},
    {"wide_conversions", after, "amdgpu-isel", "+gfx950-insts", nullptr, keep_conversions_apart},
    {"shifted_sums", before, "si-fix-sgpr-copies", "", nullptr, keep_shifted_sums_in_lanes},
    {"reduction_conditions", before, "finalize-isel", "", nullptr, save_conditions_around_reductions},
    {"all_ones", before, "si-fold-operands", "", nullptr, fold_ors_with_ones},
    {"half_copies", after, "amdgpu-isel", "+gfx11-insts", nullptr, keep_whole_words},
    {"half_copies", before, "detect-dead-lanes", "+gfx11-insts", nullptr, keep_whole_words},
    {"false_clamps", before, "si-fold-operands", "", nullptr, hide_false_clamps},
    {"dpp_folds", before, "gcn-dpp-combine", "", nullptr, shield_dpp_moves},
    {"short_shifts", before, "si-peephole-sdwa", "+sdwa", nullptr, hide_short_shifts},
    {"stack_addresses", before, "detect-dead-lanes", "", nullptr, move_stack_addresses_first},
    {"double_literals", before, "detect-dead-lanes", "+gfx90a-insts", nullptr, move_double_literals_out},
    {"scalar_halves", before, "machine-cp", "+gfx11-insts", nullptr, pin_halves_of_scalars},
    {"lds_transfers", before, "si-memory-legalizer", "-gfx11-insts", nullptr, wait_before_lds_transfers},
    {"fence_waits", before, "si-insert-waitcnts", "", nullptr, note_fence_waits},
    {"fence_waits", after, "si-insert-waitcnts", "", nullptr, restore_fence_waits},
    {"branch_conditions", before, "si-pre-emit-peephole", "", nullptr, keep_branch_conditions},
    {"wide_stores", after, "post-RA-hazard-rec", "+gfx940-insts", nullptr, wait_after_wide_stores},
});

constexpr std::array node_mends{
    match_sign_type,
    keep_negative_zero,
    mask_selected_element,
    split_ordered_vote,
    mask_wide_product,
    carry_in_lanes,
    hide_subtraction_from_zero,
};
// clang-format on

class IrPass final : public llvm::FunctionPass {
public:
  IrPass(const PassMend& mend, const llvm::TargetMachine& machine)
      : FunctionPass(id), mend_(mend), machine_(machine) {}

  [[nodiscard]] llvm::StringRef getPassName() const override { return mend_.name; }
  void getAnalysisUsage(llvm::AnalysisUsage& usage) const override {
    // Those that run after a pass change nothing that an analysis depends on.
    if (mend_.side == after) usage.setPreservesAll();
    usage.setPreservesCFG();
  }
  bool runOnFunction(llvm::Function& function) override {
    if (mend_.on_ir != nullptr)
      mend_.on_ir(function);
    else
      mend_.on_ir_for_gpu(function, *machine_.getSubtargetImpl(function));
    return true;
  }

private:
  static inline char id = 0;
  const PassMend& mend_;
  const llvm::TargetMachine& machine_;
};

class MachinePass final : public llvm::MachineFunctionPass {
public:
  explicit MachinePass(const PassMend& mend) : MachineFunctionPass(id), mend_(mend) {}

  [[nodiscard]] llvm::StringRef getPassName() const override { return mend_.name; }
  void getAnalysisUsage(llvm::AnalysisUsage& usage) const override {
    usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(usage);
  }
  bool runOnMachineFunction(llvm::MachineFunction& function) override {
    mend_.on_machine_code(function);
    return true;
  }

private:
  static inline char id = 0;
  const PassMend& mend_;
};

}  // namespace

void add_passes(Side side, const void* pass_id, const llvm::TargetMachine& machine,
                const std::function<void(llvm::Pass*)>& add) {
  const llvm::PassInfo* info = llvm::Pass::lookupPassInfo(pass_id);
  if (info == nullptr) return;
  for (const PassMend& mend : pass_mends) {
    if (mend.side != side || mend.pass != info->getPassArgument() ||
        !machine.getMCSubtargetInfo()->checkFeatures(mend.gpus))
      continue;
    if (mend.on_machine_code == nullptr)
      add(new IrPass(mend, machine));
    else
      add(new MachinePass(mend));
  }
}

WAVEJIT_WRAP(void, prepare_selection, (llvm::SelectionDAGISel&),
             "_ZN4llvm18AMDGPUDAGToDAGISel17PreprocessISelDAGEv");

void prepare_selection(llvm::SelectionDAGISel& selector) {
  stock_prepare_selection(selector);
  llvm::SelectionDAG& dag = *selector.CurDAG;
  // A mend may merge nodes away. Their memory stays the graph's, marked as deleted.
  for (llvm::SDNode* node : llvm::to_vector<128>(llvm::make_pointer_range(dag.allnodes())))
    for (const auto mend : node_mends)
      if (node->getOpcode() != llvm::ISD::DELETED_NODE) mend(*node, dag);
}

}  // namespace wavejit::mends
