#include "codegen/unit/optimise.h"

#include "codegen/ir/copies.h"
#include "codegen/ir/queries.h"
#include "codegen/prepare/libraries.h"
#include "codegen/unit/distinct_buffers.h"
#include "llvm_host/pass_pipeline.h"
#include "llvm_host/run_passes.h"

#include <llvm/Target/TargetMachine.h>

#include <array>

namespace wavejit {
namespace {

llvm::PipelineTuningOptions tuning_for(unsigned level, bool slp) {
  llvm::PipelineTuningOptions tuning;
  tuning.LoopVectorization = level > 1;
  tuning.SLPVectorization = level > 1 && slp;
  return tuning;
}

/// After the inliner, this spares the rest of the pipeline the callees that it has finished with.
struct DropUnusedCopies : llvm::PassInfoMixin<DropUnusedCopies> {
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& analyses) {
    auto& functions = analyses.getResult<llvm::FunctionAnalysisManagerModuleProxy>(module);
    bool changed = false;
    for (llvm::Function& function : llvm::make_early_inc_range(module)) {
      if (!is_visible_copy(function) || !function.use_empty()) continue;
      functions.getManager().clear(function, function.getName());
      function.eraseFromParent();
      changed = true;
    }
    return changed ? llvm::PreservedAnalyses::none() : llvm::PreservedAnalyses::all();
  }
};

bool attributor_has_run(const llvm::Function& function) {
  return llvm::any_of(function.getAttributes().getFnAttrs(), [](const llvm::Attribute& attribute) {
    return attribute.isStringAttribute() && attribute.getKindAsString().starts_with("amdgpu-no-");
  });
}

void inline_library_code(llvm::Module& module, llvm::TargetMachine& machine) {
  PassPipeline pipeline(module, machine, tuning_for(0, false));
  auto fold_controls = pipeline.parse<llvm::FunctionPassManager>("sroa,sccp,simplifycfg");
  for (llvm::Function& function : module) {
    if (!is_library_code(function) || function.isDeclaration()) continue;
    fold_controls.run(function, pipeline.functions);
    if (!function.hasFnAttribute(llvm::Attribute::NoInline))
      function.addFnAttr(llvm::Attribute::AlwaysInline);
  }
  pipeline.parse<llvm::ModulePassManager>("always-inline,globaldce").run(module, pipeline.modules);
}

}  // namespace

void optimise(llvm::Module& module, llvm::TargetMachine& machine, const CompileOptions& options,
              const std::function<void(llvm::PassBuilder&)>& extend) {
  using Level = llvm::OptimizationLevel;
  const std::array levels{Level::O0, Level::O1, Level::O2, Level::O3};
  const unsigned level = options.opt_level;
  PassPipeline pipeline(module, machine, tuning_for(level, options.slp));
  if (extend) extend(pipeline.builder);
  add_distinct_buffer_scopes(pipeline.builder);
  pipeline.builder.registerOptimizerEarlyEPCallback(
      [](llvm::ModulePassManager& passes, Level, auto) { passes.addPass(DropUnusedCopies()); });
  pipeline.builder.buildPerModuleDefaultPipeline(levels.at(level)).run(module, pipeline.modules);
  if (internalise_copies(module)) run_passes(module, machine, "globaldce");
}

void finish_unoptimised(llvm::Module& module, llvm::TargetMachine& machine) {
  internalise_copies(module);
  if (llvm::any_of(module, is_library_code)) inline_library_code(module, machine);
  // Without this each kernel asks for a hostcall buffer, and fails on a host without PCIe atomics.
  const auto needs_attributor = [](const llvm::Function& function) {
    return is_kernel(function) && !attributor_has_run(function);
  };
  if (llvm::any_of(module, needs_attributor)) run_passes(module, machine, "amdgpu-attributor");
}

}  // namespace wavejit
