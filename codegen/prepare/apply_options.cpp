#include "codegen/prepare/apply_options.h"

#include "codegen/ir/attributes.h"
#include "codegen/ir/queries.h"
#include "codegen/prepare/float_rules.h"
#include "codegen/prepare/library_controls.h"
#include "codegen/prepare/targeting.h"
#include "codegen/prepare/variants.h"
#include "support/text.h"
#include "target/occupancy.h"

#include <wavejit/error.h>

#include <llvm/IR/IRBuilder.h>

namespace wavejit {
namespace {

using attributes::Range;

[[noreturn]] void refuse_kernel(const llvm::Function& kernel, std::string_view fault) {
  throw OptionError(formatted("kernel {} {}", in_quotes(kernel.getName()), fault),
                    kernel.getName().str());
}

void require_block(llvm::Function& kernel, const std::array<std::uint32_t, 3>& block) {
  if (const auto own = attributes::read_required_block(kernel); own && *own != block) {
    refuse_kernel(kernel, formatted("was made for a block of {},{},{}, not {},{},{}", (*own)[0],
                                    (*own)[1], (*own)[2], block[0], block[1], block[2]));
  }
  const unsigned size = block[0] * block[1] * block[2];
  if (const Range own = attributes::read_block_size(kernel); size < own.least || size > own.most) {
    refuse_kernel(kernel, formatted("takes blocks of {} to {} work-items, not {}", own.least,
                                    own.most, size));
  }
  llvm::IRBuilder<> builder(kernel.getContext());
  llvm::SmallVector<llvm::Metadata*, 3> sizes;
  for (const std::uint32_t extent : block)
    sizes.push_back(llvm::ConstantAsMetadata::get(builder.getInt32(extent)));
  kernel.setMetadata(attributes::required_block, llvm::MDNode::get(kernel.getContext(), sizes));
  attributes::write_range(kernel, attributes::block_size, {.least = size, .most = size});
  // A grid counts whole workgroups. Knowing that, LLVM folds the device libraries' size queries.
  kernel.addFnAttr("uniform-work-group-size", "true");
}

void check_block_bound(const llvm::Function& kernel, unsigned most) {
  std::uint64_t least = attributes::read_block_size(kernel).least;
  if (const auto block = attributes::read_required_block(kernel))
    least = std::uint64_t{(*block)[0]} * (*block)[1] * (*block)[2];
  if (most < least)
    refuse_kernel(kernel, formatted("needs blocks of {} work-items or more, not {}", least, most));
}

void set_block_options(llvm::Function& kernel, const KernelOptions& options) {
  if (options.max_block_size) {
    check_block_bound(kernel, *options.max_block_size);
    Range range = attributes::read_block_size(kernel);
    range.most = std::min(range.most, *options.max_block_size);
    attributes::write_range(kernel, attributes::block_size, range);
  }
  if (options.block) require_block(kernel, *options.block);
  if (options.retry_block_size) {
    check_block_bound(kernel, *options.retry_block_size);
    kernel.addFnAttr(attributes::retry_block_size, std::to_string(*options.retry_block_size));
  }
}

/// LLVM drops a range that it cannot meet without a word, so those are refused here.
void set_waves(llvm::Function& kernel, const KernelOptions& options, const ComputeUnit& unit,
               unsigned wave_size) {
  if (!options.min_waves_per_eu && !options.max_waves_per_eu) return;
  const unsigned block = attributes::read_block_size(kernel).most;
  const unsigned for_one_block = llvm::divideCeil(block, wave_size * unit.simds);
  const Range range{.least = std::max(options.min_waves_per_eu.value_or(1), for_one_block),
                    .most = options.max_waves_per_eu.value_or(unit.waves_per_simd)};
  if (std::max(range.least, range.most) > unit.waves_per_simd) {
    refuse_kernel(kernel, formatted("cannot have {} waves per EU: its GPU holds {}",
                                    std::max(range.least, range.most), unit.waves_per_simd));
  }
  if (range.most < for_one_block) {
    refuse_kernel(kernel,
                  formatted("cannot be held to {} waves per EU: one block of {} work-items needs "
                            "{}. State a smaller max-block-size.",
                            range.most, block, for_one_block));
  }
  attributes::write_range(kernel, attributes::waves_per_eu, range);
}

void set_register_options(llvm::Function& kernel, const KernelOptions& options,
                          const TargetId& target) {
  const unsigned wave_size = stated_wave_size(kernel).value_or(target.default_wave_size());
  const bool cu_mode = has_feature(kernel, "cumode");
  const ComputeUnit unit =
      compute_unit(target.processor, wave_size, cu_mode).value_or(ComputeUnit{});
  set_waves(kernel, options, unit, wave_size);
  // Where AGPRs share the file, LLVM doubles this attribute to make room for them.
  if (options.max_vgprs)
    kernel.addFnAttr(attributes::vgprs,
                     std::to_string(*options.max_vgprs / (unit.agprs_share_file ? 2 : 1)));
  if (options.max_sgprs) kernel.addFnAttr(attributes::sgprs, std::to_string(*options.max_sgprs));
}

/// Equal for kernels that can share all their code. It sorts those with no options first.
std::string kind_of(const llvm::Function& kernel, const KernelOptions& options,
                    bool has_libraries) {
  std::string kind =
      wire::encode(std::tuple(options.interleave, options.scheduling, options.flush_denormals,
                              options.fast_math, stated_wave_size(kernel)));
  if (has_libraries) kind += library_modes(kernel);
  return kind;
}

/// The options that must also reach what the kernel runs.
void set_code_options(llvm::Function& function, const KernelOptions& options) {
  if (options.interleave)
    function.addFnAttr(attributes::interleave, std::to_string(*options.interleave));
  if (options.scheduling) {
    function.removeFnAttr(attributes::scheduling);
    if (const std::string_view name = llvm_name(*options.scheduling); !name.empty())
      function.addFnAttr(attributes::scheduling, name);
  }
  if (options.flush_denormals)
    function.addFnAttr("denormal-fp-math-f32",
                       *options.flush_denormals ? "preserve-sign,preserve-sign" : "ieee,ieee");
  if (options.fast_math) set_fast_math(function, *options.fast_math);
}

void check_names(const KernelOptionsByName& options, const std::vector<PlannedKernel>& kernels,
                 const llvm::Module& module) {
  for (const auto& entry : options) {
    const llvm::Function* named = module.getFunction(entry.first);
    if (entry.first == every_kernel || (named != nullptr && is_kernel(*named))) continue;
    std::vector<std::string> names(kernels.size());
    std::ranges::transform(kernels, names.begin(), &PlannedKernel::name);
    throw OptionError(
        formatted("there are options for a kernel {}, but the module's kernels are {}",
                  in_quotes(entry.first), list_in_quotes(names)));
  }
}

}  // namespace

void apply_code_options(llvm::Module& module, const TargetId& target, const PlanOptions& options,
                        std::vector<std::string>& warnings) {
  if (options.fp_contract)
    for (llvm::Function& function : module) set_contraction(function, *options.fp_contract);
  const auto own_options = [&](const llvm::Function& kernel) {
    return options_for(options.kernel_options, kernel.getName().str());
  };
  const bool has_libraries = depends_on_library_modes(module);
  const auto kind = [&](const llvm::Function& kernel) {
    return kind_of(kernel, own_options(kernel), has_libraries);
  };
  for (const Variant& variant : separate_variants(module, kind, warnings)) {
    const KernelOptions own = own_options(*variant.kernel);
    for (llvm::Function* function : variant.functions) set_code_options(*function, own);
    if (has_libraries) configure_library_code(variant, target, own.fast_math == true);
    for (llvm::Function* function : variant.functions)
      if (!stated_wave_size(*function))
        set_wave_size(*function, *stated_wave_size(*variant.kernel));
  }
  define_unused_controls(module, target);
}

void apply_kernel_options(llvm::Module& module, const TargetId& target,
                          const KernelOptionsByName& options, std::vector<PlannedKernel>& kernels) {
  check_names(options, kernels, module);
  for (PlannedKernel& planned : kernels) {
    llvm::Function& kernel = *module.getFunction(planned.name);
    const KernelOptions own = options_for(options, planned.name);
    set_block_options(kernel, own);
    set_register_options(kernel, own, target);
    planned.assumptions = specialise_arguments(kernel, own.arguments);

    const Range block = attributes::read_block_size(kernel);
    planned.min_block_size = block.least;
    if (own.block || own.max_block_size) planned.max_block_size = block.most;
    if (own.block) planned.required_block = own.block;
  }
}

}  // namespace wavejit
