// Which lane runs next. The lanes of a wave run in turn, each up to its next site. When all wait,
// those at the lowest site do what it says, and run on. A wave keeps the thread until it reaches
// a barrier or an access whose order matters, polls or ends.
#include "emulator/lanes/workgroup.h"
#include "emulator/ops/matrix.h"
#include "support/text.h"

#include <algorithm>
#include <bit>
#include <compare>
#include <utility>

namespace wavejit::emulator {
namespace {

constexpr std::uint64_t polls_in_a_stall = 64;

}  // namespace

void Workgroup::start_lanes() {
  for (unsigned wave = 0; wave < waves_.size(); ++wave) {
    const std::uint64_t all =
        ~std::uint64_t{0} >> (64 - std::min(items_ - wave * wave_size_, wave_size_));
    waves_[wave] = {all, all, all};
  }
  wave_ = 0;
  barriers_.start(waves_.size(), checker_ ? &checker_->shadow() : nullptr);
  polls_ = 0;
  group_.mode = 0;
  switch_to(next_fiber());
}

Transfer Workgroup::meet(std::uint32_t site, std::uint64_t value,
                         std::array<std::uint32_t, 3> more) {
  values_[item_].value = value;
  values_[item_].more = more;
  waiting_at_[item_] = site;
  return jump_to(next_fiber());
}

Transfer Workgroup::jump_to(Fiber& next) {
  Fiber* self = std::exchange(running_, &next);
  if (self == &next) return {nullptr, &self->context};
  return boost::context::detail::jump_fcontext(next.context, &self->context);
}

void Workgroup::enter(std::uint32_t call) {
  guarded([&] { lanes_[item_].calls.push_back(call); });
  ++waves_[wave_].calls;
}

void Workgroup::leave() {
  lanes_[item_].calls.pop_back();
  --waves_[wave_].calls;
}

Workgroup::Fiber& Workgroup::next_fiber() {
  if (waves_[wave_].ready == 0 && !find_ready_wave()) {
    finish_workgroup();
    return host_;
  }
  std::uint64_t& ready = waves_[wave_].ready;
  item_ = wave_ * wave_size_ + std::countr_zero(ready);
  ready &= ready - 1;
  Lane& next = lanes_[item_];
  group_.stack = next.stack;
  group_.kept = values_[item_].kept;
  group_.result = values_[item_].result;
  return next;
}

/// False once every lane has ended.
bool Workgroup::find_ready_wave() {
  for (std::size_t idle = 0; idle < waves_.size();) {
    Wave& wave = waves_[wave_];
    if (wave.live == 0 || barriers_.blocks(wave_)) {
      ++idle;
    } else if (wave.ready != 0) {
      barriers_.resume(wave_);
      group_.mode = wave.mode;
      return true;
    } else {
      idle = 0;
      if (release_site(wave)) continue;
    }
    wave_ = wave_ + 1 == waves_.size() ? 0 : wave_ + 1;
  }
  const auto stuck = std::ranges::find_if(waves_, [](const Wave& wave) { return wave.live != 0; });
  if (stuck == waves_.end()) return false;
  wave_ = stuck - waves_.begin();
  report({FindingKind::deadlock, leading_item(), sites_[waiting_at_[leading_item()]].place,
          barrier_deadlock});
  abandon();
}

std::uint32_t Workgroup::leading_item() const {
  return wave_ * wave_size_ + std::countr_zero(waves_[wave_].ready);
}

std::uint64_t Workgroup::lowest_lanes(const Wave& wave) const {
  const std::uint32_t* const sites = &waiting_at_[wave_ * wave_size_];
  std::uint32_t differences = wave.calls;
  for (unsigned lane = 0; lane < wave_size_; ++lane) differences |= sites[lane] ^ sites[0];
  if (differences == 0) return wave.live;

  const auto compare = [&](unsigned a, unsigned b) {
    if (wave.calls == 0) return sites[a] <=> sites[b];
    const auto& a_calls = lanes_[wave_ * wave_size_ + a].calls;
    const auto& b_calls = lanes_[wave_ * wave_size_ + b].calls;
    const auto [in_a, in_b] = std::ranges::mismatch(a_calls, b_calls);
    return (in_a == a_calls.end() ? sites[a] : *in_a) <=>
           (in_b == b_calls.end() ? sites[b] : *in_b);
  };
  unsigned lowest = std::countr_zero(wave.live);
  std::uint64_t mask = 0;
  for (std::uint64_t left = wave.live; left != 0; left &= left - 1) {
    const unsigned lane = std::countr_zero(left);
    const auto order = compare(lane, lowest);
    if (std::is_lt(order)) {
      lowest = lane;
      mask = 0;
    }
    if (std::is_lteq(order)) mask |= left & -left;
  }
  return mask;
}

/// Returns whether the wave may keep the thread.
bool Workgroup::release_site(Wave& wave) {
  wave.ready = lowest_lanes(wave);
  const std::uint32_t leader = leading_item();
  const Site& site = sites_[waiting_at_[leader]];
  switch (site.op) {
  // A GPU's waves start together, and kernels get away with every wave loading what one then
  // stores.
  case WaveOp::converge: return false;
  case WaveOp::poll: poll(site); return false;
  case WaveOp::end: end_lanes(wave, std::exchange(wave.ready, 0)); break;
  case WaveOp::barrier:
  case WaveOp::barrier_signal:
  case WaveOp::barrier_wait: use_barrier(wave, site); return false;
  case WaveOp::set_mode:
    wave.mode ^= (wave.mode ^ values_[leader].value) & site.immediates[0];
    break;
  case WaveOp::matrix:
  case WaveOp::transpose:
    if (static_cast<unsigned>(std::popcount(wave.ready)) != wave_size_) {
      report({FindingKind::partial_wave, leader, site.place,
              formatted("a {} needs all {} lanes of a wave, and only {} reached it",
                        site.op == WaveOp::matrix ? "matrix instruction" : "transposing LDS read",
                        wave_size_, std::popcount(wave.ready))});
      abandon();
    }
    if (site.op == WaveOp::matrix) {
      multiply(site);
      break;
    }
    [[fallthrough]];
  default: exchange(site, wave.ready, {&values_[wave_ * wave_size_], wave_size_});
  }
  return true;
}

void Workgroup::multiply(const Site& site) {
  std::array<MatrixOperands*, 64> operands;
  for (unsigned lane = 0; lane < wave_size_; ++lane)
    operands[lane] = reinterpret_cast<MatrixOperands*>(values_[wave_ * wave_size_ + lane].value);
  multiply_matrices(std::bit_cast<MatrixSite>(site.immediates), {operands.data(), wave_size_});
}

void Workgroup::use_barrier(Wave& wave, const Site& site) {
  if (checker_ && wave.ready != wave.all && site.immediates[0] == 0) {
    const unsigned absent = std::countr_zero(wave.all & ~wave.ready);
    report({FindingKind::divergent_barrier, leading_item(), site.place,
            formatted("divergent barrier: only {} of the wave's {} lanes reached it; lane {} {}",
                      std::popcount(wave.ready), std::popcount(wave.all), absent,
                      wave.live >> absent & 1 ? "went another way" : "returned without it")});
    abandon();
  }
  if (site.op != WaveOp::barrier_signal) barriers_.wait(wave_);
  if (site.op == WaveOp::barrier_wait) return;
  if (site.op == WaveOp::barrier_signal) {
    const bool is_first = barriers_.is_first(wave_);
    for (unsigned lane = 0; lane < wave_size_; ++lane)
      values_[wave_ * wave_size_ + lane].result = is_first;
  }
  if (barriers_.signal(wave_)) require_written_lds();
}

void Workgroup::end_lanes(Wave& wave, std::uint64_t lanes) {
  wave.live &= ~lanes;
  for (; wave.calls != 0 && lanes != 0; lanes &= lanes - 1) {
    std::vector<std::uint32_t>& calls = lanes_[wave_ * wave_size_ + std::countr_zero(lanes)].calls;
    wave.calls -= calls.size();
    calls.clear();
  }
  if (wave.live == 0 && barriers_.end(wave_)) require_written_lds();
}

void Workgroup::poll(const Site& site) {
  unsigned service = 0;
  guarded([&] { service = printer_.serve_hostcalls(launch_.host.allocations); });
  if (service != 0) {
    report({FindingKind::unsupported, leading_item(), site.place,
            formatted("the CPU device does not support hostcall service {}", service)});
    abandon();
  }
  pause_to_print();
  if (++polls_ % polls_in_a_stall != 0) return;
  // What it waits for may never come: from a workgroup that failed, or to memory that none writes.
  pause(leading_item(), site.place);
  if (launch_.failed()) abandon();
  if (polls_ > polls_in_a_stall * waves_.size()) require_written_lds();
  launch_.stalled();
}

}  // namespace wavejit::emulator
