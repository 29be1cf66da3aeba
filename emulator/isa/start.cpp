#include "emulator/isa/start.h"

#include "emulator/isa/buffer_resource.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <cstring>

namespace wavejit::emulator::isa {
namespace {

namespace hsa = llvm::amdhsa;

constexpr u32 garbage = 0xcdcdcdcd;

u32 field(u32 word, i32 mask) { return (word & mask) >> std::countr_zero(static_cast<u32>(mask)); }

u32 first_mode(u32 settings, unsigned generation) {
  u32 bits =
      settings >> hsa::COMPUTE_PGM_RSRC1_FLOAT_ROUND_MODE_32_SHIFT & 0xff;  // and the denormals
  if (generation >= 12 || field(settings, hsa::COMPUTE_PGM_RSRC1_GFX6_GFX11_ENABLE_DX10_CLAMP) != 0)
    bits |= mode::clamps_nans;
  if (generation < 12 && field(settings, hsa::COMPUTE_PGM_RSRC1_GFX6_GFX11_ENABLE_IEEE_MODE) != 0)
    bits |= mode::ieee;
  if (field(settings, hsa::COMPUTE_PGM_RSRC1_GFX9_PLUS_FP16_OVFL) != 0)
    bits |= mode::saturates_halves;
  return bits;
}

void fill_user_registers(u32* next, const Descriptor& descriptor, const WaveInputs& inputs) {
  const auto give = [&](i32 property, std::initializer_list<u64> pairs) {
    if ((descriptor.kernel_code_properties & property) == 0) return;
    for (const u64 pair : pairs) {
      *next++ = pair;
      *next++ = pair >> 32;
    }
  };
  const auto address = [](const void* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer);
  };
  give(hsa::KERNEL_CODE_PROPERTY_ENABLE_SGPR_PRIVATE_SEGMENT_BUFFER,
       {u64{scratch_resource_mark} << 32, 0});
  give(hsa::KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_PTR, {address(inputs.dispatch_packet)});
  give(hsa::KERNEL_CODE_PROPERTY_ENABLE_SGPR_QUEUE_PTR, {address(inputs.queue)});
  give(hsa::KERNEL_CODE_PROPERTY_ENABLE_SGPR_KERNARG_SEGMENT_PTR,
       {address(inputs.arguments.data())});
  give(hsa::KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_ID, {inputs.dispatch_id});
  give(hsa::KERNEL_CODE_PROPERTY_ENABLE_SGPR_FLAT_SCRATCH_INIT, {0});
  if ((descriptor.kernel_code_properties &
       hsa::KERNEL_CODE_PROPERTY_ENABLE_SGPR_PRIVATE_SEGMENT_SIZE) != 0)
    *next++ = inputs.scratch_bytes;

  constexpr u32 most_preloaded = 32;
  const std::size_t first = 4 * field(descriptor.kernarg_preload, hsa::KERNARG_PRELOAD_SPEC_OFFSET);
  const std::size_t size =
      4 *
      std::min(field(descriptor.kernarg_preload, hsa::KERNARG_PRELOAD_SPEC_LENGTH), most_preloaded);
  if (first + size <= inputs.arguments.size())
    std::memcpy(next, inputs.arguments.data() + first, size);
}

}  // namespace

unsigned WaveStart::wave_size(const Descriptor& descriptor, unsigned generation) {
  return generation >= 10 && (descriptor.kernel_code_properties &
                              hsa::KERNEL_CODE_PROPERTY_ENABLE_WAVEFRONT_SIZE32) != 0
             ? 32
             : 64;
}

i64 WaveStart::entry_offset(const Descriptor& descriptor) {
  // The first instructions of such a kernel are for firmware that cannot preload arguments.
  constexpr u64 fallback_bytes = 256;
  return static_cast<i64>(descriptor.kernel_code_entry_byte_offset +
                          (descriptor.kernarg_preload != 0 ? fallback_bytes : 0));
}

WaveStart::WaveStart(const Descriptor& descriptor, const Gpu& gpu, const WaveInputs& inputs)
    : vgprs((field(descriptor.compute_pgm_rsrc1,
                   hsa::COMPUTE_PGM_RSRC1_GRANULATED_WORKITEM_VGPR_COUNT) +
             1) *
            (gpu.generation >= 10 && gpu.wave_size == 64 ? 4 : 8)),
      block_(inputs.block), generation_(gpu.generation),
      mode_(first_mode(descriptor.compute_pgm_rsrc1, gpu.generation)) {
  if (gpu.generation < 10) {
    const unsigned first_accumulator =
        (field(descriptor.compute_pgm_rsrc3, hsa::COMPUTE_PGM_RSRC3_GFX90A_ACCUM_OFFSET) + 1) * 4;
    agprs = std::min(vgprs - std::min(vgprs, first_accumulator), first_agpr);
    vgprs = std::min(vgprs, first_accumulator);
  }
  vgprs = std::min(vgprs, first_agpr);

  scalars_.fill(garbage);
  std::fill(scalars_.begin() + scalar::exec, scalars_.end(), 0);
  scalars_[scalar::shared_base + 1] = shared_aperture;
  scalars_[scalar::private_base + 1] = private_aperture;
  fill_user_registers(scalars_.data(), descriptor, inputs);
  const u32 system = descriptor.compute_pgm_rsrc2;
  unsigned next = field(system, hsa::COMPUTE_PGM_RSRC2_GFX6_GFX120_USER_SGPR_COUNT);
  for (unsigned axis = 0; axis < 3; ++axis)
    if ((system & hsa::COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_X << axis) != 0)
      workgroup_registers_[axis] = next++;
  if ((system & hsa::COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_INFO) != 0) info_register_ = next++;
  if (gpu.processor == "gfx90a" && (system & hsa::COMPUTE_PGM_RSRC2_ENABLE_PRIVATE_SEGMENT) != 0)
    scalars_[next] = 0;  // the wave's offset into scratch

  const u32 wanted = llvm::maskTrailingOnes<u32>(
      10 * std::min(field(system, hsa::COMPUTE_PGM_RSRC2_ENABLE_VGPR_WORKITEM_ID) + 1, 3U));
  for (u32 z = 0; z < block_[2]; ++z)
    for (u32 y = 0; y < block_[1]; ++y)
      for (u32 x = 0; x < block_[0]; ++x) item_ids_.push_back((x | y << 10 | z << 20) & wanted);
}

void WaveStart::start(Wave& wave, const std::array<u32, 3>& workgroup) const {
  wave.scalars = scalars_;
  wave.mode = mode_;
  const unsigned first = wave.item(0);
  const unsigned count = std::min<unsigned>(item_ids_.size() - first, wave.lanes);
  wave.write(scalar_operand(scalar::exec, 2), llvm::maskTrailingOnes<u64>(count));
  for (unsigned axis = 0; axis < 3; ++axis)
    if (const auto place = workgroup_registers_[axis]) wave.scalars[*place] = workgroup[axis];
  if (info_register_) {
    const u32 waves = llvm::divideCeil(item_ids_.size(), wave.lanes);
    wave.scalars[*info_register_] =
        (wave.index == 0 ? 1U << 31 : 0) | (generation_ >= 10 ? wave.index << 20 : 0) | waves;
  }
  if (generation_ >= 12) {
    wave.scalars[scalar::ttmp + 7] = (workgroup[1] & 0xffff) | workgroup[2] << 16;
    wave.scalars[scalar::ttmp + 8] = wave.index << 25;
    wave.scalars[scalar::ttmp + 9] = workgroup[0];
  }
  std::fill_n(wave.vector(0), vgprs * row, garbage);
  std::fill_n(wave.vector(first_agpr), agprs * row, garbage);
  std::copy_n(item_ids_.begin() + first, count, wave.vector(0));
  wave.waits.reset();
  wave.watched = 0;
  wave.has_loaded = wave.has_acquired = false;
}

}  // namespace wavejit::emulator::isa
