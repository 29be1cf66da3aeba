// The function attributes through which LLVM's AMDGPU back end is steered.
#pragma once

#include <llvm/ADT/Twine.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Function.h>

#include <array>
#include <optional>

namespace wavejit::attributes {

inline constexpr const char* block_size = "amdgpu-flat-work-group-size";
inline constexpr const char* waves_per_eu = "amdgpu-waves-per-eu";
inline constexpr const char* vgprs = "amdgpu-num-vgpr";
inline constexpr const char* sgprs = "amdgpu-num-sgpr";
inline constexpr const char* scheduling = "amdgpu-sched-strategy";
/// Ours: `KernelOptions::retry_block_size`.
inline constexpr const char* retry_block_size = "wavejit-retry-block-size";
/// Ours: a count for a function's loops that is obeyed, in place of the pipeline's.
inline constexpr const char* interleave = "wavejit-interleave";
/// Ours: an upper bound on that count, which the guard sets.
inline constexpr const char* interleave_bound = "wavejit-interleave-bound";
/// Ours, of a kernel's parameter: no other parameter points into its buffer.
inline constexpr const char* distinct_buffer = "wavejit-distinct-buffer";
/// Ours, of a variable: nothing in the whole module defines it.
inline constexpr const char* undefined = "wavejit-undefined";
/// Metadata, not an attribute.
inline constexpr const char* required_block = "reqd_work_group_size";

struct Range {
  unsigned least;
  unsigned most;
};

/// Reads `MIN` or `MIN,MAX`. What is missing or malformed comes from `usual`.
inline Range read_range(const llvm::Function& function, const char* name, Range usual) {
  const auto [least, most] = function.getFnAttribute(name).getValueAsString().split(',');
  Range range = usual;
  if (least.trim().getAsInteger(0, range.least)) return usual;
  if (most.trim().getAsInteger(0, range.most)) range.most = usual.most;
  return range;
}

inline void write_range(llvm::Function& function, const char* name, Range range) {
  function.addFnAttr(name, (llvm::Twine(range.least) + "," + llvm::Twine(range.most)).str());
}

/// The block sizes that LLVM compiles the kernel for.
inline Range read_block_size(const llvm::Function& kernel) {
  constexpr Range any{.least = 1, .most = 1024};
  const Range range = read_range(kernel, block_size, any);
  return range.least == 0 || range.least > range.most || range.most > any.most ? any : range;
}

inline std::optional<std::array<std::uint32_t, 3>>
read_required_block(const llvm::Function& kernel) {
  const llvm::MDNode* node = kernel.getMetadata(required_block);
  if (node == nullptr || node->getNumOperands() != 3) return std::nullopt;
  std::array<std::uint32_t, 3> block{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    const auto* size =
        llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(node->getOperand(axis));
    if (size == nullptr) return std::nullopt;
    block[axis] = size->getLimitedValue(UINT32_MAX);
  }
  return block;
}

}  // namespace wavejit::attributes
