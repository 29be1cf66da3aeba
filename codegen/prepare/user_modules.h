// Linking of the caller's further modules and libraries.
#pragma once

#include "codegen/prepare/plan.h"
#include "codegen/read/containers.h"
#include "llvm_host/diagnostics.h"

#include <llvm/IR/Module.h>

namespace wavejit {

/// The parts of each, in order. An error names its source.
std::vector<InputPart> unpack_all(const std::vector<Library>& sources, const WantedGpu& gpu);

/// Throws a `LinkError` for a part that is IR among objects, or an object among IR.
[[noreturn]] void refuse_mixed_link(std::string_view name);

/// Joins the input's other parts and `options.merge` to the module, whole. Then links what it
/// lacks from `options.link`, in any order of dependence.
void link_user_modules(llvm::Module& module, llvm::ArrayRef<InputPart> other_parts,
                       const TargetId& target, const PlanOptions& options, Context& context);

}  // namespace wavejit
