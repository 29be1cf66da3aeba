#include "codegen/unit/unit_errors.h"

#include "codegen/ir/queries.h"
#include "llvm_host/setup.h"
#include "support/text.h"

#include <llvm/Support/Regex.h>

namespace wavejit {
namespace {

[[noreturn]] void blame(const std::vector<std::string>& kernels, std::string_view fault) {
  if (kernels.empty()) throw CompileError(formatted("the module's data {}", fault));
  if (kernels.size() == 1)
    throw CompileError(formatted("kernel {} {}", in_quotes(kernels[0]), fault), kernels[0]);
  throw CompileError(formatted("one of the kernels {} {}", list_in_quotes(kernels), fault));
}

std::string explain_fatal(llvm::StringRef reason, const TargetId& target) {
  reason = reason.trim();
  if (reason.consume_front("Cannot select: intrinsic %")) {
    return formatted("uses {}, which {} lacks, or lacks for these types. Emit the IR for this GPU.",
                     reason.split('\n').first.str(), target.processor);
  }
  // The first line of such a message is enough, and its node addresses mean nothing to anyone.
  std::string cause = reason.split('\n').first.str();
  const llvm::Regex address("0x[0-9a-f]{8,}[:,]? ?");
  while (address.match(cause)) cause = address.sub("", cause);
  constexpr std::size_t longest = 400;
  return formatted("cannot be compiled for {}; LLVM gave up with: {}", target.processor,
                   cause.substr(0, longest));
}

}  // namespace

void throw_unit_errors(Context& context, const llvm::Module& module) {
  if (context.errors.empty()) return;
  const Context::Problem& problem = context.errors.front();
  const std::string fault = "cannot be compiled: " + problem.message;
  if (const llvm::Function* place = module.getFunction(problem.function)) reject(*place, fault);
  std::vector<std::string> kernels;
  for (const llvm::Function& function : module)
    if (is_kernel(function)) kernels.push_back(function.getName().str());
  blame(kernels, fault);
}

void reject_on_estimate(const SpillEstimate& estimate, const TargetId& target) {
  throw SpillError(
      formatted("kernel {} ({}) must spill: by an estimate from before register allocation, it "
                "keeps {} vector registers live at once, and has {}. Use smaller tiles or more "
                "waves. For exact figures, use --spills reject; to accept the cost, --spills warn.",
                in_quotes(estimate.kernel), target.str(), estimate.needed, estimate.available),
      {{.name = estimate.kernel,
        .vgprs = estimate.available,
        .vgpr_spills = estimate.needed - estimate.available,
        .scratch_bytes = 4 * (estimate.needed - estimate.available)}});
}

void run_unit_work(const TargetId& target,
                   const std::function<void(std::vector<std::string>&)>& work) {
  std::vector<std::string> kernels;
  try {
    guarded([&] { work(kernels); });
  } catch (const FatalError& error) {
    const llvm::StringRef reason = error.what();
    const std::string named = reason.rsplit("In function: ").second.trim().str();
    if (llvm::is_contained(kernels, named)) kernels = {named};
    blame(kernels, explain_fatal(reason, target));
  }
}

}  // namespace wavejit
