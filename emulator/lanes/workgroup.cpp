// A workgroup's memory, its fibers, and its faults. The order in which lanes run is in waves.cpp.
#include "emulator/lanes/workgroup.h"

#include "emulator/lanes/group.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace wavejit::emulator {
namespace {

namespace context = boost::context::detail;

/// For the runtime's own functions, which run on a lane's stack.
constexpr std::uint64_t runtime_stack_bytes = 96 << 10;
/// For recursion and variable-sized arrays. A GPU gives a lane 128 or 256 KiB at most.
constexpr std::uint64_t growth_bytes = 1 << 20;
/// The host's frames are larger than a GPU's, above all with checks.
constexpr std::uint64_t host_bytes_per_gpu_byte = 32;
constexpr std::uint64_t most_stack_bytes = 1 << 30;
constexpr std::size_t most_unflushed_bytes = 1 << 20;
constexpr std::uint64_t workgroups_between_pauses = 32;

/// Not in the arena, which holds what either device last left there.
alignas(64) std::array<std::byte, spare_bytes> zeros;

// The parts of the arena, after the sink.
constexpr std::size_t lds_at = spare_bytes;
constexpr std::size_t printer_at = lds_at + lds_window_bytes;
constexpr std::size_t group_at = printer_at + Printer::hostcall_bytes + Printer::buffer_bytes;

thread_local Workgroup* running_here = nullptr;

std::uint64_t round_up(std::uint64_t value, std::uint64_t step) {
  return (value + step - 1) / step * step;
}

std::uint32_t stack_bytes_for(const Executable& kernel, std::optional<std::uint32_t> asked) {
  std::uint64_t size = kernel.frame_bytes + runtime_stack_bytes;
  if (kernel.plan.unbounded_stack)
    size += kernel.frame_bytes + (asked ? *asked * host_bytes_per_gpu_byte : growth_bytes);
  if (size > most_stack_bytes)
    throw LaunchError(formatted("kernel {} needs {} bytes of stack per lane, which is too much for "
                                "the CPU device",
                                in_quotes(kernel.info.name), size),
                      kernel.info.name);
  // Stacks a whole number of pages apart would all fight for the same few cache sets.
  return round_up(size, 4096) + 17 * 64;
}

std::pair<FindingKind, const char*> explain(Fault fault) {
  using Kind = FindingKind;
  switch (fault) {
  case Fault::trap: break;
  case Fault::unreachable:
    return {Kind::unreachable, "the kernel reached code that its IR says is unreachable"};
  case Fault::stack_overflow:
    return {Kind::stack_overflow, "stack overflow: recursion or a private array is too large"};
  case Fault::grid_barrier:
    return {Kind::deadlock, "a barrier over the whole grid needs a cooperative launch"};
  case Fault::wild_call:
    return {Kind::wild_call, "call through a pointer that is not to a function"};
  case Fault::swizzled_buffer:
    return {Kind::unsupported,
            "the CPU device does not support buffer resources that swizzle or add the lane id"};
  }
  return {Kind::trap, ""};
}

void save(Transfer from) { *static_cast<context::fcontext_t*>(from.data) = from.fctx; }

}  // namespace

Workgroup::Workgroup(Launch& launch, const Executable& kernel)
    : launch_(launch), kernel_(kernel), sites_(kernel_.module.sites.data()),
      wave_size_(kernel_.info.wave_size),
      items_(launch.dispatch.block[0] * launch.dispatch.block[1] * launch.dispatch.block[2]),
      stack_bytes_(stack_bytes_for(kernel_, launch.dispatch.stack_bytes)),
      arena_(group_at + round_up(kernel.plan.group_bytes(), 4096) +
             std::size_t{stack_bytes_} * (kernel_.plan.fibers ? items_ : 1) + spare_bytes),
      printer_(kernel_.printf_formats, arena_.data() + printer_at, launch.dispatch.quiet),
      group_(make_group(arena_.data() + group_at, launch, kernel.plan, printer_)),
      lanes_(kernel_.plan.fibers ? items_ : 1) {
  if (group_.lds_bytes > lds_window_bytes)
    throw LaunchError("the launch asks for more LDS than the CPU device has", kernel_.info.name);
  group_.workgroup = this;
  group_.zeros = zeros.data();
  group_.sink = arena_.data();
  group_.lds = arena_.data() + lds_at;
  group_.stack_bytes = stack_bytes_;
  group_.stack_reserve = kernel_.frame_bytes + runtime_stack_bytes;
  // Zeros would hide a missing write, which on a GPU finds what the last kernel left.
  std::memset(group_.lds, 0xcd, group_.lds_bytes);

  std::byte* stack = arena_.data() + group_at + round_up(kernel.plan.group_bytes(), 4096);
  for (Lane& lane : lanes_) lane.stack = std::exchange(stack, stack + stack_bytes_);
  if (kernel_.plan.fibers) {
    values_.resize(round_up(items_, wave_size_));
    waiting_at_.resize(values_.size());
    waves_.resize(values_.size() / wave_size_);
    kept_.resize(values_.size() * kernel_.module.kept_words);
    for (std::size_t item = 0; item < values_.size(); ++item)
      values_[item].kept = kept_.data() + item * kernel_.module.kept_words;
  }
  if (launch.host.check)
    checker_ = std::make_unique<Checker>(checked_memory(), wave_size_, kernel_.places,
                                         launch.shadow.get());
}

CheckedMemory Workgroup::checked_memory() const {
  CheckedMemory memory{
      .lds = {group_.lds, group_.lds_bytes},
      .buffers = launch_.dispatch.buffers,
      .own = {region_of(&group_, kernel_.plan.extents_offset(), "the kernel's arguments", false),
              region_of(printer_.hostcall_buffer(), Printer::hostcall_bytes + Printer::buffer_bytes,
                        "the printf buffer")},
      .shared = launch_.shared_memory(),
      .allocations = launch_.host.allocations};
  for (const LdsVariable& variable : kernel_.plan.lds)
    memory.lds_parts.push_back(region_of(group_.lds + variable.offset, variable.size,
                                         "the LDS variable " + in_quotes(variable.name)));
  memory.lds_parts.push_back(region_of(group_.lds + group_.static_lds_bytes,
                                       group_.lds_bytes - group_.static_lds_bytes, "dynamic LDS"));
  return memory;
}

Workgroup& Workgroup::current() { return *running_here; }

void Workgroup::run(std::uint64_t first, std::uint64_t end) {
  end_ = end;
  for (index_ = first; index_ < end && !abandoned_ && !launch_.must_stop(index_);) {
    select(index_);
    for (Lane& lane : lanes_) {
      lane.context = context::make_fcontext(lane.stack + stack_bytes_, stack_bytes_, start_fiber);
      lane.variables.clear();
    }
    running_here = this;
    if (kernel_.plan.fibers) {
      start_lanes();
    } else {
      group_.stack = lanes_.front().stack;
      switch_to(lanes_.front());
    }
    // The caller's functions run here, on a real stack, and may throw or launch a kernel.
    while (paused_ && !abandoned_) {
      if (printer_.unflushed_bytes() >= most_unflushed_bytes) printer_.flush(launch_.host);
      abandoned_ = launch_.must_stop(index_, paused_item_, paused_place_);
      running_here = this;
      if (!abandoned_) switch_to(*std::exchange(paused_, nullptr));
    }
    if (abandoned_) printer_.drain_buffer();
    printer_.flush(launch_.host);
  }
  if (error_) std::rethrow_exception(error_);
  if (finding_) launch_.fail(index_, *finding_);
}

void Workgroup::select(std::uint64_t index) {
  group_.id = launch_.workgroup_id(index);
  if (checker_) checker_->start_workgroup(group_.id);
}

void Workgroup::switch_to(Fiber& next) { save(jump_to(next)); }

void Workgroup::start_fiber(Transfer from) {
  save(from);
  Workgroup& self = current();
  if (self.kernel_.plan.fibers) {
    const auto [width, height, depth] = self.group_.block;
    const unsigned item = self.item_;
    if (height == 1 && depth == 1)
      self.kernel_.entry(&self.group_, item, 0, 0);
    else
      self.kernel_.entry(&self.group_, item % width, item / width % height, item / width / height);
    self.end_lanes(self.waves_[self.wave_], std::uint64_t{1} << (item & (self.wave_size_ - 1)));
    self.switch_to(self.next_fiber());
  } else {
    self.run_loops();
    self.switch_to(self.host_);
  }
}

void Workgroup::run_loops() {
  const std::uint32_t columns = launch_.dispatch.grid[0];
  while (true) {
    kernel_.entry(&group_, 0, 0, 0);
    finish_workgroup();
    if (index_ == end_ || launch_.failed_before(index_)) return;
    if (++group_.id[0] == columns || checker_) guarded([&] { select(index_); });
    if (index_ % workgroups_between_pauses == 0) pause(Finding::no_item, 0);
  }
}

void Workgroup::finish_workgroup() {
  require_written_lds();
  if (!kernel_.module.printf_formats.empty()) guarded([&] { printer_.drain_buffer(); });
  pause_to_print();
  printer_.forget_last_message();
  ++index_;
}

void Workgroup::pause_to_print() {
  if (printer_.unflushed_bytes() >= most_unflushed_bytes) pause(Finding::no_item, 0);
}

void Workgroup::pause(std::uint32_t item, std::uint32_t place) {
  paused_item_ = item;
  paused_place_ = place;
  paused_ = running_;
  switch_to(host_);
}

void Workgroup::require_written_lds() {
  if (!checker_ || !checker_->shadow().unwritten_read()) return;
  guarded([&] { report(*checker_->unwritten_read()); });
  abandon();
}

void Workgroup::report(Finding&& finding) { finding_ = std::move(finding); }

void Workgroup::abandon() {
  abandoned_ = true;
  switch_to(host_);
  __builtin_unreachable();  // nothing switches back
}

void Workgroup::fault(std::optional<std::uint32_t> item, Fault kind, std::uint32_t place) {
  require_written_lds();  // which may well be the cause
  guarded([&] {
    printer_.drain_buffer();
    report({explain(kind).first, item.value_or(kernel_.plan.fibers ? item_ : Finding::no_item),
            place, kind == Fault::trap ? printer_.describe_trap() : explain(kind).second});
  });
  abandon();
}

std::optional<Finding> Workgroup::judge(const CheckedAccess& access) {
  const auto lies_in = [&](const std::byte* start, std::uint64_t size) {
    return (access.kind & access::flat) != 0 && access.origin == 0 &&
           access.address - reinterpret_cast<std::uintptr_t>(start) < size;
  };
  if ((access.kind & access::stack) != 0 || lies_in(group_.stack, group_.stack_bytes))
    return judge_private(access);
  const bool in_lds = (access.kind & access::lds) != 0 || lies_in(group_.lds, lds_window_bytes);
  if (checker_) return in_lds ? checker_->check_lds(access) : checker_->check_global(access);
  if (!bounds_) bounds_ = std::make_unique<Bounds>(checked_memory());
  return in_lds ? bounds_->check_lds(access) : bounds_->check_global(access);
}

/// Return addresses lie between a lane's variables, so it is not enough to stay within its stack.
std::optional<Finding> Workgroup::judge_private(const CheckedAccess& access) {
  Region variable{access.origin, access.origin == 0 ? 0 : access.origin_size};
  if (access.origin == 0) {
    for (const Region& other : running_lane().variables) {
      if (other.holds(access.address, access.size)) return {};
      if (other.start <= access.address && other.start > variable.start) variable = other;
    }
  }
  if (variable.holds(access.address, access.size)) return {};
  if (variable.start == 0) variable.start = reinterpret_cast<std::uintptr_t>(group_.stack);
  variable.name =
      variable.size != 0 ? "a private variable" : "private memory outside all variables";
  return out_of_bounds(access, variable);
}

std::uint64_t Workgroup::declare_private(std::uintptr_t start, std::uint64_t size) {
  std::vector<Region>& variables = running_lane().variables;
  if (size == 0) return variables.size();
  // A variable-sized array in a loop takes the place of its former self.
  std::erase_if(variables, [&](const Region& old) {
    return old.start < start + size && start < old.start + old.size;
  });
  guarded([&] { variables.push_back({start, size}); });
  return variables.size() - 1;
}

void Workgroup::forget_private(std::uint64_t kept) {
  std::vector<Region>& variables = running_lane().variables;
  if (kept < variables.size()) variables.resize(kept);
}

void Workgroup::check(const CheckedAccess& access) {
  if (access.size == 0) return;
  guarded([&] { finding_ = judge(access); });
  if (!finding_) return;
  // A wild address may have been worked out from what an earlier read found.
  if (finding_->kind != FindingKind::lds_race) require_written_lds();
  abandon();
}

void Workgroup::release_fence(std::uint32_t item) {
  guarded([&] { checker_->shadow().release_fence(item / wave_size_); });
}

void* Workgroup::allocate(std::uint64_t size) {
  return size == 0 ? nullptr : launch_.host.allocations.allocate(size);
}

void Workgroup::release(std::uint32_t item, void* data) {
  if (checker_) checker_->forget_allocations();
  if (bounds_) bounds_->forget_allocations();
  if (!data || launch_.host.allocations.release(data)) return;
  report({FindingKind::bad_free, item, 0, formatted("free of {}, which is not allocated", data)});
  abandon();
}

}  // namespace wavejit::emulator
