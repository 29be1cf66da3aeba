#include "runtime/assumptions.h"

#include "support/text.h"

#include <wavejit/error.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

namespace wavejit {
namespace {

std::uint64_t bits_of(const ArgumentInfo& argument, std::span<const std::byte> packed) {
  std::uint64_t bits = 0;
  const std::size_t size = std::min<std::size_t>(argument.size, sizeof bits);
  if (argument.offset + size <= packed.size()) std::memcpy(&bits, &packed[argument.offset], size);
  return bits;
}

/// An integer such as `i1` or `i24` fills only a part of its slot.
unsigned width_of(const ArgumentInfo& argument) {
  unsigned width = 8 * std::min(argument.size, 8U);
  if (argument.type.starts_with('i'))
    std::from_chars(argument.type.data() + 1, argument.type.data() + argument.type.size(), width);
  return std::clamp(width, 1U, 64U);
}

std::string shown(const ArgumentInfo& argument, std::uint64_t bits) {
  if (argument.type == "double") return formatted("{}", std::bit_cast<double>(bits));
  if (argument.type == "float")
    return formatted("{}", std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  if (!argument.type.starts_with('i')) return formatted("the bits {:#x}", bits);
  const unsigned spare = argument.type == "i1" ? 0 : 64 - width_of(argument);
  return std::to_string(static_cast<std::int64_t>(bits << spare) >> spare);
}

[[noreturn]] void refuse(const KernelInfo& kernel, std::size_t position, std::string_view fault) {
  throw LaunchError(formatted("kernel {} was specialised for argument {} {}",
                              in_quotes(kernel.name), position, fault),
                    kernel.name);
}

void check_no_alias(const KernelInfo& kernel, std::size_t position,
                    std::span<const std::byte> packed, std::span<const std::size_t> sizes) {
  const auto size_of = [&](std::size_t index) {
    return std::max<std::size_t>(1, index < sizes.size() ? sizes[index] : 0);
  };
  const std::uint64_t start = bits_of(kernel.arguments[position], packed);
  if (start == 0) return;
  for (std::size_t other = 0; other < kernel.arguments.size(); ++other) {
    if (other == position || kernel.arguments[other].kind != "global_buffer") continue;
    const std::uint64_t other_start = bits_of(kernel.arguments[other], packed);
    if (other_start - start < size_of(position) || start - other_start < size_of(other))
      refuse(kernel, position, formatted("having no alias, but argument {} overlaps it", other));
  }
}

}  // namespace

void check_assumptions(const KernelInfo& kernel, std::span<const std::byte> packed_arguments,
                       std::span<const std::size_t> buffer_sizes) {
  for (std::size_t position = 0; position < kernel.arguments.size(); ++position) {
    const ArgumentInfo& argument = kernel.arguments[position];
    if (!argument.fixed_bits && argument.alignment == 0 && !argument.no_alias) continue;
    const std::uint64_t bits = bits_of(argument, packed_arguments);
    if (argument.fixed_bits && (bits ^ *argument.fixed_bits) << (64 - width_of(argument)) != 0) {
      refuse(kernel, position,
             formatted("being {}, but it is {}", shown(argument, *argument.fixed_bits),
                       shown(argument, bits)));
    }
    if (argument.alignment != 0 && bits % argument.alignment != 0) {
      refuse(kernel, position,
             formatted("being aligned to {} bytes, but its address is {:#x}", argument.alignment,
                       bits));
    }
    if (argument.no_alias) check_no_alias(kernel, position, packed_arguments, buffer_sizes);
  }
}

}  // namespace wavejit
