#pragma once

#include "emulator/isa/code.h"
#include "emulator/isa/memory.h"
#include "emulator/isa/profiler.h"
#include "emulator/isa/start.h"
#include "emulator/run/barriers.h"
#include "emulator/run/launch.h"
#include "emulator/run/printer.h"
#include "emulator/run/threads.h"

namespace wavejit::emulator::isa {

struct Executable : KernelFacts {
  const Image& image;
  Code& code;
  Descriptor descriptor;
  const Instruction* entry;
};

/// Runs workgroups on one thread. A wave keeps the thread until it reaches a barrier, ends, waits
/// for memory to change, or has had a long turn.
class Workgroup final : public WorkgroupRunner {
public:
  /// `written` is null unless stale scalar loads are looked for, and `profiler` unless one counts.
  Workgroup(Launch& launch, const Executable& kernel, WrittenWords* written, Profiler* profiler);

  void run(u64 first, u64 end) override;

private:
  struct Progress {
    const Instruction* next = nullptr;  // null once the wave has ended
    u64 last_watched = 0;
  };

  [[nodiscard]] CheckedMemory checked_memory() const;
  bool run_workgroup();
  void take_turn(Wave& wave, Progress& progress);
  /// Returns whether the wave keeps the thread.
  bool serve(Wave& wave, Progress& progress, const Instruction& at);
  bool branch(Wave& wave, Progress& progress, const Instruction* to, u64 offset);
  void poll(const Wave& wave, u64 weight);
  void check_registers(const Wave& wave, const Instruction& at) const;
  void require_written_lds() const;

  Launch& launch_;
  const Executable& kernel_;
  std::vector<Wave> waves_;
  std::vector<Progress> progress_;
  u32 scratch_bytes_;
  std::size_t argument_bytes_;
  Arena arena_;
  std::span<std::byte> lds_;
  Printer printer_;
  std::span<std::byte> inputs_;
  WaveStart start_;
  std::unique_ptr<Bounds> bounds_;
  std::unique_ptr<Checker> checker_;
  Profiler* profiler_;
  Memory memory_;
  Barriers barriers_;
  u64 index_ = 0;
  u64 branches_ = 0;
  u64 polls_ = 0;
  bool stopped_ = false;
};

}  // namespace wavejit::emulator::isa
