#include "codegen/unit/kernel_inputs.h"

#include "codegen/ir/queries.h"
#include "codegen/unit/choices.h"
#include "llvm_host/target_machine.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

#include <bitset>

namespace wavejit {
namespace {

/// A bit for each eight bytes of the hidden arguments.
using Slots = std::bitset<32>;

void note_reads(const llvm::Value& pointer, std::int64_t offset, Slots& read) {
  for (const llvm::User* user : pointer.users()) {
    const auto& instruction = *llvm::cast<llvm::Instruction>(user);
    const llvm::DataLayout& layout = instruction.getDataLayout();
    const auto* element = llvm::dyn_cast<llvm::GetElementPtrInst>(user);
    llvm::APInt step(64, 0);
    if (llvm::isa<llvm::LoadInst>(user)) {
      const std::uint64_t end = offset + layout.getTypeStoreSize(user->getType());
      for (std::uint64_t slot = offset / 8; slot < read.size() && slot * 8 < end; ++slot)
        read.set(slot);
    } else if (element != nullptr && element->accumulateConstantOffset(layout, step)) {
      note_reads(*element, offset + step.getSExtValue(), read);
    } else {
      read.set();
    }
  }
}

Slots hidden_arguments_read_by(llvm::ArrayRef<llvm::Function*> functions) {
  Slots read;
  for (const llvm::Function* function : functions) {
    for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call == nullptr) continue;
      if (call->getIntrinsicID() == llvm::Intrinsic::amdgcn_implicitarg_ptr)
        note_reads(*call, 0, read);
      const llvm::Function* callee = call->getCalledFunction();
      if (callee != nullptr && callee->isDeclaration() && !callee->isIntrinsic()) read.set();
    }
  }
  return read;
}

/// LLVM takes a call through a pointer to use every service of the runtime. A unit holds all that
/// such a call can reach, so here it shows which it does use.
void drop_unused_services(llvm::Function& kernel) {
  const bool is_old = abi_version(*kernel.getParent()) < 500;
  const char* const no_hostcall = "amdgpu-no-hostcall-ptr";
  const char* const no_heap = "amdgpu-no-heap-ptr";
  if (kernel.hasFnAttribute(no_hostcall) && kernel.hasFnAttribute(no_heap)) return;
  const Slots read = hidden_arguments_read_by(functions_run_by(kernel));
  if (!read[is_old ? 3 : 10]) kernel.addFnAttr(no_hostcall);
  if (!read[12]) kernel.addFnAttr(no_heap);
}

/// The list gives each kernel a printf buffer, which only one that prints should ask for.
void drop_unused_printf_buffer(llvm::Module& module) {
  llvm::NamedMDNode* formats = module.getNamedMetadata("llvm.printf.fmts");
  if (formats == nullptr) return;
  const Slots read = hidden_arguments_read_by(llvm::to_vector(llvm::make_pointer_range(module)));
  if (!read[abi_version(module) < 500 ? 3 : 9]) formats->eraseFromParent();
}

}  // namespace

void settle_kernel_inputs(llvm::Module& module) {
  drop_unused_printf_buffer(module);
  for (llvm::Function& kernel : module)
    if (is_kernel(kernel)) drop_unused_services(kernel);
}

}  // namespace wavejit
