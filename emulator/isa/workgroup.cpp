#include "emulator/isa/workgroup.h"

#include "emulator/run/kernel_inputs.h"
#include "support/text.h"

#include <algorithm>
#include <cstring>

namespace wavejit::emulator::isa {
namespace {

constexpr u64 branches_in_a_turn = 256;
/// A poll that finds what the last one found weighs more than one that finds something new.
constexpr u64 idle_poll = 256;
constexpr u64 polls_in_a_stall = 64 * idle_poll;
constexpr std::size_t most_unflushed_bytes = 1 << 20;

// The parts of the arena. Each wave's registers and scratch memory follow the inputs.
constexpr std::size_t lds_room = 256 << 10;
constexpr std::size_t inputs_at = lds_room + Printer::hostcall_bytes + Printer::buffer_bytes;
/// With rows to spare for an operand that is wider than its registers.
constexpr std::size_t register_bytes = (vector_registers + 32) * row * sizeof(u32);

// The parts of the inputs.
constexpr std::size_t queue_at = 64;
constexpr std::size_t arguments_at = 512;

std::size_t hidden_offset(const KernelInfo& info) {
  std::size_t end = 0;
  for (const ArgumentInfo& argument : info.arguments)
    end = std::max<std::size_t>(end, argument.offset + argument.size);
  return llvm::alignTo(end, 8);
}

u32 scratch_for(const Launch& launch, const Descriptor& descriptor) {
  const KernelInfo& info = launch.kernel.info;
  constexpr u32 most = 1 << 20;
  const u64 size =
      u64{descriptor.private_segment_fixed_size} +
      (info.dynamic_stack ? launch.dispatch.stack_bytes.value_or(backend::default_stack_bytes) : 0);
  if (size > most)
    throw LaunchError(formatted("kernel {} needs {} bytes of scratch per lane, which no GPU has",
                                in_quotes(info.name), size),
                      info.name);
  return llvm::alignTo(size, 16);
}

std::size_t lds_for(const Launch& launch) {
  const u64 size = u64{launch.kernel.static_lds_bytes} + launch.dispatch.shared_bytes;
  if (size > lds_room)
    throw LaunchError("the launch asks for more LDS than any GPU has", launch.kernel.info.name);
  // A GPU hands out LDS in pieces, and an overrun within the last one goes unpunished.
  return launch.host.bounds ? size : llvm::alignTo(size, 512);
}

std::span<std::byte> fill_inputs(std::span<std::byte> inputs, const Launch& launch,
                                 const Printer& printer) {
  std::ranges::fill(inputs, std::byte{0});
  const std::span arguments = inputs.subspan(arguments_at);
  fill_dispatch_packet(inputs.first<64>(), launch, arguments.data());
  const std::size_t hidden = hidden_offset(launch.kernel.info);
  std::ranges::copy(
      launch.dispatch.arguments.first(std::min(hidden, launch.dispatch.arguments.size())),
      arguments.begin());
  fill_hidden_arguments(arguments.subspan(hidden).first<hidden_argument_bytes>(), launch, printer);
  return inputs;
}

std::string name_of(const Span& span) {
  const unsigned number = span.first / 2;
  if (span.is_scalar()) return formatted("s{}", number - vector_registers);
  return number >= first_agpr ? formatted("a{}", number - first_agpr) : formatted("v{}", number);
}

}  // namespace

Workgroup::Workgroup(Launch& launch, const Executable& kernel, WrittenWords* written,
                     Profiler* profiler)
    : launch_(launch), kernel_(kernel),
      waves_(llvm::divideCeil(launch.dispatch.block[0] * launch.dispatch.block[1] *
                                  launch.dispatch.block[2],
                              kernel.code.gpu().wave_size)),
      progress_(waves_.size()), scratch_bytes_(scratch_for(launch, kernel.descriptor)),
      argument_bytes_(llvm::alignTo(hidden_offset(kernel.info) + hidden_argument_bytes, 256)),
      arena_(inputs_at + arguments_at + argument_bytes_ +
             waves_.size() * (register_bytes + std::size_t{scratch_bytes_} * row)),
      lds_(arena_.data(), lds_for(launch)),
      printer_(kernel.printf_formats, arena_.data() + lds_room, launch.dispatch.quiet),
      inputs_(fill_inputs({arena_.data() + inputs_at, arguments_at + argument_bytes_}, launch,
                          printer_)),
      start_(kernel.descriptor, kernel.code.gpu(),
             {inputs_.data(), inputs_.data() + queue_at, inputs_.subspan(arguments_at), launch.id,
              launch.dispatch.block, scratch_bytes_}),
      bounds_(launch.host.bounds ? std::make_unique<Bounds>(checked_memory()) : nullptr),
      checker_(launch.host.check
                   ? std::make_unique<Checker>(checked_memory(), kernel.code.gpu().wave_size,
                                               kernel.places, launch.shadow.get())
                   : nullptr),
      profiler_(profiler), memory_(lds_, {bounds_.get(), checker_.get(), written,
                                          profiler != nullptr ? &profiler->observed() : nullptr}) {
  std::ranges::fill(lds_, std::byte{0xcd});
  std::byte* next = inputs_.data() + inputs_.size();
  for (unsigned index = 0; Wave& wave : waves_) {
    wave.index = index++;
    wave.lanes = kernel.code.gpu().wave_size;
    wave.vectors = reinterpret_cast<u32*>(std::exchange(next, next + register_bytes));
    wave.scratch = std::exchange(next, next + std::size_t{scratch_bytes_} * row);
    wave.scratch_bytes = scratch_bytes_;
    wave.has_dynamic_stack = kernel.info.dynamic_stack;
    wave.rough = launch.host.rough;
    wave.checks_waits = launch.host.bounds;
    wave.checks_hazards = launch.host.check;
    wave.memory = &memory_;
    for (unsigned lane = 0; lane < wave.lanes; ++lane)
      std::memset(wave.scratch + std::size_t{lane} * scratch_bytes_, 0xcd,
                  kernel.descriptor.private_segment_fixed_size);
  }
}

CheckedMemory Workgroup::checked_memory() const {
  return {.lds = lds_,
          .lds_parts = {region_of(lds_.data(), lds_.size(), "LDS")},
          .buffers = launch_.dispatch.buffers,
          .own = {region_of(inputs_.data(), inputs_.size(), "the kernel's arguments", false),
                  region_of(printer_.hostcall_buffer(),
                            Printer::hostcall_bytes + Printer::buffer_bytes, "the printf buffer")},
          .shared = launch_.shared_memory(),
          .allocations = launch_.host.allocations};
}

void Workgroup::run(u64 first, u64 end) {
  for (index_ = first; index_ < end && !stopped_ && !launch_.must_stop(index_); ++index_) {
    std::optional<Finding> finding;
    try {
      stopped_ = !run_workgroup();
    } catch (Finding& found) {
      stopped_ = true;
      finding = std::move(found);
    }
    printer_.drain_buffer();
    printer_.forget_last_message();
    printer_.flush(launch_.host);
    if (!finding) continue;
    // A wild address or a trap may well come of what an earlier read found.
    if (checker_ && finding->kind != FindingKind::lds_race)
      finding = checker_->unwritten_read().value_or(*finding);
    if (const auto at = kernel_.code.from(finding->place);
        !at.empty() && finding->kind != FindingKind::trap)
      finding->text += formatted(" (in {})", in_quotes(at.front().text));
    launch_.fail(index_, *finding);
  }
}

bool Workgroup::run_workgroup() {
  const std::array<u32, 3> id = launch_.workgroup_id(index_);
  if (checker_) checker_->start_workgroup(id);
  barriers_.start(waves_.size(), checker_ ? &checker_->shadow() : nullptr);
  polls_ = 0;
  for (Wave& wave : waves_) start_.start(wave, id);
  std::ranges::fill(progress_, Progress{kernel_.entry});
  for (bool has_run = true; std::exchange(has_run, false);) {
    for (Wave& wave : waves_) {
      if (progress_[wave.index].next == nullptr || barriers_.blocks(wave.index)) continue;
      barriers_.resume(wave.index);
      take_turn(wave, progress_[wave.index]);
      if (stopped_) return false;
      has_run = true;
    }
  }
  for (const Wave& wave : waves_)
    if (progress_[wave.index].next != nullptr) wave.fail(FindingKind::deadlock, barrier_deadlock);
  return true;
}

void Workgroup::take_turn(Wave& wave, Progress& progress) {
  while (true) {
    const Instruction& at = *progress.next;
    // A GPU's waves start together, and kernels get away with every wave loading what one then
    // stores.
    if (at.writes_global && std::exchange(wave.has_loaded, false)) return;
    wave.place = at.place;
    check_registers(wave, at);
    at.run(wave);
    if (profiler_ != nullptr) profiler_->count(wave, at);
    ++progress.next;
    if (wave.request != Request::none && !serve(wave, progress, at)) return;
  }
}

void Workgroup::check_registers(const Wave& wave, const Instruction& at) const {
  if (at.vgprs > start_.vgprs || at.agprs > start_.agprs)
    wave.fail(FindingKind::out_of_bounds,
              formatted("the kernel's descriptor asks for only {} VGPRs and {} AGPRs", start_.vgprs,
                        start_.agprs));
  if (!wave.waits.any_pending()) return;
  for (const Span& span : at.registers) {
    const Waits::Pending* load = wave.waits.find(span, span.is_scalar() ? ~u64{0} : wave.exec());
    if (load == nullptr) continue;
    const std::string source = kernel_.places(load->place);
    wave.fail(FindingKind::missing_wait,
              formatted("use of {} before the wait for its load, {}{}", name_of(span),
                        in_quotes(kernel_.code.from(load->place).front().text),
                        source.empty() ? "" : " at " + source));
  }
}

bool Workgroup::serve(Wave& wave, Progress& progress, const Instruction& at) {
  const Request request = std::exchange(wave.request, Request::none);
  switch (request) {
  case Request::none: return true;
  case Request::branch: return branch(wave, progress, at.branch, at.branch_target.value_or(0));
  case Request::jump:
    return branch(wave, progress, nullptr,
                  wave.target - reinterpret_cast<std::uintptr_t>(kernel_.image.base()));
  case Request::signal_and_ask: wave.set_scc(barriers_.is_first(wave.index)); [[fallthrough]];
  case Request::signal:
  case Request::barrier:
    if (request == Request::barrier) barriers_.wait(wave.index);
    if (barriers_.signal(wave.index)) require_written_lds();
    break;
  case Request::wait_for_signals: barriers_.wait(wave.index); break;
  case Request::sleep: poll(wave, idle_poll); break;
  case Request::trap:
    printer_.drain_buffer();
    wave.fail(FindingKind::trap, printer_.describe_trap());
  case Request::end:
    progress.next = nullptr;
    wave.waits.reset();
    if (barriers_.end(wave.index)) require_written_lds();
    break;
  }
  return false;
}

bool Workgroup::branch(Wave& wave, Progress& progress, const Instruction* to, u64 offset) {
  progress.next = to != nullptr ? to : kernel_.code.from(offset).data();
  if (progress.next == nullptr)
    wave.fail(FindingKind::wild_call, "jump to an address at which no instruction starts");
  if (to != nullptr && offset > wave.place) return true;
  if (const u64 watched = std::exchange(wave.watched, 0); watched != 0) {
    poll(wave, std::exchange(progress.last_watched, watched) == watched ? idle_poll : 1);
    return false;
  }
  if (++branches_ % branches_in_a_turn != 0) return true;
  stopped_ = launch_.must_stop(index_, wave.leading_item(), wave.place);
  return false;
}

void Workgroup::poll(const Wave& wave, u64 weight) {
  if (const unsigned service = printer_.serve_hostcalls(launch_.host.allocations); service != 0)
    wave.fail(FindingKind::unsupported,
              formatted("the gcn device does not support hostcall service {}", service));
  memory_.forget_allocations();
  if (printer_.unflushed_bytes() >= most_unflushed_bytes) printer_.flush(launch_.host);
  stopped_ = launch_.must_stop(index_, wave.leading_item(), wave.place);
  polls_ += weight;
  if (polls_ < polls_in_a_stall) return;
  polls_ = 0;
  // What it waits for may never come: from a workgroup that failed, or to memory that none writes.
  stopped_ = stopped_ || launch_.failed();
  require_written_lds();
  launch_.stalled();
}

void Workgroup::require_written_lds() const {
  if (std::optional<Finding> found = checker_ ? checker_->unwritten_read() : std::nullopt)
    throw std::move(*found);
}

}  // namespace wavejit::emulator::isa
