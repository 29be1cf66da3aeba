#include "codegen/mends/mends.h"
#include "emulator/lower/lowering.h"
#include "emulator/lower/passes.h"
#include "support/text.h"
#include "target/lifetime_kernels.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

namespace wavejit::emulator {
namespace {

using llvm::GlobalValue;

/// The device library's heap needs a GPU runtime behind it, so the host's takes its place.
void replace_heap(Lowering& lowering) {
  for (const auto& [name, ours] :
       {std::pair("__ockl_dm_alloc", "allocate"), std::pair("__ockl_dm_dealloc", "release")}) {
    llvm::Function* function = lowering.module.getFunction(name);
    if (!function) continue;
    for (llvm::User* user : llvm::make_early_inc_range(function->users())) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(user);
      if (!call || call->getCalledOperand() != function || call->arg_size() != 1) continue;
      lowering.at(call);
      llvm::Value* result = lowering.call(
          ours, lowering.i64,
          {lowering.group(), lowering.item(), lowering.to_bits(call->getArgOperand(0), 64)});
      lowering.replace(call->use_empty() ? nullptr : lowering.from_bits(result, call->getType()));
    }
  }
}

/// Calls the functions in the list from a kernel, as the back end does.
void add_lifetime_kernel(Lowering& lowering, const char* list_name, std::string_view kernel_name) {
  const llvm::GlobalVariable* list = lowering.module.getNamedGlobal(list_name);
  const auto* entries = list && list->hasInitializer()
                            ? llvm::dyn_cast<llvm::ConstantArray>(list->getInitializer())
                            : nullptr;
  if (!entries || lowering.module.getNamedValue(kernel_name)) return;
  std::multimap<std::uint64_t, llvm::Function*> by_priority;
  for (const llvm::Value* operand : entries->operand_values()) {
    const auto& entry = *llvm::cast<llvm::Constant>(operand);
    const auto* priority = llvm::dyn_cast<llvm::ConstantInt>(entry.getAggregateElement(0U));
    auto* function = llvm::dyn_cast<llvm::Function>(
        entry.getAggregateElement(1U)->stripPointerCastsAndAliases());
    if (priority && function) by_priority.emplace(priority->getZExtValue(), function);
  }
  if (by_priority.empty()) return;
  auto functions = llvm::to_vector(llvm::make_second_range(by_priority));
  if (kernel_name == destructors_kernel) std::ranges::reverse(functions);

  llvm::IRBuilder<> builder(lowering.module.getContext());
  auto* type = llvm::FunctionType::get(builder.getVoidTy(), /*isVarArg=*/false);
  auto* kernel =
      llvm::Function::Create(type, GlobalValue::ExternalLinkage, kernel_name, lowering.module);
  kernel->setCallingConv(llvm::CallingConv::AMDGPU_KERNEL);
  kernel->addFnAttr("target-features",
                    functions.front()->getFnAttribute("target-features").getValueAsString());
  builder.SetInsertPoint(llvm::BasicBlock::Create(builder.getContext(), "", kernel));
  for (llvm::Function* function : functions)
    builder.CreateCall(type, function)->setCallingConv(function->getCallingConv());
  builder.CreateRetVoid();
}

/// Leaves only the kernels and the host's globals visible, and resolves aliases.
void settle_linkage(Lowering& lowering) {
  llvm::Module& module = lowering.module;
  for (llvm::GlobalVariable& global : llvm::make_early_inc_range(module.globals()))
    if (global.hasAppendingLinkage()) global.eraseFromParent();
  for (GlobalValue& value : module.global_values()) {
    if (auto* object = llvm::dyn_cast<llvm::GlobalObject>(&value)) {
      object->setComdat(nullptr);
      object->setSection("");
    }
    if (value.hasExternalWeakLinkage() && value.getAddressSpace() != space::lds)
      value.replaceAllUsesWith(llvm::Constant::getNullValue(value.getType()));
    if (value.isDeclaration()) continue;
    const bool launched =
        is_kernel(value) && (lowering.options.kernels.contains(value.getName().str()) ||
                             is_lifetime_kernel(value.getName()));
    value.setLinkage(launched ? GlobalValue::ExternalLinkage : GlobalValue::InternalLinkage);
  }
  for (const std::string& name : lowering.options.globals) {
    GlobalValue* value = module.getNamedValue(name);
    if (!value || value->isDeclaration()) continue;
    llvm::APInt offset(module.getDataLayout().getIndexTypeSizeInBits(value->getType()), 0);
    auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(
        value->stripAndAccumulateConstantOffsets(module.getDataLayout(), offset, true));
    if (!variable) continue;
    variable->setLinkage(GlobalValue::ExternalLinkage);
    if (variable != value) lowering.aliases.emplace_back(name, variable, offset.getZExtValue());
  }
  for (llvm::GlobalAlias& alias : llvm::make_early_inc_range(module.aliases())) {
    alias.replaceAllUsesWith(alias.getAliasee());
    alias.eraseFromParent();
  }
}

/// Attributes describe the GPU, or make promises that no longer hold once lanes take turns.
void strip_attributes(Lowering& lowering) {
  llvm::LLVMContext& context = lowering.module.getContext();
  const auto passing_only = [&](const llvm::AttributeList& all, unsigned count) {
    llvm::AttributeList kept;
    for (unsigned i = 0; i < count; ++i)
      for (const auto kind :
           {llvm::Attribute::ByVal, llvm::Attribute::ByRef, llvm::Attribute::Alignment})
        if (all.hasParamAttr(i, kind))
          kept = kept.addParamAttribute(context, {i}, all.getParamAttr(i, kind));
    return kept;
  };
  for (llvm::Function& function : lowering.module) {
    if (function.isDeclaration()) continue;
    const llvm::AttributeList old = function.getAttributes();
    function.setAttributes(passing_only(old, function.arg_size()));
    function.setConvergent();
    function.addFnAttr(
        wave_size_attribute,
        old.getFnAttr("target-features").getValueAsString().contains("+wavefrontsize32") ? "32"
                                                                                         : "64");
    function.addFnAttr(llvm::Attribute::NullPointerIsValid);
    for (const char* name : {"denormal-fp-math", "denormal-fp-math-f32"})
      if (old.hasFnAttr(name)) function.addFnAttr(old.getFnAttr(name));
    for (const auto kind : {llvm::Attribute::AlwaysInline, llvm::Attribute::StrictFP})
      if (old.hasFnAttr(kind)) function.addFnAttr(kind);
  }
  for (llvm::Instruction* instruction : lowering.instructions()) {
    if (!lowering.is_trusted(*instruction)) instruction->dropUnknownNonDebugMetadata();
    auto* call = llvm::dyn_cast<llvm::CallInst>(instruction);
    if (call && !call->isInlineAsm() && !llvm::isa<llvm::IntrinsicInst>(call))
      call->setAttributes(passing_only(call->getAttributes(), call->arg_size()));
  }
}

/// The device libraries choose their code for a GPU by branching on constants. What they do not
/// choose must go before it is refused. SimplifyCFG would also move loads, and so blur reports.
void remove_dead_branches(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    for (bool changed = true; changed;) {
      changed = llvm::removeUnreachableBlocks(function);
      for (llvm::BasicBlock& block : function) changed |= llvm::SimplifyInstructionsInBlock(&block);
    }
    for (llvm::BasicBlock& block : llvm::make_early_inc_range(function))
      llvm::MergeBlockIntoPredecessor(&block);
  }
}

/// Clang passes a kernel's pointers through memory to change their address space, and SROA turns
/// that into a trip through an integer, which hides where they came from.
void restore_casts(Lowering& lowering) {
  for (llvm::Instruction* instruction : lowering.instructions()) {
    auto* back = llvm::dyn_cast<llvm::IntToPtrInst>(instruction);
    auto* there = back ? llvm::dyn_cast<llvm::PtrToIntInst>(back->getOperand(0)) : nullptr;
    if (!there || there->getType() != lowering.i64 || !space::is_host(back->getAddressSpace()) ||
        !space::is_host(there->getPointerAddressSpace()))
      continue;
    lowering.at(back);
    lowering.replace(lowering.builder.CreateAddrSpaceCast(there->getOperand(0), back->getType()));
  }
}

bool has_fat_pointers(const Lowering& lowering) {
  const auto is_fat = [](const llvm::Value* value) {
    return value->getType()->isPtrOrPtrVectorTy() &&
           value->getType()->getPointerAddressSpace() == llvm::AMDGPUAS::BUFFER_FAT_POINTER;
  };
  return llvm::any_of(lowering.instructions(), [&](const llvm::Instruction* instruction) {
    return is_fat(instruction) || llvm::any_of(instruction->operand_values(), is_fat);
  });
}

/// The callee's copy of a `byval` argument becomes the caller's work.
void copy_by_value_arguments(Lowering& lowering) {
  llvm::IRBuilder<>& builder = lowering.builder;
  for (llvm::Instruction* instruction : lowering.instructions()) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(instruction);
    for (unsigned i = 0; call && i < call->arg_size(); ++i) {
      llvm::Type* type = call->getParamByValType(i);
      if (!type) continue;
      builder.SetInsertPointPastAllocas(call->getFunction());
      llvm::AllocaInst* copy = builder.CreateAlloca(type);
      copy->setAlignment(std::max(copy->getAlign(), call->getParamAlign(i).valueOrOne()));
      lowering.at(call);
      llvm::Value* source = call->getArgOperand(i);
      builder.CreateMemCpy(copy, {}, source, {},
                           lowering.module.getDataLayout().getTypeAllocSize(type));
      call->setArgOperand(i, builder.CreateAddrSpaceCast(copy, source->getType()));
    }
  }
}

/// Later steps split blocks, and an alloca that left the entry block would no longer be static.
void hoist_allocas(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    llvm::BasicBlock& entry = function.getEntryBlock();
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(entry))
      if (auto* slot = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
          slot && slot->isStaticAlloca() && slot != &entry.front())
        slot->moveBefore(entry.begin());
  }
}

void expand_constants(Lowering& lowering) {
  llvm::SetVector<llvm::Constant*> reached;
  const auto add_operands = [&](llvm::User& user) {
    for (llvm::Value* operand : user.operand_values())
      if (llvm::isa<llvm::ConstantExpr, llvm::ConstantAggregate>(operand))
        reached.insert(llvm::cast<llvm::Constant>(operand));
  };
  for (llvm::Instruction* instruction : lowering.instructions()) add_operands(*instruction);
  std::vector<llvm::Constant*> expanded;
  for (std::size_t visited = 0; visited != reached.size();) {  // which grows meanwhile
    llvm::Constant* constant = reached[visited++];
    add_operands(*constant);
    if (llvm::isa<llvm::ConstantExpr>(constant) ||
        llvm::any_of(constant->operand_values(), llvm::IsaPred<llvm::GlobalVariable>))
      expanded.push_back(constant);
  }
  llvm::convertUsersOfConstantsToInstructions(expanded, nullptr, false, true);
}

}  // namespace

void prepare(Lowering& lowering) {
  llvm::Module& module = lowering.module;
  replace_heap(lowering);
  replace_assembly(lowering);
  replace_grid_barriers(lowering);
  add_lifetime_kernel(lowering, "llvm.global_ctors", constructors_kernel);
  add_lifetime_kernel(lowering, "llvm.global_dtors", destructors_kernel);
  settle_linkage(lowering);
  run_passes(module, nullptr, "globaldce");
  strip_attributes(lowering);
  // The inliner must see each function's size once its locals are in registers.
  run_passes(module, nullptr, "function(sroa<preserve-cfg>)");
  remove_dead_branches(module);
  run_passes(module, nullptr,
             "globaldce,cgscc(inline,function(sroa<preserve-cfg>,lower-constant-intrinsics))");
  remove_dead_branches(module);
  run_passes(module, nullptr, "globaldce");

  if (llvm::any_of(module, [](const llvm::Function& f) { return f.isVarArg() && !f.empty(); }))
    lower_variadics(module);
  run_passes(module, nullptr, "function(scalarize-masked-mem-intrin)");
  if (has_fat_pointers(lowering))
    lower_fat_pointers(module, llvm::StringRef(lowering.options.arch).split(':').first);
  restore_casts(lowering);
  infer_address_spaces(module);
  run_passes(module, nullptr, "function(dce,fix-irreducible)");
  copy_by_value_arguments(lowering);
  hoist_allocas(module);
  expand_constants(lowering);
}

}  // namespace wavejit::emulator
