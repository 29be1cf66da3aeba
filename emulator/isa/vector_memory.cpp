// Global, flat, scratch and buffer instructions.
#include "emulator/isa/buffer_resource.h"
#include "emulator/isa/transfers.h"

#include <cmath>

namespace wavejit::emulator::isa {
namespace {

enum class Space : std::uint8_t { global, flat, scratch, buffer };

/// gfx90a's memory flushes the denormals of this one.
u64 add_flushing(u64 old, u64 operand, u64 /*second*/) {
  const auto flushed = [](u32 bits) { return (bits & 0x7f800000) != 0 ? bits : bits & 0x80000000; };
  return flushed(std::bit_cast<u32>(std::bit_cast<float>(flushed(old)) +
                                    std::bit_cast<float>(flushed(operand))));
}

/// Lanes write side by side from the address in M0: a word each at least, and four for three.
template <class Locate>
Action load_to_lds(Shape shape, u32 offset, Locate locate) {
  return [=, size = std::max(shape.bytes, 4U)](Wave& wave) {
    const u64 number = wave.waits.issue(Counter::memory);
    wave.has_loaded = true;
    for_each_lane(wave.exec(), [&](unsigned lane) {
      Words value = read_memory(locate(wave, Access{lane, 0, shape.bytes, access::read}));
      if (shape.is_signed) value.words[0] = llvm::SignExtend32(value.words[0], shape.bytes * 8);
      const u32 address = wave.scalars[scalar::m0] + offset + lane * std::bit_ceil(size);
      const Reach reach =
          wave.memory->lds(wave, {lane, address, size, access::write, value.bytes()});
      copy_whole(reach.data, value.bytes(), reach.size);
      if (reach.size != 0) wave.memory->expect_in_lds(wave, address, reach.size, number);
    });
  };
}

class Binder {
public:
  Binder(const Binding& binding, Space space, StringRef name)
      : binding_(binding), statement_(binding.statement), space_(space), name_(name),
        offset_(statement_.take_number("offset")) {
    const bool sets_first = take_any({"glc", "sc0"});
    const bool is_streamed = take_any({"slc", "nt"});
    returns_ = sets_first || statement_.take("th").value_or("").contains("RETURN");
    is_coherent_ = take_any({"sc1", "scope"}) || (sets_first && !is_streamed);
    take_any({"dlc", "scc", "nv"});
  }

  Action bind() {
    if (name_.consume_front("atomic_")) return bind_atomic();
    const bool stores = name_.consume_front("store_");
    if (!stores && !name_.consume_front("load_")) return {};
    const bool to_lds = !stores && (name_.consume_front("lds_") || statement_.take("lds"));
    const std::optional<Shape> shape = read_shape(name_);
    if (!shape) return {};
    if (to_lds)
      return with_locator(0, 0, [&](auto locate) { return load_to_lds(*shape, offset_, locate); });

    // A load or a store that goes past the caches is how machine code spells an atomic one.
    const u32 kind = is_coherent_ ? access::atomic | (stores ? access::release : 0) : 0;
    if (stores) {
      const Operand from = statement_.operand(space_ == Space::buffer ? 0 : 1);
      return with_locator(
          space_ == Space::buffer ? 1 : 0, space_ == Space::buffer ? 0 : 1,
          [&](auto locate) { return store(storing(), from, *shape, kind, locate); });
    }
    const Operand to = statement_.operand(0);
    binding_.instruction.watches = is_coherent_;
    Traffic traffic = loading(binding_, Counter::memory, to, shape->half);
    traffic.is_flat = space_ == Space::flat;
    traffic.reads_global = space_ != Space::scratch;
    return with_locator(1, 0, [&](auto locate) { return load(traffic, to, *shape, kind, locate); });
  }

private:
  bool take_any(std::initializer_list<StringRef> names) {
    return llvm::count_if(names,
                          [&](StringRef name) { return statement_.take(name).has_value(); }) != 0;
  }

  Traffic storing() {
    binding_.instruction.writes_global = space_ != Space::scratch;
    return {.counter = binding_.gpu.generation < 10 ? std::optional(Counter::memory) : std::nullopt,
            .is_flat = space_ == Space::flat};
  }

  Action bind_atomic() {
    std::optional<Atomic> atomic = find_atomic(name_);
    if (!atomic) return {};
    if (name_ == "add_f32" && binding_.gpu.processor == "gfx90a") atomic->update = add_flushing;
    const bool is_buffer = space_ == Space::buffer;
    const unsigned address = is_buffer || returns_ ? 1 : 0;
    const Operand operand = statement_.operand(is_buffer ? 0 : address + 1);
    Operand second = operand;
    if (atomic->takes_two) second.first += atomic->bytes / 4;
    Operand to = returns_ ? statement_.operand(0) : Operand();
    to.count = atomic->bytes / 4;
    Traffic traffic = storing();
    if (returns_) {
      binding_.instruction.watches = true;
      traffic.counter = Counter::memory;
      traffic.result = Span(to);
      if (!is_buffer) loading(binding_, Counter::memory, to);
    }
    return with_locator(address, is_buffer ? 0 : 1, [&](auto locate) {
      return update(traffic, *atomic, to, operand, second, locate);
    });
  }

  /// The vector address is operand `first`, and `skipped` others lie before the scalar one.
  template <class Make>
  Action with_locator(unsigned first, unsigned skipped, const Make& make) {
    const Operand vector = statement_.operand(first);
    const i64 offset = offset_;
    if (space_ == Space::flat)
      return make([=](Wave& wave, Access access) {
        access.address = wave.read_wide(vector, access.lane) + offset;
        return wave.memory->flat(wave, access);
      });
    const Operand scalar = statement_.operand(first + skipped + 1);
    if (space_ == Space::global)
      return make([=](Wave& wave, Access access) {
        access.address = wave.read(scalar) + wave.read_wide(vector, access.lane) + offset;
        return wave.memory->global(wave, access);
      });
    if (space_ == Space::scratch)
      return make([=](Wave& wave, Access access) {
        access.address =
            static_cast<u32>(wave.read(scalar) + wave.read_word(vector, access.lane) + offset);
        return wave.memory->scratch(wave, access);
      });
    const bool has_index = statement_.take("idxen").has_value();
    const bool has_offset = statement_.take("offen").has_value();
    return make([=, scalar_offset = statement_.operand(first + 2).as('u'),
                 generation = binding_.gpu.generation](Wave& wave, Access access) {
      access.address =
          (has_offset ? wave.read_word(vector, access.lane, has_index ? 1 : 0) : 0) + offset;
      const auto index =
          has_index ? std::optional(wave.read_word(vector, access.lane)) : std::nullopt;
      return BufferResource(wave, scalar, generation)
          .locate(wave, access, index, wave.read(scalar_offset));
    });
  }

  const Binding& binding_;
  Statement& statement_;
  Space space_;
  StringRef name_;
  i64 offset_;
  bool returns_;
  bool is_coherent_;
};

}  // namespace

Action bind_vector_memory(const Binding& binding) {
  const auto [prefix, name] = binding.statement.mnemonic.split('_');
  constexpr std::array<StringRef, 4> prefixes{"global", "flat", "scratch",
                                              "buffer"};  // as in `Space`
  const auto* found = llvm::find(prefixes, prefix);
  return found != prefixes.end()
             ? Binder(binding, static_cast<Space>(found - prefixes.begin()), name).bind()
             : Action();
}

}  // namespace wavejit::emulator::isa
