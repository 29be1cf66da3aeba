#include "emulator/isa/transfers.h"

#include "emulator/isa/vector_ops.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include <cmath>

namespace wavejit::emulator::isa {
namespace {

using Update = decltype(Atomic::update);

template <class T>
T as(u64 bits) {
  return std::bit_cast<T>(static_cast<std::conditional_t<sizeof(T) == 8, u64, u32>>(bits));
}

template <class T>
u64 bits_of(T value) {
  return std::bit_cast<std::conditional_t<sizeof(T) == 8, u64, u32>>(value);
}

template <class T>
Update integer_update(StringRef name) {
  // clang-format off
  return llvm::StringSwitch<Update>(name)
      .Cases({"swap", "wrxchg", "storexchg"}, [](u64, u64 a, u64) { return a; })
      .Cases({"cmpswap", "cmpstore"}, [](u64 old, u64 a, u64 b) { return old == b ? a : old; })
      .Case("cmpst", [](u64 old, u64 a, u64 b) { return old == a ? b : old; })
      .Case("add", [](u64 old, u64 a, u64) { return old + a; })
      .Case("sub", [](u64 old, u64 a, u64) { return old - a; })
      .Case("rsub", [](u64 old, u64 a, u64) { return a - old; })
      .Case("min", [](u64 old, u64 a, u64) { return as<T>(a) < as<T>(old) ? a : old; })
      .Case("max", [](u64 old, u64 a, u64) { return as<T>(a) > as<T>(old) ? a : old; })
      .Case("and", [](u64 old, u64 a, u64) { return old & a; })
      .Case("or", [](u64 old, u64 a, u64) { return old | a; })
      .Case("xor", [](u64 old, u64 a, u64) { return old ^ a; })
      .Case("mskor", [](u64 old, u64 a, u64 b) { return (old & ~a) | b; })
      .Case("inc", [](u64 old, u64 a, u64) { return old >= a ? 0 : old + 1; })
      .Case("dec", [](u64 old, u64 a, u64) { return old == 0 || old > a ? a : old - 1; })
      .Cases({"csub", "sub_clamp"}, [](u64 old, u64 a, u64) { return old < a ? 0 : old - a; })
      .Case("cond_sub", [](u64 old, u64 a, u64) { return old < a ? old : old - a; })
      .Default(nullptr);
  // clang-format on
}

decltype(Atomic::spared) spared_by(StringRef name) {
  return llvm::StringSwitch<decltype(Atomic::spared)>(name)
      .Cases({"cmpswap", "cmpstore", "cmpst"}, [](u32 a, u32 b) { return ~(a ^ b); })
      .Cases({"or", "xor"}, [](u32 a, u32) { return ~a; })
      .Case("and", [](u32 a, u32) { return a; })
      .Default(nullptr);
}

/// A NaN loses, and -0 lies below +0.
template <class T, bool Least>
u64 extreme(u64 old, u64 operand, u64 /*second*/) {
  const T a = as<T>(old);
  const T b = as<T>(operand);
  return std::isnan(a) || (a == b  ? std::signbit(b) == Least
                           : Least ? b < a
                                   : b > a)
             ? operand
             : old;
}

template <class T>
Update float_update(StringRef name) {
  // clang-format off
  return llvm::StringSwitch<Update>(name)
      .Case("add", [](u64 old, u64 a, u64) { return bits_of(as<T>(old) + as<T>(a)); })
      .Cases({"min", "min_num"}, extreme<T, true>)
      .Cases({"max", "max_num"}, extreme<T, false>)
      .Cases({"cmpswap", "cmpstore"}, [](u64 old, u64 a, u64 b) { return as<T>(old) == as<T>(b) ? a : old; })
      .Case("cmpst", [](u64 old, u64 a, u64 b) { return as<T>(old) == as<T>(a) ? b : old; })
      .Default(nullptr);
  // clang-format on
}

template <bool IsBfloat>
u64 add_pairs(u64 old, u64 operand, u64 /*second*/) {
  const auto add = [](u32 a, u32 b) {
    return IsBfloat ? narrow_to_bfloat(as<float>(a << 16) + as<float>(b << 16))
                    : narrow_to_half(widen_half(a) + widen_half(b));
  };
  return add(old, operand) | add(old >> 16, operand >> 16) << 16;
}

template <class Word>
u64 exchange(Update update, std::byte* data, u64 operand, u64 second) {
  const std::atomic_ref word(*reinterpret_cast<Word*>(data));
  Word old = word.load();
  while (!word.compare_exchange_weak(old, update(old, operand, second))) {
  }
  return old;
}

}  // namespace

std::optional<Shape> read_shape(StringRef words) {
  Shape shape;
  for (const StringRef word : llvm::split(words, '_')) {
    if (word == "d16" || word == "hi") {
      shape.half = word == "hi" ? Operand::Half::high : Operand::Half::low;
      continue;
    }
    // clang-format off
    shape.bytes = llvm::StringSwitch<unsigned>(word)
        .Cases({"ubyte", "sbyte", "byte", "u8", "i8", "b8"}, 1)
        .Cases({"ushort", "sshort", "short", "u16", "i16", "b16"}, 2)
        .Cases({"dword", "b32"}, 4).Cases({"dwordx2", "b64"}, 8).Cases({"dwordx3", "b96"}, 12)
        .Cases({"dwordx4", "b128"}, 16).Cases({"dwordx8", "b256"}, 32).Cases({"dwordx16", "b512"}, 64)
        .Default(0);
    // clang-format on
    if (shape.bytes == 0) return std::nullopt;
    shape.is_signed = is_among(word, "sbyte sshort i8 i16");
  }
  return shape.bytes != 0 ? std::optional(shape) : std::nullopt;
}

std::optional<Atomic> find_atomic(StringRef name) {
  if (name == "pk_add_f16") return Atomic{add_pairs<false>};
  if (name == "pk_add_bf16") return Atomic{add_pairs<true>};
  bool is_wide = name.consume_back("_x2");
  char type = 'u';
  if (const auto [operation, suffix] = name.rsplit('_');
      suffix.size() == 3 && (suffix.ends_with("32") || suffix.ends_with("64"))) {
    name = operation;
    type = suffix.front();
    is_wide = suffix.ends_with("64");
  } else if (is_among(name, "smin smax umin umax")) {
    type = name.front() == 's' ? 'i' : 'u';
    name = name.drop_front();
  }
  Atomic atomic{.bytes = is_wide ? 8U : 4U,
                .takes_two = name.starts_with("cmp") || name == "mskor",
                .spared = type != 'f' ? spared_by(name) : nullptr};
  if (type == 'f')
    atomic.update = (is_wide ? float_update<double> : float_update<float>)(name);
  else
    atomic.update = (type != 'i' ? integer_update<u64>
                     : is_wide   ? integer_update<i64>
                                 : integer_update<i32>)(name);
  return atomic.update != nullptr ? std::optional(atomic) : std::nullopt;
}

u64 apply(const Atomic& atomic, std::byte* data, u64 operand, u64 second) {
  return (atomic.bytes == 8 ? exchange<u64> : exchange<u32>)(atomic.update, data, operand, second);
}

void Traffic::issue(Wave& wave) const {
  if (is_flat) wave.waits.issue(Counter::lds);
  wave.has_loaded |= reads_global;
  if (!counter) return;
  wave.waits.issue(*counter);
  if (!wave.checks_waits || result.first == result.end) return;
  const u64 lanes = result.is_scalar() ? ~u64{0} : wave.exec();
  if (wave.waits.find(result, lanes, counter) != nullptr)
    wave.fail(FindingKind::missing_wait, "this load writes a register that an earlier load may "
                                         "write later, since nothing waited for it");
  wave.waits.mark(result, lanes, *counter, wave.place);
}

Traffic loading(const Binding& binding, Counter counter, Operand destination, Operand::Half half) {
  auto& registers = binding.instruction.registers;
  if (destination.is_register()) registers.erase(registers.begin());
  destination.half = half;
  return {.counter = counter, .result = Span(destination), .reads_global = counter != Counter::lds};
}

}  // namespace wavejit::emulator::isa
