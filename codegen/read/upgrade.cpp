#include "codegen/read/upgrade.h"

#include "codegen/read/intrinsic_signatures.h"
#include "codegen/read/local_debug_nodes.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

#include <array>

namespace wavejit {
namespace {

using llvm::AtomicRMWInst;
using llvm::CallInst;
using llvm::dyn_cast;
using llvm::StringRef;
using llvm::Value;
using Builder = llvm::IRBuilder<>;
using Operands = llvm::SmallVector<Value*>;

/// Null if LLVM 22 has no such intrinsic with these types.
Value* call_intrinsic(Builder& builder, llvm::Intrinsic::ID id, llvm::Type* result,
                      const Operands& operands) {
  const auto types = llvm::to_vector(llvm::map_range(operands, std::mem_fn(&Value::getType)));
  if (!fits_intrinsic(id, llvm::FunctionType::get(result, types, false))) return nullptr;
  return builder.CreateIntrinsic(result, id, operands);
}

/// The old intrinsics and the old attribute always gave the hardware's instruction.
void allow_hardware_atomic(AtomicRMWInst& atomic) {
  llvm::MDNode* yes = llvm::MDNode::get(atomic.getContext(), {});
  atomic.setMetadata("amdgpu.no.fine.grained.memory", yes);
  atomic.setMetadata("amdgpu.no.remote.memory", yes);
  if (atomic.isFloatingPointOperation()) atomic.setMetadata("amdgpu.ignore.denormal.mode", yes);
}

template <AtomicRMWInst::BinOp Operation>
Value* to_atomicrmw(Builder& builder, CallInst& call, StringRef /*name*/) {
  if (call.arg_size() < 2 || !call.getArgOperand(0)->getType()->isPointerTy() ||
      call.getType() != call.getArgOperand(1)->getType() || !call.getType()->isSingleValueType())
    return nullptr;
  Value* operand = call.getArgOperand(1);
  if (AtomicRMWInst::isFPOperation(Operation) && call.getType()->isIntOrIntVectorTy(16))
    operand = builder.CreateBitCast(operand, call.getType()->getWithNewType(builder.getBFloatTy()));
  AtomicRMWInst* atomic = builder.CreateAtomicRMW(
      Operation, call.getArgOperand(0), operand, {}, llvm::AtomicOrdering::Monotonic,
      builder.getContext().getOrInsertSyncScopeID("agent"));
  allow_hardware_atomic(*atomic);
  if (atomic->getPointerAddressSpace() == llvm::AMDGPUAS::FLAT_ADDRESS) {
    // Or the back end would test for the stack, which the instruction never reached.
    constexpr unsigned stack = llvm::AMDGPUAS::PRIVATE_ADDRESS;
    atomic->setMetadata(
        llvm::LLVMContext::MD_noalias_addrspace,
        llvm::MDNode::get(builder.getContext(),
                          {llvm::ConstantAsMetadata::get(builder.getInt32(stack)),
                           llvm::ConstantAsMetadata::get(builder.getInt32(stack + 1))}));
  }
  return builder.CreateBitCast(atomic, call.getType());
}

/// Its size has 32 bits before LLVM 22, and any width after it.
Value* widen_buffer_size(Builder& builder, CallInst& call, StringRef /*name*/) {
  Operands operands(call.args());
  if (operands.size() != 4 || !operands[2]->getType()->isIntegerTy()) return nullptr;
  operands[2] = builder.CreateZExtOrTrunc(operands[2], builder.getInt64Ty());
  return call_intrinsic(builder, llvm::Intrinsic::amdgcn_make_buffer_rsrc, call.getType(),
                        operands);
}

/// `(data..., resource, index, offset, [glc,] slc)` becomes a raw access, or a struct one if it has
/// an index.
Value* to_raw_or_struct_buffer(Builder& builder, CallInst& call, StringRef name) {
  Operands operands(call.args());
  const std::size_t flags = name.starts_with("buffer.atomic.") ? 1 : 2;
  if (operands.size() < flags + 3) return nullptr;
  unsigned policy = 0;
  for (std::size_t i = 0; i < flags; ++i) {
    const auto* flag = dyn_cast<llvm::ConstantInt>(operands.pop_back_val());
    if (flag == nullptr) return nullptr;
    policy |= flag->isZero() ? 0 : 2U >> i;
  }
  const auto* index = dyn_cast<llvm::ConstantInt>(operands.end()[-2]);
  const bool raw = index != nullptr && index->isZero();
  if (raw) operands.erase(operands.end() - 2);
  operands.append({builder.getInt32(0), builder.getInt32(policy)});
  std::string modern = ("llvm.amdgcn." + StringRef(raw ? "raw." : "struct.") + name).str();
  if (const std::size_t at = modern.find(".csub"); at != std::string::npos)
    modern.replace(at, StringRef(".csub").size(), ".sub.clamp.u32");
  return call_intrinsic(builder, llvm::Intrinsic::lookupIntrinsicID(modern), call.getType(),
                        operands);
}

/// These took the bits of their bfloats as i16.
Value* to_bfloat_operands(Builder& builder, CallInst& call, StringRef name) {
  llvm::FunctionType* type =
      with_element(call.getFunctionType(), builder.getInt16Ty(), builder.getBFloatTy());
  Operands operands;
  for (const auto [operand, wanted] : llvm::zip(call.args(), type->params()))
    operands.push_back(builder.CreateBitCast(operand, wanted));
  const auto id = llvm::Intrinsic::lookupIntrinsicID(("llvm.amdgcn." + name).str());
  Value* result = call_intrinsic(builder, id, type->getReturnType(), operands);
  return result != nullptr ? builder.CreateBitCast(result, call.getType()) : nullptr;
}

Value* to_ldexp(Builder& builder, CallInst& call, StringRef /*name*/) {
  return call_intrinsic(builder, llvm::Intrinsic::ldexp, call.getType(), Operands(call.args()));
}

struct Upgrade {
  StringRef prefix;  ///< Follows `llvm.amdgcn.`.
  /// Returns the call's replacement, or null if the call is not of the old form.
  Value* (*rewrite)(Builder&, CallInst&, StringRef name);
};

// One row for each intrinsic, and one case in tests/codegen/read/test_older_ir.py.
constexpr auto upgrades = std::to_array<Upgrade>({
    {"make.buffer.rsrc", widen_buffer_size},
    {"buffer.load", to_raw_or_struct_buffer},
    {"buffer.store", to_raw_or_struct_buffer},
    {"buffer.atomic.", to_raw_or_struct_buffer},
    {"global.atomic.csub", to_atomicrmw<AtomicRMWInst::USubSat>},
    {"atomic.cond.sub", to_atomicrmw<AtomicRMWInst::USubCond>},
    {"flat.atomic.fadd", to_atomicrmw<AtomicRMWInst::FAdd>},
    {"flat.atomic.fmin", to_atomicrmw<AtomicRMWInst::FMin>},
    {"flat.atomic.fmax", to_atomicrmw<AtomicRMWInst::FMax>},
    {"global.atomic.fadd", to_atomicrmw<AtomicRMWInst::FAdd>},
    {"global.atomic.fmin", to_atomicrmw<AtomicRMWInst::FMin>},
    {"global.atomic.fmax", to_atomicrmw<AtomicRMWInst::FMax>},
    {"fdot2.", to_bfloat_operands},
    {"ldexp", to_ldexp},
});

void upgrade_intrinsic(llvm::Function& old) {
  const std::string full_name = old.getName().str();
  StringRef name = full_name;
  if (!name.consume_front("llvm.amdgcn.") || !old.isDeclaration()) return;
  const auto* upgrade =
      llvm::find_if(upgrades, [&](const Upgrade& it) { return name.starts_with(it.prefix); });
  if (upgrade == upgrades.end() || fits_intrinsic(old.getIntrinsicID(), old.getFunctionType()))
    return;
  old.setName(full_name + ".old");  // the new form may have the same name
  for (llvm::User* user : llvm::make_early_inc_range(old.users())) {
    auto* call = dyn_cast<CallInst>(user);
    if (call == nullptr || call->getCalledFunction() != &old) continue;
    Builder builder(call);
    if (Value* value = upgrade->rewrite(builder, *call, name)) {
      call->replaceAllUsesWith(value);
      call->eraseFromParent();
    }
  }
  if (old.use_empty())
    old.eraseFromParent();
  else
    old.setName(full_name);
}

void upgrade_attributes(llvm::Function& function) {
  constexpr StringRef unsafe_atomics = "amdgpu-unsafe-fp-atomics";
  if (function.getFnAttribute(unsafe_atomics).getValueAsString() == "true") {
    for (llvm::Instruction& instruction : llvm::instructions(function))
      if (auto* atomic = dyn_cast<AtomicRMWInst>(&instruction);
          atomic != nullptr && atomic->isFloatingPointOperation())
        allow_hardware_atomic(*atomic);
  }
  function.removeFnAttr(unsafe_atomics);
  // The back end takes the two for the same.
  if (function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL)
    function.setCallingConv(llvm::CallingConv::AMDGPU_KERNEL);
}

/// A frontend that states no data layout gets address space 0 for its stack.
void move_to_stack_space(llvm::AllocaInst& slot) {
  Builder builder(&slot);
  llvm::AllocaInst* moved = builder.CreateAlloca(
      slot.getAllocatedType(), llvm::AMDGPUAS::PRIVATE_ADDRESS, slot.getArraySize());
  moved->setAlignment(slot.getAlign());
  moved->copyMetadata(slot);
  for (llvm::User* user : llvm::make_early_inc_range(slot.users())) {
    auto* mark = dyn_cast<llvm::LifetimeIntrinsic>(user);
    if (mark == nullptr) continue;
    Builder(mark).CreateIntrinsic(builder.getVoidTy(), mark->getIntrinsicID(), {moved});
    mark->eraseFromParent();
  }
  if (slot.isUsedByMetadata()) llvm::ValueAsMetadata::handleRAUW(&slot, moved);
  slot.replaceAllUsesWith(builder.CreateAddrSpaceCast(moved, slot.getType()));
  slot.eraseFromParent();
}

void move_to_stack_space(llvm::IntrinsicInst& call) {
  Builder builder(&call);
  if (call.getIntrinsicID() == llvm::Intrinsic::stacksave && call.getType() == builder.getPtrTy()) {
    call.replaceAllUsesWith(builder.CreateAddrSpaceCast(builder.CreateStackSave(), call.getType()));
  } else if (call.getIntrinsicID() == llvm::Intrinsic::stackrestore && call.arg_size() == 1 &&
             call.getArgOperand(0)->getType() == builder.getPtrTy()) {
    builder.CreateStackRestore(builder.CreateAddrSpaceCast(
        call.getArgOperand(0), builder.getPtrTy(llvm::AMDGPUAS::PRIVATE_ADDRESS)));
  } else {
    return;
  }
  call.eraseFromParent();
}

void upgrade_stack(llvm::Function& function) {
  llvm::SmallVector<llvm::AllocaInst*> slots;
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (auto* slot = dyn_cast<llvm::AllocaInst>(&instruction)) {
      if (slot->getAddressSpace() == llvm::AMDGPUAS::FLAT_ADDRESS) slots.push_back(slot);
    } else if (auto* call = dyn_cast<llvm::IntrinsicInst>(&instruction)) {
      move_to_stack_space(*call);
    }
  }
  for (llvm::AllocaInst* slot : slots) move_to_stack_space(*slot);
}

/// Newer LLVMs state these settings once for the module, and LLVM 22 in each function's features.
void spread_target_flags(llvm::Module& module) {
  for (const std::string name : {"sramecc", "xnack"}) {
    const auto* flag = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(
        module.getModuleFlag("amdgpu." + name));
    if (flag == nullptr) continue;
    for (llvm::Function& function : module) {
      if (function.isDeclaration()) continue;
      const llvm::StringRef own = function.getFnAttribute("target-features").getValueAsString();
      function.addFnAttr(
          "target-features",
          ((flag->isZero() ? "-" : "+") + name + (own.empty() ? "" : ",") + own).str());
    }
  }
}

}  // namespace

void upgrade_module(llvm::Module& module) {
  move_local_debug_nodes(module);
  spread_target_flags(module);
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    if (function.isIntrinsic()) {
      upgrade_intrinsic(function);
    } else {
      upgrade_attributes(function);
      upgrade_stack(function);
    }
  }
}

}  // namespace wavejit
