// The DS instructions: accesses of LDS, and the moves between lanes that use its wiring.
#include "emulator/isa/transfers.h"
#include "emulator/ops/lane_ops.h"

namespace wavejit::emulator::isa {
namespace {

auto locator(Operand address, u32 offset) {
  return [=](Wave& wave, Access access) {
    access.address = wave.read_word(address, access.lane) + offset;
    return wave.memory->lds(wave, access);
  };
}

/// `source` gives the lane that a lane reads. An inactive one gives zero.
template <class Source>
Action gather(const Binding& binding, Operand from, Source source) {
  const Operand to = binding.statement.operand(0);
  const bool reads_inactive = binding.statement.mnemonic.contains("_fi_");
  return [=, traffic = loading(binding, Counter::lds, to)](Wave& wave) {
    traffic.issue(wave);
    std::array<u32, row> values{};
    for_each_lane(reads_inactive ? wave.all_lanes() : wave.exec(),
                  [&](unsigned lane) { values[lane] = wave.read_word(from, lane); });
    for_each_lane(wave.exec(),
                  [&](unsigned lane) { wave.vector(to.first)[lane] = values[source(wave, lane)]; });
  };
}

Action bind_permute(const Binding& binding, StringRef name) {
  Statement& statement = binding.statement;
  if (name == "swizzle_b32") {
    statement.take("offset");
    return gather(binding, statement.operand(1),
                  [pattern = binding.word & 0xffff](const Wave&, unsigned lane) {
                    return swizzle_source(pattern, lane);
                  });
  }
  if (!is_among(name, "permute_b32 bpermute_b32 bpermute_fi_b32")) return {};
  // On gfx11 each half of a wave of 64 keeps to itself.
  const unsigned width = binding.gpu.generation == 11 ? 32 : binding.gpu.wave_size;
  const auto other = [=, address = statement.operand(1),
                      offset = statement.take_number("offset")](const Wave& wave, unsigned lane) {
    return lane / width * width +
           static_cast<u32>(wave.read_word(address, lane) + offset) / 4 % width;
  };
  if (name != "permute_b32") return gather(binding, statement.operand(2), other);
  const Operand to = statement.operand(0);
  return [=, from = statement.operand(2),
          traffic = loading(binding, Counter::lds, to)](Wave& wave) {
    traffic.issue(wave);
    std::array<u32, row> values{};
    for_each_lane(wave.exec(),
                  [&](unsigned lane) { values[other(wave, lane)] = wave.read_word(from, lane); });
    for_each_lane(wave.exec(), [&](unsigned lane) { wave.vector(to.first)[lane] = values[lane]; });
  };
}

Action bind_transposed(const Binding& binding, unsigned bits) {
  Statement& statement = binding.statement;
  const Operand to = statement.operand(0);
  return
      [=, read = load(loading(binding, Counter::lds, to), to, {8}, 0,
                      locator(statement.operand(1), statement.take_number("offset")))](Wave& wave) {
        if (wave.exec() == 0) return read(wave);
        wave.require_all_lanes("transposing LDS read");
        read(wave);
        std::array<u64, row> loaded{};
        for (unsigned lane = 0; lane < wave.lanes; ++lane) loaded[lane] = wave.read_wide(to, lane);
        for (unsigned lane = 0; lane < wave.lanes; ++lane) {
          const u64 column =
              transposed_column(std::span(loaded).subspan(lane & ~15U).first<16>(), lane, bits);
          wave.vector(to.first)[lane] = column;
          wave.vector(to.first + 1)[lane] = column >> 32;
        }
      };
}

/// The forms with two addresses.
Action bind_pair(const Binding& binding, bool stores, Shape shape, unsigned stride) {
  Statement& statement = binding.statement;
  const std::array<u32, 2> offsets{
      static_cast<u32>(statement.take_number("offset0")) * shape.bytes * stride,
      static_cast<u32>(statement.take_number("offset1")) * shape.bytes * stride};
  if (stores)
    return [first = store({}, statement.operand(1), shape, 0,
                          locator(statement.operand(0), offsets[0])),
            second = store({Counter::lds}, statement.operand(2), shape, 0,
                           locator(statement.operand(0), offsets[1]))](Wave& wave) {
      first(wave);
      second(wave);
    };
  const Operand to = statement.operand(0);
  return [=, address = statement.operand(1),
          traffic = loading(binding, Counter::lds, to)](Wave& wave) {
    traffic.issue(wave);
    for_each_lane(wave.exec(), [&](unsigned lane) {
      const u32 base = wave.read_word(address, lane);
      for (unsigned part = 0; part < 2; ++part)
        write_registers(wave, to.first + part * shape.bytes / 4, shape, lane,
                        read_memory(wave.memory->lds(
                            wave, {lane, base + offsets[part], shape.bytes, access::read})));
    });
  };
}

Action bind_access(const Binding& binding, StringRef name) {
  const bool stores = name.consume_front("write") || name.consume_front("store");
  if (!stores && !name.consume_front("read") && !name.consume_front("load")) return {};
  if (unsigned bits = 0; name.consume_front("_b64_tr_b"))
    return name.getAsInteger(10, bits) ? Action() : bind_transposed(binding, bits);
  const bool is_pair = name.consume_front("2") || name.consume_front("_2addr");
  const unsigned stride = name.consume_front("st64") || name.consume_front("_stride64") ? 64 : 1;
  const std::optional<Shape> shape = name.consume_front("_") ? read_shape(name) : std::nullopt;
  if (!shape) return {};
  if (is_pair) return bind_pair(binding, stores, *shape, stride);
  Statement& statement = binding.statement;
  const auto locate = locator(statement.operand(stores ? 0 : 1), statement.take_number("offset"));
  if (stores) return store({Counter::lds}, statement.operand(1), *shape, 0, locate);
  return load(loading(binding, Counter::lds, statement.operand(0), shape->half),
              statement.operand(0), *shape, 0, locate);
}

Action bind_atomic(const Binding& binding, StringRef name) {
  const auto [before, after] = name.split("_rtn");
  const std::optional<Atomic> atomic = find_atomic((before + after).str());
  if (!atomic) return {};
  Statement& statement = binding.statement;
  const unsigned address = after.empty() ? 0 : 1;
  const Operand to = address != 0 ? statement.operand(0) : Operand();
  return update(loading(binding, Counter::lds, to), *atomic, to, statement.operand(address + 1),
                statement.operands.back(),
                locator(statement.operand(address), statement.take_number("offset")));
}

/// One update of a counter for the whole wave, by the number of its active lanes.
Action bind_counter(const Binding& binding, StringRef name) {
  if (name != "append" && name != "consume") return {};
  const Operand to = binding.statement.operand(0);
  return [=, atomic = *find_atomic(name == "append" ? "add" : "sub"),
          offset = binding.statement.take_number("offset"),
          traffic = loading(binding, Counter::lds, to)](Wave& wave) {
    traffic.issue(wave);
    if (wave.exec() == 0) return;
    const u32 address = ((wave.scalars[scalar::m0] & 0xffff) + offset) & ~3U;
    const Reach reach =
        wave.memory->lds(wave, {static_cast<unsigned>(std::countr_zero(wave.exec())), address, 4,
                                access::read | access::write | access::atomic});
    const u32 old = reach.size != 0 ? apply(atomic, reach.data, std::popcount(wave.exec()), 0) : 0;
    for_each_lane(wave.exec(), [&](unsigned lane) { wave.vector(to.first)[lane] = old; });
  };
}

}  // namespace

Action bind_lds(const Binding& binding) {
  StringRef name = binding.statement.mnemonic;
  if (!name.consume_front("ds_")) return {};
  for (const auto bind : {bind_access, bind_permute, bind_counter, bind_atomic})
    if (Action action = bind(binding, name)) return action;
  return {};
}

}  // namespace wavejit::emulator::isa
