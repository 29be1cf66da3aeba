// Optimises a part of a translated module, and makes an object file of it.
#include "codegen/mends/mends.h"
#include "emulator/lower/bounds_tests.h"
#include "emulator/lower/host_machine.h"
#include "emulator/lower/passes.h"
#include "emulator/lower/translate.h"
#include "llvm_host/setup.h"

#include <wavejit/error.h>

#include <llvm/ADT/SetVector.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>

#include <set>

namespace wavejit::emulator {
namespace {

using llvm::Function;

struct Findings {
  std::uint64_t frame_bytes = 0;
  std::string errors;
};

void note_diagnostic(const llvm::DiagnosticInfo* diagnostic, void* context) {
  auto& findings = *static_cast<Findings*>(context);
  if (const auto* frame = llvm::dyn_cast<llvm::DiagnosticInfoStackSize>(diagnostic)) {
    findings.frame_bytes += frame->getStackSize() + 256;  // with its red zone and alignment
  } else if (diagnostic->getSeverity() == llvm::DS_Error) {
    llvm::raw_string_ostream out(findings.errors);
    llvm::DiagnosticPrinterRawOStream printer(out);
    diagnostic->print(printer);
  }
}

void require(llvm::Error error) {
  if (error) throw CompileError(llvm::toString(std::move(error)));
}

bool is_entry(const Function& function) { return function.getName().starts_with("wavejit.entry."); }

/// Reads the bodies of the roots and of the internal functions that they reach, and no other.
void load_reachable(llvm::Module& module, llvm::function_ref<bool(const Function&)> is_root) {
  llvm::SetVector<Function*> reached;
  for (Function& function : module)
    if (!function.isDeclaration() && is_root(function)) reached.insert(&function);
  for (std::size_t i = 0; i < reached.size(); ++i) {
    require(reached[i]->materialize());
    for (llvm::Instruction& instruction : llvm::instructions(*reached[i]))
      for (llvm::Value* operand : instruction.operand_values())
        if (auto* callee = llvm::dyn_cast<Function>(operand); callee && callee->hasLocalLinkage())
          reached.insert(callee);
  }
  for (Function& function : module) {
    if (function.isDeclaration() || reached.contains(&function)) continue;
    const bool local = function.hasLocalLinkage();
    function.deleteBody();
    function.setDSOLocal(false);
    if (local) function.replaceAllUsesWith(llvm::PoisonValue::get(function.getType()));
  }
  require(module.materializeAll());
}

/// The optimiser leaves `unreachable` where it finds undefined behaviour, and the processor would
/// run on into whatever follows.
void stop_at_unreachable(llvm::Module& module) {
  llvm::IRBuilder<> builder(module.getContext());
  for (Function& function : module) {
    for (llvm::BasicBlock& block : function) {
      if (!llvm::isa<llvm::UnreachableInst>(block.getTerminator())) continue;
      builder.SetInsertPoint(block.getTerminator());
      builder.CreateCall(module.getOrInsertFunction("wavejit.undefined", builder.getVoidTy()));
    }
  }
}

/// Code that stops at every site, or at every check, gains little from the full pipeline.
enum class Effort : std::uint8_t { checked, lockstep, vectorised };

/// Below this, checked code gets LLVM's quickest back end, which gives each value a stack slot.
constexpr unsigned few_instructions = 4000;

/// `entry` is empty for the shared code.
HostObject compile(const ModulePlan& plan, llvm::StringRef entry, Effort effort) {
  Findings findings;
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  context.setDiagnosticHandlerCallBack(note_diagnostic, &findings, true);
  auto lazy = llvm::getLazyBitcodeModule({plan.bitcode, ""}, context);
  require(lazy.takeError());
  llvm::Module& module = **lazy;
  load_reachable(module, [&](const Function& function) {
    return entry.empty() ? function.hasExternalLinkage() && !is_entry(function)
                         : function.getName() == entry;
  });
  for (llvm::GlobalVariable& global : module.globals()) {
    if (entry.empty())
      global.setConstant(false);  // a stray store must not crash the host
    else if (global.isConstant())
      global.setLinkage(llvm::GlobalValue::AvailableExternallyLinkage);
    else
      global.setInitializer(nullptr);
  }

  const std::unique_ptr<llvm::TargetMachine> machine = make_host_machine();
  const bool vectorise = effort == Effort::vectorised;
  if (!vectorise) machine->setOptLevel(llvm::CodeGenOptLevel::Less);
  run_passes(module, machine.get(),
             "always-inline,function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg),"
             "globaldce");
  drop_proven_checks(module);
  if (vectorise) {
    run_passes(module, machine.get(), "function(loop(loop-rotate),loop-mssa(licm))");
    hoist_checks(module);
  }
  guard_checks(module);
  run_passes(module, machine.get(), vectorise ? "default<O3>" : "elim-avail-extern");
  split_odd_vectors(module);
  llvm::for_each(module, mends::round_integers_once);
  llvm::for_each(module, widen_shuffled_flags);
  stop_at_unreachable(module);
  if (effort == Effort::checked && module.getInstructionCount() < few_instructions &&
      suits_quickest_back_end(module))
    machine->setOptLevel(llvm::CodeGenOptLevel::None);
  for (Function& function : module) function.addFnAttr("warn-stack-size", "0");
  avoid_host_folds(module, *machine);

  llvm::SmallString<0> object;
  llvm::raw_svector_ostream out(object);
  llvm::legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, out, nullptr, llvm::CodeGenFileType::ObjectFile))
    throw CompileError("this LLVM cannot emit code for the host");
  passes.run(module);
  if (!findings.errors.empty())
    throw CompileError("the CPU device could not make host code: " + findings.errors);
  return {object.str().str(), findings.frame_bytes};
}

}  // namespace

const std::string& host_description() {
  static const std::string description = [] {
    std::set<std::string> features;
    for (const auto& [name, present] : llvm::sys::getHostCPUFeatures())
      // The host's own conversions to bfloat flush denormals.
      features.insert(
          (present && name != "avx512bf16" && name != "avxneconvert" && !name.starts_with("avx10")
               ? "+"
               : "-") +
          name.str());
    return llvm::sys::getHostCPUName().str() + " " + llvm::join(features, ",");
  }();
  return description;
}

std::unique_ptr<llvm::TargetMachine> make_host_machine() {
  static const llvm::Target* const target = [] {
    initialize_llvm();  // the registry takes one target at a time
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    std::string problem;
    return llvm::TargetRegistry::lookupTarget(llvm::Triple(llvm::sys::getProcessTriple()), problem);
  }();
  if (!target) throw DeviceError("this LLVM has no back end for the host");
  const auto [processor, features] = llvm::StringRef(host_description()).split(' ');
  return std::unique_ptr<llvm::TargetMachine>(
      target->createTargetMachine(llvm::Triple(llvm::sys::getProcessTriple()), processor, features,
                                  {}, llvm::Reloc::PIC_, llvm::CodeModel::Small));
}

HostObject compile_shared_code(const ModulePlan& plan) {
  return compile(plan, "", Effort::lockstep);
}

HostObject compile_kernel(const ModulePlan& plan, const KernelPlan& kernel, bool check) {
  if (check) return compile(plan, kernel.symbol, Effort::checked);
  return compile(plan, kernel.symbol, kernel.fibers ? Effort::lockstep : Effort::vectorised);
}

}  // namespace wavejit::emulator
