#include "emulator/lower/passes.h"

#include "codegen/mends/mends.h"
#include "llvm_host/setup.h"

#include <wavejit/error.h>

#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/IPO/ExpandVariadics.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>

namespace wavejit::emulator {

namespace {

using Populate = llvm::function_ref<void(llvm::PassBuilder&, llvm::ModulePassManager&)>;

void run_populated(llvm::Module& module, llvm::TargetMachine* machine, Populate populate) {
  // SCCP's ranges take exponential time on an unrolled recurrence such as i += i / 4 + 1.
  llvm::PassInstrumentationCallbacks callbacks;
  callbacks.registerShouldRunOptionalPassCallback(
      [](llvm::StringRef pass, const llvm::Any&) { return !pass.ends_with("SCCPPass"); });
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PipelineTuningOptions tuning;
  tuning.SLPVectorization = true;
  llvm::PassBuilder builder(machine, tuning, std::nullopt, &callbacks);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes;
  populate(builder, passes);
  passes.run(module, modules);
}

}  // namespace

void run_passes(llvm::Module& module, llvm::TargetMachine* machine, std::string_view pipeline) {
  run_populated(module, machine, [&](llvm::PassBuilder& builder, llvm::ModulePassManager& passes) {
    if (llvm::Error error = builder.parsePassPipeline(passes, pipeline))
      throw CompileError("this LLVM lacks a pass that the CPU device needs: " +
                         llvm::toString(std::move(error)));
  });
}

void infer_address_spaces(llvm::Module& module) {
  run_populated(module, nullptr, [](llvm::PassBuilder&, llvm::ModulePassManager& passes) {
    passes.addPass(llvm::createModuleToFunctionPassAdaptor(llvm::InferAddressSpacesPass(0)));
  });
}

void lower_fat_pointers(llvm::Module& module, std::string_view processor) {
  initialize_llvm();
  std::string problem;
  const llvm::Target* target =
      llvm::TargetRegistry::lookupTarget(module.getTargetTriple(), problem);
  if (!target) throw CompileError(problem);
  const std::unique_ptr<llvm::TargetMachine> machine(
      target->createTargetMachine(module.getTargetTriple(), processor, "", {}, llvm::Reloc::PIC_));
  mends::prepare_fat_pointers(module);
  run_passes(module, machine.get(), "amdgpu-lower-buffer-fat-pointers");
}

void lower_variadics(llvm::Module& module) {
  run_populated(module, nullptr, [](llvm::PassBuilder&, llvm::ModulePassManager& passes) {
    passes.addPass(llvm::ExpandVariadicsPass(llvm::ExpandVariadicsMode::Lowering));
  });
}

}  // namespace wavejit::emulator
