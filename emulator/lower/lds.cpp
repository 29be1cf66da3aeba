// Lays out LDS. A variable that only kernels name is placed anew for each of them. One that a
// function or a global names has the same address in all.
#include "emulator/lower/lowering.h"
#include "support/text.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>

namespace wavejit::emulator {
namespace {

using llvm::GlobalVariable;

struct Layout {
  std::vector<LdsVariable> variables;
  llvm::DenseMap<const GlobalVariable*, std::uint32_t> offsets;
  std::uint64_t end = 0;
};

std::uint64_t size_of(const GlobalVariable& variable) {
  return variable.getDataLayout().getTypeAllocSize(variable.getValueType());
}

void add_variable(Lowering& lowering, Layout& layout, const GlobalVariable& variable) {
  const llvm::Align alignment = variable.getDataLayout().getValueOrABITypeAlignment(
      variable.getAlign(), variable.getValueType());
  const std::uint64_t offset = llvm::alignTo(layout.end, alignment);
  const std::uint64_t size = size_of(variable);
  // The gap catches an overrun through a pointer whose origin cannot be traced.
  layout.end = offset + size + (lowering.options.check ? 64 : 0);
  if (layout.end > lds_window_bytes / 2)
    lowering.refuse("this much LDS: " + in_quotes(variable.getName()) + " does not fit");
  layout.offsets[&variable] = offset;
  layout.variables.push_back({variable.getName().str(), static_cast<std::uint32_t>(offset),
                              static_cast<std::uint32_t>(size)});
}

/// Gives `function` a value of its own for the variable, which still tells where pointers came
/// from.
void replace_in(Lowering& lowering, llvm::Function& function, GlobalVariable& variable,
                const Layout& layout) {
  llvm::IRBuilder<>& builder = lowering.builder;
  builder.SetInsertPointPastAllocas(&function);
  const bool dynamic = size_of(variable) == 0;
  llvm::Value* offset = dynamic
                            ? lowering.group_field(offsetof(Group, static_lds_bytes), lowering.i32)
                            : builder.getInt32(layout.offsets.lookup(&variable));
  llvm::Value* address = builder.Insert(new llvm::IntToPtrInst(offset, variable.getType()));
  lowering.lds_sizes[address] = dynamic ? access::unknown_size : size_of(variable);
  variable.replaceUsesWithIf(address, [&](const llvm::Use& use) {
    const auto* user = llvm::dyn_cast<llvm::Instruction>(use.getUser());
    return user && user->getFunction() == &function;
  });
}

}  // namespace

void place_lds(Lowering& lowering) {
  llvm::MapVector<GlobalVariable*, llvm::SmallSetVector<llvm::Function*, 4>> users;
  Layout common;
  llvm::Align dynamic_alignment(256);
  for (GlobalVariable& variable : lowering.module.globals()) {
    if (variable.getAddressSpace() != space::lds) continue;
    if (variable.getValueType()->isTargetExtTy())
      lowering.refuse("named barriers, such as " + in_quotes(variable.getName()));
    variable.removeDeadConstantUsers();
    auto& functions = users[&variable];
    bool shared = false;
    for (llvm::User* user : variable.users()) {
      auto* instruction = llvm::dyn_cast<llvm::Instruction>(user);
      if (!instruction)
        lowering.refuse("the address of " + in_quotes(variable.getName()) + " in an initialiser");
      functions.insert(instruction->getFunction());
      shared |= !is_kernel(*instruction->getFunction());
    }
    if (size_of(variable) == 0)
      dynamic_alignment = std::max(dynamic_alignment, variable.getAlign().valueOrOne());
    else if (shared)
      add_variable(lowering, common, variable);
  }

  llvm::DenseMap<const llvm::Function*, Layout> layouts;
  for (const Kernel& kernel : lowering.kernels) layouts[kernel.function] = common;
  for (auto& [variable, functions] : users) {
    for (llvm::Function* function : functions) {
      Layout& layout = is_kernel(*function) ? layouts[function] : common;
      if (size_of(*variable) != 0 && !layout.offsets.contains(variable))
        add_variable(lowering, layout, *variable);
      replace_in(lowering, *function, *variable, layout);
    }
    variable->eraseFromParent();
  }
  for (const Kernel& kernel : lowering.kernels) {
    Layout& layout = layouts[kernel.function];
    kernel.plan->static_lds_bytes = llvm::alignTo(layout.end, dynamic_alignment);
    kernel.plan->lds = std::move(layout.variables);
  }
}

}  // namespace wavejit::emulator
