#include "support/text.h"
#include "target/lifetime_kernels.h"

#include <wavejit/compiler.h>
#include <wavejit/error.h>

namespace wavejit {
namespace {

std::string describe_stack_use(const KernelInfo& kernel, std::string_view arch) {
  std::string text = formatted("kernel {} ({}) ", in_quotes(kernel.name), arch);
  if (kernel.scratch_bytes != 0)
    text += formatted("uses {} bytes of scratch per lane", kernel.scratch_bytes);
  if (kernel.scratch_bytes != 0 && kernel.vgpr_spills != 0) {
    text += formatted(": {} VGPRs spilled at {} in use, for blocks of up to {}. Declare a smaller "
                      "block, lift any register limit, or keep fewer values live.",
                      kernel.vgpr_spills, kernel.vgprs, kernel.max_block_size);
  } else if (kernel.scratch_bytes != 0 && !kernel.dynamic_stack) {
    text += " for a private array or a callee's frame, and not for want of registers. Index small "
            "arrays by constants, and inline calls.";
  } else if (kernel.scratch_bytes != 0) {
    text += " for its calls.";
  }
  if (kernel.dynamic_stack) {
    text += kernel.scratch_bytes != 0 ? " It also has" : "has";
    text += " a dynamic stack: an indirect call, recursion or a run-time alloca leaves its size "
            "unknown. Call directly, or inline.";
  }
  return text;
}

}  // namespace

std::vector<std::string> apply_spill_policy(SpillPolicy policy, const CodeObject& code) {
  std::vector<std::string> findings;
  std::vector<KernelInfo> at_fault;
  for (const KernelInfo& kernel : code.kernels()) {
    if (policy == SpillPolicy::allow || !kernel.uses_stack() || is_lifetime_kernel(kernel.name))
      continue;
    findings.push_back(describe_stack_use(kernel, code.arch()));
    if (policy == SpillPolicy::reject || policy == SpillPolicy::reject_early)
      at_fault.push_back(kernel);
  }
  if (at_fault.empty()) return findings;
  std::string message;
  for (const std::string& finding : findings) message += finding + "\n";
  throw SpillError(
      message + "To try to mend that, use --spills retry; to accept the cost, --spills warn.",
      std::move(at_fault));
}

}  // namespace wavejit
