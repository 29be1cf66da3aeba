// The steps that turn a module of AMDGPU IR into host IR, and the state that they share. They are
// plain functions, not LLVM passes, so they may throw.
#pragma once

#include "codegen/ir/queries.h"
#include "emulator/lanes/plan.h"
#include "emulator/lower/translate.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

#include <vector>

namespace wavejit::emulator {

namespace space {
inline constexpr unsigned flat = llvm::AMDGPUAS::FLAT_ADDRESS;
inline constexpr unsigned global = llvm::AMDGPUAS::GLOBAL_ADDRESS;
inline constexpr unsigned lds = llvm::AMDGPUAS::LOCAL_ADDRESS;
inline constexpr unsigned constant = llvm::AMDGPUAS::CONSTANT_ADDRESS;
inline constexpr unsigned stack = llvm::AMDGPUAS::PRIVATE_ADDRESS;

/// Whether its pointers are the host's own.
inline bool is_host(unsigned space) {
  return space == flat || space == global || space == constant;
}
}  // namespace space

/// Calls of these stand for the leading arguments of every function, until `retype` adds them.
inline constexpr std::array<llvm::StringRef, 4> context_names{"wavejit.group", "wavejit.x",
                                                              "wavejit.y", "wavejit.z"};
inline constexpr llvm::StringRef wave_size_attribute = "wavejit-wave-size";
inline constexpr llvm::StringRef meet_name = "wavejit.meet";
inline constexpr llvm::StringRef fault_name = "wavejit.fault";

struct Kernel {
  llvm::Function* function;
  KernelPlan* plan;
  /// Where each argument lies, and whether it is passed by reference.
  std::vector<std::pair<std::uint32_t, bool>> arguments{};
  llvm::Function* loop_form = nullptr;
};

/// Where an access through a buffer resource goes, unless it is masked.
struct BufferAddress {
  llvm::Value* base;
  llvm::Value* offset;
  llvm::Value* scalar_offset;
  std::uint64_t size;
};

class Lowering {
public:
  Lowering(llvm::Module& module, const TranslateOptions& options);

  /// New code goes before `instruction`, which is also the one that reports and refusals speak of.
  void at(llvm::Instruction* instruction);
  /// Replaces that instruction. Null is for one with no result.
  void replace(llvm::Value* value = nullptr);
  [[noreturn]] void refuse(const llvm::Twine& what) const;
  /// Refuses the current call by its callee's name.
  [[noreturn]] void refuse_call(const llvm::Twine& detail = "") const;
  /// The index of its source position in the plan.
  std::uint32_t place();

  llvm::Value* group();
  llvm::Value* group_address(std::size_t offset);
  /// Loads a member of `Group` that a lane never sees change.
  llvm::Value* group_field(std::size_t offset, llvm::Type* type);
  llvm::Value* mode();
  llvm::Value* item_id(unsigned axis);
  /// The work-item's index in its workgroup.
  llvm::Value* item();
  llvm::Value* lane();
  /// Of the function that is being lowered.
  [[nodiscard]] unsigned wave_size() const;

  /// Calls the runtime's function `wavejit.NAME`.
  llvm::CallInst* call(const llvm::Twine& name, llvm::Type* result,
                       llvm::ArrayRef<llvm::Value*> arguments);
  llvm::CallInst* call_pure(const llvm::Twine& name, llvm::Type* result,
                            llvm::ArrayRef<llvm::Value*> arguments);
  /// For a function that the optimiser may take to leave all of the kernel's memory alone.
  llvm::CallInst* call_aside(const llvm::Twine& name, llvm::ArrayRef<llvm::Value*> arguments);
  /// Waits at a site, with up to four operands. The first and the result have 64 bits.
  llvm::Value* meet(Site site, llvm::ArrayRef<llvm::Value*> operands = {});
  void fault(Fault kind);
  void fault_if(llvm::Value* condition, Fault kind);
  /// Faults unless the lane's stack has room for `bytes` more, and then for any call.
  void check_stack(llvm::Value* bytes);

  /// Host stack memory that is free again after the current instruction.
  llvm::Value* temporary(std::uint64_t bytes);
  /// Marks an access as our own, so that it is neither translated nor checked.
  template <class Instruction>
  Instruction* trusted(Instruction* instruction) {
    instruction->setMetadata(trusted_kind_, llvm::MDNode::get(module.getContext(), {}));
    return instruction;
  }
  [[nodiscard]] bool is_trusted(const llvm::Instruction& instruction) const {
    return instruction.hasMetadata(trusted_kind_);
  }

  /// A value's bits as one integer, and back. Both cut or add high zeros as needed.
  llvm::Value* to_bits(llvm::Value* value, unsigned width);
  llvm::Value* from_bits(llvm::Value* bits, llvm::Type* type);
  [[nodiscard]] unsigned bit_size(llvm::Type* type) const;

  /// The instructions of every function, as they are now.
  [[nodiscard]] std::vector<llvm::Instruction*> instructions() const;

  llvm::Module& module;
  const TranslateOptions& options;
  llvm::IRBuilder<> builder;
  llvm::IntegerType* const i32;
  llvm::IntegerType* const i64;
  llvm::PointerType* const ptr;
  unsigned generation = 0;  ///< 9 for gfx942, 12 for gfx1201.
  bool fnuz = false;        ///< Its 8-bit floats are those of gfx942.
  bool sets_mode = false;   ///< Some code writes the MODE register.

  ModulePlan plan;
  std::vector<Kernel> kernels;
  /// The aliases that the host may look up: name, variable and offset.
  std::vector<std::tuple<std::string, const llvm::GlobalVariable*, std::uint64_t>> aliases;
  /// The values that stand for LDS variables, with their sizes.
  llvm::DenseMap<const llvm::Value*, std::uint64_t> lds_sizes;
  /// Each of the kernel's allocas, and the host's that replaces it.
  llvm::DenseMap<const llvm::Value*, llvm::AllocaInst*> host_allocas;
  /// The trusted accesses that stand for the kernel's own. The offset is null if it has an index.
  llvm::DenseMap<const llvm::Value*, BufferAddress> buffer_accesses;

private:
  llvm::Instruction* current_ = nullptr;
  unsigned trusted_kind_;
  llvm::StringMap<std::uint32_t> places_;
  llvm::DenseMap<std::pair<llvm::Function*, std::uint64_t>, llvm::Value*> temporaries_;
};

inline std::uint32_t immediate(const llvm::CallInst& call, unsigned index) {
  return llvm::cast<llvm::ConstantInt>(call.getArgOperand(index))->getZExtValue();
}

/// The name after `llvm.amdgcn.`, without the types that it is overloaded on.
inline llvm::StringRef short_name(const llvm::IntrinsicInst& call) {
  llvm::StringRef name = llvm::Intrinsic::getBaseName(call.getIntrinsicID());
  return name.consume_front("llvm.amdgcn.") ? name : "";
}

// The steps, in their order.

/// Turns inline assembly that only steers the wave into intrinsics.
void replace_assembly(Lowering& lowering);
/// The start of the first assembly that is left after that. Empty if there is none.
std::string remaining_assembly(const llvm::Module& module);
/// Gives barriers over the grid a counter in memory, and a check that the launch is cooperative.
void replace_grid_barriers(Lowering& lowering);
/// Drops what no kernel can reach, inlines, and leaves no constant expression in any instruction.
void prepare(Lowering& lowering);
/// Gives each LDS variable its address.
void place_lds(Lowering& lowering);
/// Gives plain arithmetic the GPU's results where the host's would differ, or trap.
void lower_arithmetic(Lowering& lowering);
/// What takes the place of a call that the host would get wrong, or null.
llvm::Value* avoid_host_faults(llvm::IRBuilder<>& builder, llvm::CallInst& call);
void lower_calls(Lowering& lowering);
/// Adds the sites that keep a wave in lockstep, and puts all sites in their order.
void order_sites(Lowering& lowering);
/// Makes every access go through a host pointer.
void lower_memory(Lowering& lowering);
/// Has loops and calls ask now and then whether the kernel must stop.
void add_pauses(Lowering& lowering);
/// Changes to the host's data layout, and adds the leading arguments to every function.
void retype(Lowering& lowering, const llvm::DataLayout& host);

// The families of intrinsics, for `lower_calls`. Each returns whether the call was one of its own.
bool lower_math(Lowering& lowering, llvm::IntrinsicInst& call);
bool lower_conversion(Lowering& lowering, llvm::IntrinsicInst& call);
bool lower_buffer_access(Lowering& lowering, llvm::IntrinsicInst& call);
bool lower_cross_lane(Lowering& lowering, llvm::IntrinsicInst& call);
bool lower_matrix(Lowering& lowering, llvm::IntrinsicInst& call);
/// Comes after all buffer accesses, which look through it.
void lower_make_buffer(Lowering& lowering, llvm::IntrinsicInst& call);

}  // namespace wavejit::emulator
