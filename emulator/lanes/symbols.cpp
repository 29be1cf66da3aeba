#include "emulator/lanes/symbols.h"

#include "emulator/lanes/workgroup.h"
#include "emulator/ops/minifloat.h"
#include "emulator/ops/scalar_ops.h"

#include <dlfcn.h>

#include <bit>
#include <cfenv>
#include <chrono>
#include <cmath>

namespace wavejit::emulator {
namespace {

using u32 = std::uint32_t;
using u64 = std::uint64_t;

Transfer meet(Group* group, u32 site, u64 value, u32 second, u32 third, u32 fourth) {
  return group->workgroup->meet(site, value, {second, third, fourth});
}
void enter(Group* group, u32 call) { group->workgroup->enter(call); }
void leave(Group* group) { group->workgroup->leave(); }

void fault(Group* group, u32 item, u32 kind, u32 place) {
  group->workgroup->fault(item, static_cast<Fault>(kind), place);
}
void undefined() { Workgroup::current().fault({}, Fault::unreachable, 0); }

void check(Group* group, u32 item, u32 place, u32 kind, std::uintptr_t address, u64 size,
           std::uintptr_t origin, u64 origin_size, const std::byte* stored) {
  group->workgroup->check({item, place, kind, address, size, origin, origin_size, stored});
}
void bounds(Group* group, u32 item, u32 place, u32 kind, std::uintptr_t address, u64 size,
            std::uintptr_t origin, u64 origin_size) {
  check(group, item, place, kind, address, size, origin, origin_size, nullptr);
}
u64 declare_private(Group* group, std::uintptr_t start, u64 size) {
  return group->workgroup->declare_private(start, size);
}
void forget_private(Group* group, u64 kept) { group->workgroup->forget_private(kept); }
void pause_kernel(Group* group, u32 item, u32 place) { group->workgroup->pause(item, place); }
void release_fence(Group* group, u32 item) { group->workgroup->release_fence(item); }

void* allocate(Group* group, u32, u64 size) { return group->workgroup->allocate(size); }
void release(Group* group, u32 item, void* data) { group->workgroup->release(item, data); }

/// At the 100 MHz of a GPU's real-time counter.
u64 read_clock() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count() / 10;
}

/// In the order of the MODE register's values.
void set_rounding(u32 mode) {
  std::fesetround(std::array{FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}[mode]);
}

double decode(u32 bits, u32 format) { return decode_minifloat(bits, static_cast<Format>(format)); }
u32 encode(double value, u32 format, u32 rounding, u32 saturate, u32 seed) {
  return encode_minifloat(value, static_cast<Format>(format), static_cast<Rounding>(rounding),
                          saturate != 0, seed);
}

// The compiler's support routines for 16-bit floats, which libgcc lacks in part. Such a value
// travels in the low half of the register that a float would.
template <class From, Format To>
float narrow(From value) {
  return std::bit_cast<float>(encode_minifloat(value, To));
}
template <class To>
To widen_half(float value) {
  return decode_minifloat(std::bit_cast<u32>(value) & 0xffff, Format::f16);
}

template <class Function>
void* address_of(Function* function) {
  return reinterpret_cast<void*>(function);
}

}  // namespace

void* find_symbol(const std::string& name) {
  const std::initializer_list<std::pair<std::string_view, void*>> own{
      {"wavejit.allocate", address_of(allocate)},
      {"wavejit.bounds", address_of(bounds)},
      {"wavejit.check", address_of(check)},
      {"wavejit.clock", address_of(read_clock)},
      {"wavejit.declare_private", address_of(declare_private)},
      {"wavejit.decode", address_of(decode)},
      {"wavejit.encode", address_of(encode)},
      {"wavejit.enter", address_of(enter)},
      {"wavejit.fault", address_of(fault)},
      {"wavejit.forget_private", address_of(forget_private)},
      {"wavejit.leave", address_of(leave)},
      {"wavejit.meet", address_of(meet)},
      {"wavejit.pause", address_of(pause_kernel)},
      {"wavejit.release", address_of(release)},
      {"wavejit.release_fence", address_of(release_fence)},
      {"wavejit.set_rounding", address_of(set_rounding)},
      {"wavejit.undefined", address_of(undefined)},
      {"__extendhfdf2", address_of(widen_half<double>)},
      {"__extendhfsf2", address_of(widen_half<float>)},
      {"__truncdfbf2", address_of(narrow<double, Format::bf16>)},
      {"__truncdfhf2", address_of(narrow<double, Format::f16>)},
      {"__truncsfbf2", address_of(narrow<float, Format::bf16>)},
      {"__truncsfhf2", address_of(narrow<float, Format::f16>)},
  };
  for (const auto& [known, address] : own)
    if (known == name) return address;
  constexpr std::string_view op_prefix = "wavejit.op.";
  if (name.starts_with(op_prefix))
    return address_of(find_scalar_op(std::string_view(name).substr(op_prefix.size())));
  return dlsym(RTLD_DEFAULT, name.c_str());
}

}  // namespace wavejit::emulator
