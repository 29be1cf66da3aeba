// Runs the lowering steps, and gives each kernel its entry function.
#include "emulator/lower/host_machine.h"
#include "emulator/lower/leeways.h"
#include "emulator/lower/lowering.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Target/TargetMachine.h>

namespace wavejit::emulator {
namespace {

using llvm::Value;

/// Lays out each kernel's arguments as the AMDGPU back end does.
void find_kernels(Lowering& lowering) {
  const llvm::DataLayout& layout = lowering.module.getDataLayout();
  for (llvm::Function& function : lowering.module) {
    if (!is_kernel(function)) continue;
    Kernel kernel{&function, &lowering.plan.kernels[function.getName().str()]};
    std::uint64_t end = 0;
    for (const llvm::Argument& argument : function.args()) {
      const bool by_reference = argument.hasByRefAttr();
      llvm::Type* type = by_reference ? argument.getParamByRefType() : argument.getType();
      end = llvm::alignTo(end, layout.getValueOrABITypeAlignment(
                                   by_reference ? argument.getParamAlign() : std::nullopt, type));
      kernel.arguments.emplace_back(end, by_reference);
      end += layout.getTypeAllocSize(type);
    }
    kernel.plan->argument_count = function.arg_size();
    kernel.plan->argument_bytes = llvm::alignTo(end, 8);
    lowering.kernels.push_back(std::move(kernel));
  }
}

void find_printf_formats(Lowering& lowering) {
  const llvm::NamedMDNode* formats = lowering.module.getNamedMetadata("llvm.printf.fmts");
  if (!formats) return;
  for (const llvm::MDNode* node : formats->operands())
    if (node->getNumOperands() != 0)
      if (const auto* text = llvm::dyn_cast<llvm::MDString>(node->getOperand(0)))
        lowering.plan.printf_formats.push_back(text->getString().str());
}

/// Emits `body` once for each work-item id along `axis` and the axes below it.
void loop_over_items(llvm::IRBuilder<>& builder, llvm::Function& entry, unsigned axis,
                     llvm::MutableArrayRef<Value*> ids, llvm::function_ref<void()> body) {
  llvm::LLVMContext& context = entry.getContext();
  llvm::LoadInst* size =
      builder.CreateLoad(builder.getInt32Ty(),
                         builder.CreateInBoundsPtrAdd(
                             entry.getArg(0), builder.getInt64(offsetof(Group, block) + 4 * axis)));
  size->setMetadata(llvm::LLVMContext::MD_range,
                    llvm::MDBuilder(context).createRange({32, 1}, {32, 1025}));
  llvm::BasicBlock* before = builder.GetInsertBlock();
  auto* header = llvm::BasicBlock::Create(context, "", &entry);
  builder.CreateBr(header);
  builder.SetInsertPoint(header);
  llvm::PHINode* id = builder.CreatePHI(builder.getInt32Ty(), 2);
  ids[axis] = id;
  if (axis == 0)
    body();
  else
    loop_over_items(builder, entry, axis - 1, ids, body);
  Value* next = builder.CreateAdd(id, builder.getInt32(1), "", true, true);
  id->addIncoming(builder.getInt32(0), before);
  id->addIncoming(next, builder.GetInsertBlock());
  auto* after = llvm::BasicBlock::Create(context, "", &entry);
  builder.CreateCondBr(builder.CreateICmpULT(next, size), header, after);
  builder.SetInsertPoint(after);
}

void add_entry(Lowering& lowering, const Kernel& kernel, llvm::Function& body,
               const std::string& symbol, bool fibers) {
  llvm::IRBuilder<>& builder = lowering.builder;
  auto* type = llvm::FunctionType::get(
      builder.getVoidTy(), body.getFunctionType()->params().take_front(context_names.size()),
      false);
  auto& entry =
      *llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, symbol, lowering.module);
  entry.addFnAttrs({entry.getContext(), body.getAttributes().getFnAttrs()});
  entry.addDereferenceableParamAttr(0, kernel.plan->group_bytes());
  entry.addParamAttr(
      0, llvm::Attribute::getWithAlignment(entry.getContext(), llvm::Align::Of<Group>()));
  // Nothing else changes the group while a loop runs, so its loads can leave the loop.
  if (!fibers) entry.addParamAttr(0, llvm::Attribute::NoAlias);
  body.addFnAttr(llvm::Attribute::AlwaysInline);

  builder.SetInsertPoint(llvm::BasicBlock::Create(entry.getContext(), "", &entry));
  builder.SetCurrentDebugLocation({});
  llvm::SmallVector<Value*> arguments(llvm::make_pointer_range(entry.args()));
  for (const auto& [offset, by_reference] : kernel.arguments) {
    Value* address =
        builder.CreateInBoundsPtrAdd(entry.getArg(0), builder.getInt64(sizeof(Group) + offset));
    llvm::Type* parameter = body.getArg(arguments.size())->getType();
    arguments.push_back(
        by_reference ? address : builder.CreateAlignedLoad(parameter, address, llvm::Align(1)));
  }
  const auto run_item = [&] { builder.CreateCall(&body, arguments); };
  if (fibers)
    run_item();
  else
    loop_over_items(builder, entry, 2, llvm::MutableArrayRef(arguments).slice(1, 3), run_item);
  builder.CreateRetVoid();
}

}  // namespace

ModulePlan translate(std::string_view bitcode, const TranslateOptions& options) {
  llvm::LLVMContext context;
  context.setDiagnosticHandlerCallBack([](const llvm::DiagnosticInfo*, void*) {});
  auto parsed = llvm::parseBitcodeFile({llvm::StringRef(bitcode), ""}, context);
  if (!parsed) throw CompileError(llvm::toString(parsed.takeError()));
  llvm::Module& module = **parsed;
  const std::unique_ptr<llvm::TargetMachine> machine = make_host_machine();

  Lowering lowering(module, options);
  find_printf_formats(lowering);
  prepare(lowering);
  if (std::string text = remaining_assembly(module); !text.empty())
    return {.assembly = std::move(text)};
  find_kernels(lowering);
  if (options.leeways)
    for (const Kernel& kernel : lowering.kernels)
      kernel.plan->leeways = find_leeways(*kernel.function);
  const llvm::Function* setter =
      llvm::Intrinsic::getDeclarationIfExists(&module, llvm::Intrinsic::amdgcn_s_setreg);
  lowering.sets_mode = setter && !setter->use_empty();
  place_lds(lowering);
  lower_arithmetic(lowering);
  lower_calls(lowering);
  order_sites(lowering);
  lower_memory(lowering);
  add_pauses(lowering);
  retype(lowering, machine->createDataLayout());
  module.setTargetTriple(machine->getTargetTriple());
  for (llvm::NamedMDNode& node : llvm::make_early_inc_range(module.named_metadata()))
    module.eraseNamedMetadata(&node);
  for (const auto& [index, kernel] : llvm::enumerate(lowering.kernels)) {
    KernelPlan& plan = *kernel.plan;
    plan.symbol = formatted("wavejit.entry.{}", index);
    add_entry(lowering, kernel, *kernel.function, plan.symbol, plan.fibers);
    if (kernel.loop_form == nullptr || !plan.fibers) continue;
    plan.loop.symbol = plan.symbol + ".loop";
    add_entry(lowering, kernel, *kernel.loop_form, plan.loop.symbol, /*fibers=*/false);
  }

  std::string problems;
  llvm::raw_string_ostream report(problems);
  if (llvm::verifyModule(module, &report))
    throw CompileError("the CPU device could not translate this module: " +
                       problems.substr(0, 500));
  llvm::raw_string_ostream out(lowering.plan.bitcode);
  llvm::WriteBitcodeToFile(module, out);
  return std::move(lowering.plan);
}

}  // namespace wavejit::emulator
