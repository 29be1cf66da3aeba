// Loads through the scalar cache.
#include "emulator/isa/buffer_resource.h"
#include "emulator/isa/transfers.h"

namespace wavejit::emulator::isa {

Action bind_scalar_load(const Binding& binding) {
  Statement& statement = binding.statement;
  StringRef name = statement.mnemonic;
  const bool is_buffer = name.consume_front("s_buffer_load_");
  if (!is_buffer && !name.consume_front("s_load_")) return {};
  const std::optional<Shape> shape = read_shape(name);
  if (!shape) return {};
  for (const StringRef policy : {"glc", "dlc", "th", "scope", "nv"}) statement.take(policy);
  const Operand to = statement.operand(0);
  return [=, traffic = loading(binding, Counter::scalar, to), base = statement.operand(1),
          offset = statement.operand(2), more = statement.take_number("offset"),
          generation = binding.gpu.generation](Wave& wave) {
    traffic.issue(wave);
    const u64 alignment = std::min(shape->bytes, 4U);
    const u64 distance = wave.read(offset) + more;
    const Reach reach =
        is_buffer
            ? BufferResource(wave, base, generation)
                  .locate_constant(wave, distance & -alignment, shape->bytes)
            : wave.memory->constant(wave, (wave.read(base) + distance) & -alignment, shape->bytes);
    std::array<u32, 16> words{};
    copy_whole(reinterpret_cast<std::byte*>(words.data()), reach.data, reach.size);
    if (shape->is_signed) words[0] = llvm::SignExtend32(words[0], shape->bytes * 8);
    std::copy_n(words.begin(), to.count, wave.scalars.begin() + to.first);
  };
}

}  // namespace wavejit::emulator::isa
