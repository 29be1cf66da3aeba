#include "codegen/prepare/kernels.h"

#include "codegen/ir/limits.h"
#include "codegen/ir/queries.h"
#include "codegen/prepare/targeting.h"
#include "llvm_host/diagnostics.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <llvm/IR/Constants.h>

namespace wavejit {
namespace {

using llvm::StringRef;

void check_kernel_name(const llvm::Function& kernel) {
  const StringRef name = kernel.getName();
  // The linker reads '@' as a symbol version, and LLVM gives the two prefixes meanings of its own.
  if (name.empty() || name.contains('\0') || name.contains('@') || name.starts_with("\1") ||
      name.starts_with(".L")) {
    reject(kernel, "cannot be looked up by that name. A kernel's name is not empty, has no '@' or "
                   "zero byte, and does not start with '.L' or '\\01'.");
  }
  if (kernel.getParent()->getNamedValue((name + ".kd").str()) != nullptr)
    reject(kernel, "needs the symbol of its name plus '.kd' for its descriptor, but that is taken");
}

std::optional<std::array<std::uint32_t, 3>> required_block(const llvm::Function& kernel) {
  const llvm::MDNode* node = kernel.getMetadata("reqd_work_group_size");
  if (node == nullptr) return std::nullopt;
  std::array<std::uint32_t, 3> block{};
  for (unsigned i = 0; i < block.size() && node->getNumOperands() == block.size(); ++i) {
    const auto* size = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(node->getOperand(i));
    block[i] = size != nullptr ? size->getLimitedValue(limits::block_size + 1) : 0;
  }
  const std::uint32_t lanes = block[0] * block[1] * block[2];
  if (lanes == 0 || lanes > limits::block_size) {
    reject(kernel, formatted("has a reqd_work_group_size that is not a block size of 1 to {} "
                             "work-items in three dimensions",
                             limits::block_size));
  }
  return block;
}

/// LLVM ignores a range that it cannot meet.
std::optional<std::uint32_t> max_block_size(const llvm::Function& kernel) {
  const llvm::Attribute range = kernel.getFnAttribute("amdgpu-flat-work-group-size");
  if (!range.isValid()) return std::nullopt;
  const auto [first, second] = range.getValueAsString().split(',');
  std::uint32_t least = 0;
  std::uint32_t most = 0;
  if (first.trim().getAsInteger(0, least) || second.trim().getAsInteger(0, most) || least == 0 ||
      least > most || most > limits::block_size) {
    reject(kernel, formatted("states the block size {} in amdgpu-flat-work-group-size, but that "
                             "must be 'least,most' within 1 and {}",
                             in_quotes(range.getValueAsString()), limits::block_size));
  }
  return most;
}

/// A type with its structs spelt out, since their names mean nothing outside the module.
void spell(const llvm::Type& type, std::string& text) {
  constexpr std::size_t longest = 1000;
  if (text.size() > longest) {
    text += "...";
  } else if (type.isStructTy()) {
    text += "{";
    for (const auto [index, member] : llvm::enumerate(type.subtypes())) {
      text += index == 0 ? " " : ", ";
      spell(*member, text);
      if (text.size() > longest) break;
    }
    text += " }";
  } else if (type.isArrayTy()) {
    text += formatted("[{} x ", type.getArrayNumElements());
    spell(*type.getArrayElementType(), text);
    text += "]";
  } else {
    text += type.isPointerTy() ? "ptr" : printed(type);
  }
}

PlannedKernel describe_kernel(const llvm::Function& kernel) {
  PlannedKernel planned{.name = kernel.getName().str(),
                        .max_block_size = max_block_size(kernel),
                        .required_block = required_block(kernel),
                        .wave_size = stated_wave_size(kernel).value_or(0)};
  if (const auto& block = planned.required_block;
      block &&
      (*block)[0] * (*block)[1] * (*block)[2] > planned.max_block_size.value_or(limits::block_size))
    reject(kernel, "requires a block size above its own amdgpu-flat-work-group-size");
  for (const llvm::Argument& argument : kernel.args()) {
    if (argument.hasAttribute("amdgpu-hidden-argument")) continue;
    const llvm::Type* type =
        argument.hasByRefAttr() ? argument.getParamByRefType() : argument.getType();
    spell(*type, planned.argument_types.emplace_back());
  }
  return planned;
}

bool is_host_variable(const llvm::GlobalVariable& variable) {
  // The back end makes kernels of these.
  if (llvm::is_contained({"llvm.global_ctors", "llvm.global_dtors"}, variable.getName()))
    return true;
  return !variable.isDeclaration() && !variable.hasLocalLinkage() && !is_lds(variable) &&
         !variable.getName().starts_with("llvm.") &&
         !variable.getName().starts_with("__hip_cuid_") &&
         !variable.getName().starts_with("__oclc_");
}

[[noreturn]] void reject_without_kernels(const llvm::Module& module) {
  for (const llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    if (function.getCallingConv() == llvm::CallingConv::PTX_Kernel)
      throw CompileError("the input is NVPTX IR: it has a ptx_kernel, and no amdgpu_kernel");
    throw CompileError(formatted("the module has no kernel. To launch {}, give it the calling "
                                 "convention amdgpu_kernel.",
                                 in_quotes(function.getName())));
  }
  throw CompileError("the module is empty: it defines no kernel");
}

}  // namespace

std::vector<PlannedKernel> export_kernels(llvm::Module& module) {
  std::vector<PlannedKernel> kernels;
  for (llvm::Function& function : module) {
    if (!is_kernel(function)) continue;
    check_kernel_name(function);
    kernels.push_back(describe_kernel(function));
    const bool hidden = function.hasLocalLinkage() || function.hasHiddenVisibility();
    function.setLinkage(llvm::GlobalValue::ExternalLinkage);
    if (hidden) function.setVisibility(llvm::GlobalValue::ProtectedVisibility);
  }
  if (kernels.empty() && llvm::none_of(module.globals(), is_host_variable))
    reject_without_kernels(module);
  return kernels;
}

void drop_other_kernels(llvm::Module& module, const std::vector<std::string>& names,
                        std::vector<PlannedKernel>& kernels) {
  if (!llvm::all_of(names, [&](const std::string& name) { return module.getNamedValue(name); }))
    return;
  std::erase_if(kernels, [&](const PlannedKernel& planned) {
    llvm::Function& kernel = *module.getFunction(planned.name);
    if (llvm::is_contained(names, planned.name) || !kernel.use_empty()) return false;
    kernel.eraseFromParent();
    return true;
  });
}

}  // namespace wavejit
