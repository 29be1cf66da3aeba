#include "runtime/argument_packer.h"

#include "runtime/state.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <algorithm>
#include <cstring>

namespace wavejit::detail {
namespace {

/// Zero-extends a shorter value.
template <class T>
T load_number(std::span<const std::byte> bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), std::min(sizeof value, bytes.size()));
  return value;
}

std::string type_name(const ArgumentInfo& info) {
  if (info.kind == "global_buffer") return "pointer";
  if (info.kind == "dynamic_shared_pointer") return "LDS size";
  return info.type.empty() ? formatted("{} bytes", info.size) : info.type;
}

std::string signature_of(const KernelInfo& kernel) {
  std::string text;
  for (const ArgumentInfo& info : kernel.arguments)
    text += formatted("{}{}{}{}", text.empty() ? "" : ", ", type_name(info),
                      info.name.empty() ? "" : " ", info.name);
  return text;
}

}  // namespace

ArgumentPacker::ArgumentPacker(const KernelInfo& kernel, const DeviceState& device)
    : kernel_(kernel), device_(device) {
  for (const ArgumentInfo& info : kernel.arguments) {
    parameters_.push_back(classify(info));
    block_size_ = std::max(block_size_, std::size_t{info.offset} + info.size);
  }
  if (block_size_ > kernel.kernarg_bytes)
    throw ParseError(formatted("kernel {} has arguments past the end of its argument block",
                               in_quotes(kernel.name)),
                     0, 0, kernel.name);
}

ArgumentPacker::Parameter ArgumentPacker::classify(const ArgumentInfo& info) {
  if (info.kind == "dynamic_shared_pointer" && info.size == 4) return {Type::lds_pointer};
  // Images, samplers, pipes and queues are addresses too.
  if (info.kind != "by_value") return {info.size == sizeof(void*) ? Type::pointer : Type::unknown};
  if (const auto bits = integer_bits_of(info.type)) return {Type::integer, *bits};
  if (const auto format = real_format_of(info.type)) return {Type::real, 0, *format};
  return {info.type.empty() ? Type::unknown : Type::aggregate};
}

void ArgumentPacker::pack(std::span<const Argument> arguments, std::span<std::byte> block) const {
  if (arguments.size() != parameters_.size())
    throw LaunchError(formatted("kernel {} takes {} argument{} ({}), but was given {}",
                                in_quotes(kernel_.name), parameters_.size(),
                                parameters_.size() == 1 ? "" : "s", signature_of(kernel_),
                                arguments.size()),
                      kernel_.name);
  std::ranges::fill(block, std::byte{0});
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const ArgumentInfo& info = kernel_.arguments[index];
    const std::span slot = block.subspan(info.offset, info.size);
    switch (parameters_[index].type) {
    case Type::pointer: pack_pointer(index, arguments[index], slot); break;
    case Type::lds_pointer: pack_lds_size(index, arguments[index], slot); break;
    default: pack_value(index, arguments[index], slot);
    }
  }
}

std::vector<Argument> ArgumentPacker::unpack(std::span<const std::byte> block) const {
  const std::size_t alignment = std::max(kernel_.kernarg_alignment, 8U);
  if (block.size() < block_size_ ||
      block.size() > (block_size_ + alignment - 1) / alignment * alignment)
    throw LaunchError(
        formatted("kernel {} takes {} bytes of packed arguments ({}), but was given {}",
                  in_quotes(kernel_.name), block_size_, signature_of(kernel_), block.size()),
        kernel_.name);
  std::vector<Argument> arguments;
  arguments.reserve(parameters_.size());
  for (const ArgumentInfo& info : kernel_.arguments) {
    const std::span slot = block.subspan(info.offset, info.size);
    if (parameters_[arguments.size()].type == Type::lds_pointer)
      arguments.emplace_back(load_number<std::uint32_t>(slot));
    else
      arguments.push_back(Argument::bytes(slot.data(), slot.size()));
  }
  return arguments;
}

void ArgumentPacker::pack_pointer(std::size_t index, const Argument& argument,
                                  std::span<std::byte> slot) const {
  const auto memory = memory_of(index, argument);
  if (!memory) reject_type(index, argument);
  const auto& buffer = Access::state(argument.buffer_);
  if (buffer && !device_.shares_memory_with(*buffer->device))
    reject(index, formatted("is a buffer of another device, {}; the kernel is on {}",
                            buffer->device->description(), device_.description()));
  std::memcpy(slot.data(), &memory->data, sizeof(void*));
}

void ArgumentPacker::pack_value(std::size_t index, const Argument& argument,
                                std::span<std::byte> slot) const {
  const Parameter& parameter = parameters_[index];
  const Type type = parameter.type;
  const std::span value = argument.value();
  bool fits = false;
  switch (argument.kind_) {
  case Argument::Kind::natural_number:
  case Argument::Kind::negative_number:
  case Argument::Kind::real_number: pack_number(index, argument, slot); return;
  case Argument::Kind::integer: fits = type == Type::integer || type == Type::unknown; break;
  case Argument::Kind::real: fits = type == Type::real || type == Type::unknown; break;
  // Clang passes a struct of one member as that member, so bytes may stand for any type.
  case Argument::Kind::bytes: fits = true; break;
  case Argument::Kind::host:
  case Argument::Kind::const_host:
    fits = !value.empty() && type != Type::integer && type != Type::real;
    break;
  case Argument::Kind::buffer:
  case Argument::Kind::pointer: break;
  }
  if (!fits || value.size() != slot.size()) reject_type(index, argument);
  if (parameter.bits == 1 && load_number<std::uint8_t>(value) > 1)
    reject(index, "has type i1, and takes only 0 or 1");
  std::ranges::copy(value, slot.begin());
}

void ArgumentPacker::pack_number(std::size_t index, const Argument& argument,
                                 std::span<std::byte> slot) const {
  const bool is_real = argument.kind_ == Argument::Kind::real_number;
  Parameter parameter = parameters_[index];
  // With no type in the metadata, the number's own spelling has to decide.
  if (parameter.type == Type::unknown && !is_real && !slot.empty() && slot.size() <= 8)
    parameter = {Type::integer, static_cast<unsigned>(8 * slot.size())};
  if (parameter.type == Type::unknown && is_real && (slot.size() == 4 || slot.size() == 8))
    parameter = {Type::real, 0, slot.size() == 4 ? RealFormat::f32 : RealFormat::f64};

  const WholeNumber whole{load_number<std::uint64_t>(argument.value()),
                          argument.kind_ == Argument::Kind::negative_number};
  bool in_range = false;
  if (parameter.type == Type::real)
    in_range = is_real ? encode_real(load_number<double>(argument.value()), parameter.format, slot)
                       : encode_real(whole, parameter.format, slot);
  else if (parameter.type == Type::integer && !is_real)
    in_range = encode_integer(whole, parameter.bits, slot);
  else
    reject_type(index, argument);
  if (!in_range)
    reject(index, formatted("is {}, which is out of range for {}", describe(argument),
                            type_name(kernel_.arguments[index])));
}

void ArgumentPacker::pack_lds_size(std::size_t index, const Argument& argument,
                                   std::span<std::byte> slot) const {
  if (argument.kind_ != Argument::Kind::integer && argument.kind_ != Argument::Kind::natural_number)
    reject_type(index, argument);
  if (!encode_integer({load_number<std::uint64_t>(argument.value())}, 31, slot))
    reject(index, "is out of range for a size of LDS");
}

std::uint64_t ArgumentPacker::place_lds(std::span<std::byte> block, std::uint32_t start,
                                        std::uint64_t shared_bytes) const {
  std::uint64_t end = start + shared_bytes;
  for (std::size_t index = 0; index < parameters_.size(); ++index) {
    if (parameters_[index].type != Type::lds_pointer) continue;
    const ArgumentInfo& info = kernel_.arguments[index];
    const std::span slot = block.subspan(info.offset, info.size);
    const std::uint64_t alignment = std::max(info.pointee_alignment, 16U);
    const std::uint64_t address = (end + alignment - 1) / alignment * alignment;
    end = address + load_number<std::uint32_t>(slot);
    std::memcpy(slot.data(), &address, slot.size());
  }
  return end - start;
}

std::optional<backend::BufferArgument> ArgumentPacker::memory_of(std::size_t index,
                                                                 const Argument& argument) const {
  if (parameters_[index].type != Type::pointer) return std::nullopt;
  backend::BufferArgument memory{.index = static_cast<std::uint32_t>(index),
                                 .data = const_cast<void*>(argument.address_)};
  switch (argument.kind_) {
  case Argument::Kind::buffer:
    memory.data = argument.buffer_.data();
    memory.size = argument.buffer_.size();
    if (const auto& state = Access::state(argument.buffer_)) memory.layout = state->layout.get();
    break;
  case Argument::Kind::const_host: memory.writable = false; [[fallthrough]];
  case Argument::Kind::host: memory.size = argument.extent_; break;
  case Argument::Kind::pointer: break;
  case Argument::Kind::bytes:  // a struct whose one member is a pointer
    if (argument.value().size() != sizeof(void*)) return std::nullopt;
    memory.data = load_number<void*>(argument.value());
    break;
  default: return std::nullopt;
  }
  if (memory.data == nullptr) memory.size = 0;
  return memory;
}

bool ArgumentPacker::is_host_memory(std::size_t index, const Argument& argument) const {
  return parameters_[index].type == Type::pointer &&
         (argument.kind_ == Argument::Kind::host || argument.kind_ == Argument::Kind::const_host);
}

std::string ArgumentPacker::describe(const Argument& argument) {
  const std::span value = argument.value();
  switch (argument.kind_) {
  case Argument::Kind::integer: return formatted("an integer of {} bits", 8 * value.size());
  case Argument::Kind::real:
    return value.size() == 4 ? "a float" : value.size() == 8 ? "a double" : "a long double";
  case Argument::Kind::bytes: return formatted("a value of {} bytes", value.size());
  case Argument::Kind::natural_number:
    return formatted("the number {}", load_number<std::uint64_t>(value));
  case Argument::Kind::negative_number:
    return formatted("the number -{}", load_number<std::uint64_t>(value));
  case Argument::Kind::real_number:
    return formatted("the real number {}", load_number<double>(value));
  case Argument::Kind::pointer:
    return argument.address_ == nullptr ? "a null pointer" : "a pointer";
  case Argument::Kind::buffer:
  case Argument::Kind::host:
  case Argument::Kind::const_host: break;
  }
  return value.empty() ? "a buffer" : formatted("an array of {} bytes", value.size());
}

void ArgumentPacker::reject_type(std::size_t index, const Argument& argument) const {
  const ArgumentInfo& info = kernel_.arguments[index];
  std::string wanted = formatted("{} ({} byte{})", info.type, info.size, info.size == 1 ? "" : "s");
  switch (parameters_[index].type) {
  case Type::pointer: wanted = "a buffer or a pointer"; break;
  case Type::lds_pointer: wanted = "the size in bytes of its region of LDS"; break;
  case Type::unknown: wanted = formatted("a value of {} bytes", info.size); break;
  default: break;
  }
  reject(index, formatted("must be {}, but is {}", wanted, describe(argument)));
}

void ArgumentPacker::reject(std::size_t index, std::string_view problem) const {
  const std::string& name = kernel_.arguments[index].name;
  throw LaunchError(formatted("kernel {}: argument {}{} {}", in_quotes(kernel_.name), index,
                              name.empty() ? "" : formatted(" ({})", in_quotes(name)), problem),
                    kernel_.name);
}

}  // namespace wavejit::detail
