#include "codegen/unit/kernel_inputs.h"

#include "codegen/ir/queries.h"
#include "codegen/unit/choices.h"
#include "llvm_host/target_machine.h"
#include "target/hidden_arguments.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LazyValueInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

#include <bitset>

namespace wavejit {
namespace {

/// A bit for each eight bytes of the hidden arguments.
using Slots = std::bitset<hidden_argument_bytes / 8>;

/// The bytes that it can add, as far as the branches before it bound its indices.
llvm::ConstantRange steps_of(llvm::GetElementPtrInst& element) {
  const llvm::DataLayout& layout = element.getDataLayout();
  llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4> indices;
  llvm::APInt constant(64, 0);
  if (!element.collectOffset(layout, 64, indices, constant))
    return llvm::ConstantRange::getFull(64);
  llvm::ConstantRange steps(constant);
  llvm::AssumptionCache assumptions(*element.getFunction());
  llvm::LazyValueInfo values(&assumptions, &layout);
  for (const auto& [index, stride] : indices)
    steps = steps.add(values.getConstantRange(index, &element, /*UndefAllowed=*/false)
                          .sextOrTrunc(64)
                          .multiply(stride));
  return steps;
}

void note_reads(llvm::Value& pointer, const llvm::ConstantRange& offsets, Slots& read) {
  for (llvm::User* user : pointer.users()) {
    if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(user)) {
      const std::uint64_t last = offsets.getUnsignedMax().getLimitedValue(hidden_argument_bytes);
      const std::uint64_t end = last + load->getDataLayout().getTypeStoreSize(load->getType());
      for (std::uint64_t slot = offsets.getUnsignedMin().getZExtValue() / 8;
           slot < read.size() && slot * 8 < end; ++slot)
        read.set(slot);
    } else if (auto* element = llvm::dyn_cast<llvm::GetElementPtrInst>(user)) {
      note_reads(*element, offsets.add(steps_of(*element)), read);
    } else {
      read.set();
    }
  }
}

Slots hidden_arguments_read_by(llvm::ArrayRef<llvm::Function*> functions) {
  Slots read;
  for (llvm::Function* function : functions) {
    for (llvm::Instruction& instruction : llvm::instructions(*function)) {
      auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call == nullptr) continue;
      if (call->getIntrinsicID() == llvm::Intrinsic::amdgcn_implicitarg_ptr)
        note_reads(*call, llvm::APInt(64, 0), read);
      const llvm::Function* callee = call->getCalledFunction();
      if (callee != nullptr && callee->isDeclaration() && !callee->isIntrinsic()) read.set();
    }
  }
  return read;
}

/// LLVM takes a call through a pointer to use every service of the runtime. A unit holds all that
/// such a call can reach, so here it shows which it does use.
void drop_unused_services(llvm::Function& kernel) {
  const HiddenLayout layout = hidden_layout(abi_version(*kernel.getParent()) / 100);
  const char* const no_hostcall = "amdgpu-no-hostcall-ptr";
  const char* const no_heap = "amdgpu-no-heap-ptr";
  if (kernel.hasFnAttribute(no_hostcall) && kernel.hasFnAttribute(no_heap)) return;
  const Slots read = hidden_arguments_read_by(functions_run_by(kernel));
  if (!read[layout.hostcall_buffer / 8]) kernel.addFnAttr(no_hostcall);
  if (!layout.heap || !read[*layout.heap / 8]) kernel.addFnAttr(no_heap);
}

/// The list gives each kernel a printf buffer, which only one that prints should ask for.
void drop_unused_printf_buffer(llvm::Module& module) {
  llvm::NamedMDNode* formats = module.getNamedMetadata("llvm.printf.fmts");
  if (formats == nullptr) return;
  const Slots read = hidden_arguments_read_by(llvm::to_vector(llvm::make_pointer_range(module)));
  if (!read[hidden_layout(abi_version(module) / 100).printf_buffer / 8]) formats->eraseFromParent();
}

}  // namespace

void settle_kernel_inputs(llvm::Module& module) {
  drop_unused_printf_buffer(module);
  for (llvm::Function& kernel : module)
    if (is_kernel(kernel)) drop_unused_services(kernel);
}

}  // namespace wavejit
