#include "emulator/isa/module.h"

#include "code_object/source_lines.h"
#include "emulator/isa/workgroup.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <cstring>
#include <list>

namespace wavejit::emulator::isa {
namespace {

Gpu gpu_of(const CodeObject& code, unsigned wave_size) {
  const StringRef processor = StringRef(code.arch()).split(':').first;
  if (is_among(processor, "gfx90a gfx942 gfx950 gfx9-4-generic"))
    return {processor.str(), 9, wave_size};
  if (processor.starts_with("gfx11")) return {processor.str(), 11, wave_size};
  if (processor.starts_with("gfx120") || processor == "gfx12-generic")
    return {processor.str(), 12, wave_size};
  throw DeviceError(formatted("machine code for {} cannot run on the host: the gcn device knows "
                              "gfx90a, gfx942, gfx950, gfx11 and gfx120x",
                              processor.str()));
}

class Kernel final : public backend::Kernel {
public:
  Kernel(Host& host, Executable executable, bool acquires)
      : host_(host), executable_(std::move(executable)), acquires_(acquires) {}

  void launch(const backend::Dispatch& dispatch, backend::Stream& /*stream*/) override {
    Launch launch(host_, executable_, dispatch);
    WrittenWords written;
    std::mutex mutex;
    std::list<Profiler> profilers;
    launch.run([&] {
      std::unique_lock lock(mutex);
      Profiler* profiler =
          host_.profile ? &profilers.emplace_back(executable_.code.gpu()) : nullptr;
      lock.unlock();
      return std::make_unique<Workgroup>(launch, executable_,
                                         host_.check && acquires_ ? &written : nullptr, profiler);
    });
    if (host_.profile) record(profilers);
  }
  [[nodiscard]] u32 dynamic_lds_start() const override { return executable_.static_lds_bytes; }
  [[nodiscard]] u64 resident_workgroups(u32 /*block_size*/, u32 /*shared_bytes*/) const override {
    return most_extra_threads;
  }

private:
  void record(const std::list<Profiler>& profilers) const {
    PlaceCounts sums;
    for (const Profiler& profiler : profilers) profiler.add_to(sums);
    const SourceLines source(executable_.image.bytes());
    for (const auto& [place, counts] : sums) {
      SourceLine where = source.at(place);
      host_.profile->add({executable_.info.name, std::move(where.path), where.line, counts});
    }
  }

  Host& host_;
  Executable executable_;
  bool acquires_;
};

class Module final : public EmulatedModule {
public:
  Module(Host& host, const CodeObject& code)
      : host_(host), code_(code), image_(code), narrow_(image_, gpu_of(code, 32)),
        wide_(image_, gpu_of(code, 64)) {}

  std::unique_ptr<backend::Kernel> kernel(const KernelInfo& info) override {
    Descriptor descriptor{};
    const std::span<std::byte> stored = image_.symbol(info.name + ".kd", sizeof descriptor);
    std::memcpy(&descriptor, stored.data(), stored.size());
    Code& code = WaveStart::wave_size(descriptor, wide_.gpu().generation) == 32 ? narrow_ : wide_;
    const auto entry = code.from(static_cast<u64>(stored.data() - image_.base()) +
                                 WaveStart::entry_offset(descriptor));
    if (entry.empty() || code.gpu().wave_size != info.wave_size)
      throw DeviceError(
          formatted("the descriptor of kernel {} does not fit its code or its metadata",
                    in_quotes(info.name)),
          info.name);
    const auto may = [&](bool Instruction::* property) {
      return llvm::any_of(entry, [&](const Instruction& it) { return it.*property || it.calls; });
    };
    const KernelFacts facts{info,
                            image_.regions(),
                            image_.printf_formats(),
                            [this](u32 place) { return image_.source_position(place); },
                            code_.code_object_version(),
                            descriptor.group_segment_fixed_size,
                            may(&Instruction::watches)};
    return std::make_unique<Kernel>(host_,
                                    Executable{facts, image_, code, descriptor, entry.data()},
                                    may(&Instruction::acquires));
  }

  void* global(const GlobalInfo& info) override {
    return image_.symbol(info.name, info.size).data();
  }

  void run_lifetime_kernel(std::string_view name, backend::Stream& stream, bool quiet) override {
    const auto found = std::ranges::find(code_.kernels(), name, &KernelInfo::name);
    if (found != code_.kernels().end()) launch_alone(*kernel(*found), stream, quiet);
  }

private:
  Host& host_;
  CodeObject code_;
  Image image_;
  Code narrow_;
  Code wide_;
};

}  // namespace

std::unique_ptr<EmulatedModule> load_machine_code(Host& host, const CodeObject& code) {
  return std::make_unique<Module>(host, code);
}

}  // namespace wavejit::emulator::isa
