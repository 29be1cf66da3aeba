#include "emulator/lanes/exchange.h"

#include "emulator/ops/lane_ops.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <type_traits>

namespace wavejit::emulator {
namespace {

template <class Unsigned, class Float>
Unsigned combine(Reduction kind, Unsigned a, Unsigned b) {
  using Signed = std::make_signed_t<Unsigned>;
  const auto x = std::bit_cast<Float>(a);
  const auto y = std::bit_cast<Float>(b);
  switch (kind) {
  case Reduction::add: return a + b;
  case Reduction::sub: return a - b;
  case Reduction::min: return std::min<Signed>(a, b);
  case Reduction::max: return std::max<Signed>(a, b);
  case Reduction::umin: return std::min(a, b);
  case Reduction::umax: return std::max(a, b);
  case Reduction::bit_and: return a & b;
  case Reduction::bit_or: return a | b;
  case Reduction::bit_xor: return a ^ b;
  case Reduction::fadd: return std::bit_cast<Unsigned>(x + y);
  case Reduction::fsub: return std::bit_cast<Unsigned>(x - y);
  case Reduction::fmin: return std::bit_cast<Unsigned>(std::fmin(x, y));
  case Reduction::fmax: return std::bit_cast<Unsigned>(std::fmax(x, y));
  }
  return a;
}

class Exchange {
public:
  Exchange(const Site& site, std::uint64_t active, std::span<LaneValues> lanes)
      : site_(site), active_(active), lanes_(lanes), first_(lanes[std::countr_zero(active)]) {}

  void run() {
    const std::uint32_t setting = site_.immediates[0];
    const unsigned last = lanes_.size() - 1;
    switch (site_.op) {
    case WaveOp::ballot: return broadcast(ballot());
    case WaveOp::first_lane: return broadcast(first_.value);
    case WaveOp::read_lane: return broadcast(fetch(first_.more[0] & last, 0));
    case WaveOp::reduce: return broadcast(reduce());
    case WaveOp::gather:
      return set_each([&](unsigned lane) { return fetch(addressed_by(lane), 0); });
    case WaveOp::scatter:
      broadcast(0);
      // Of the lanes that write to one, the highest wins.
      return for_each(
          [&](unsigned lane) { lanes_[addressed_by(lane)].result = lanes_[lane].value; });
    case WaveOp::swizzle:
      return set_each([&](unsigned lane) { return fetch(swizzle_source(setting, lane), 0); });
    case WaveOp::dpp: return set_each([&](unsigned lane) { return dpp(lane); });
    case WaveOp::dpp8:
      return set_each([&](unsigned lane) { return fetch(dpp8_source(setting, lane), 0); });
    case WaveOp::permute_row: return set_each([&](unsigned lane) { return permute_row(lane); });
    case WaveOp::swap_halves: return set_each([&](unsigned lane) { return fetch(lane ^ 32, 0); });
    case WaveOp::swap_rows: return set_each([&](unsigned lane) { return swap_rows(lane); });
    case WaveOp::transpose: return set_each([&](unsigned lane) { return transpose(lane); });
    default: return;
    }
  }

private:
  template <class Action>
  void for_each(const Action& action) const {
    for (std::uint64_t left = active_; left != 0; left &= left - 1) action(std::countr_zero(left));
  }
  template <class Compute>
  void set_each(const Compute& compute) {
    for_each([&](unsigned lane) { lanes_[lane].result = compute(lane); });
  }
  void broadcast(std::uint64_t result) {
    set_each([&](unsigned) { return result; });
  }

  [[nodiscard]] bool is_active(unsigned lane) const { return (active_ >> lane & 1) != 0; }

  /// Another lane's value, or `otherwise` if it is inactive and this instruction cannot see it.
  [[nodiscard]] std::uint64_t fetch(unsigned lane, std::uint64_t otherwise) const {
    if (is_active(lane)) return lanes_[lane].value;
    return site_.kept == Site::not_kept ? otherwise : lanes_[lane].kept[site_.kept];
  }

  [[nodiscard]] unsigned addressed_by(unsigned lane) const {
    const unsigned within = site_.immediates[0] - 1;
    return (lane & ~within) | (lanes_[lane].more[0] & within);
  }

  [[nodiscard]] std::uint64_t ballot() const {
    std::uint64_t mask = 0;
    for_each([&](unsigned lane) { mask |= lanes_[lane].value << lane; });
    return mask;
  }

  [[nodiscard]] std::uint64_t reduce() const {
    const auto kind = static_cast<Reduction>(site_.immediates[0]);
    const bool from_zero = kind == Reduction::sub || kind == Reduction::fsub;
    std::uint64_t total = from_zero ? 0 : first_.value;
    for_each([&](unsigned lane) {
      if (!from_zero && &lanes_[lane] == &first_) return;
      total = site_.immediates[1] == 32
                  ? combine<std::uint32_t, float>(kind, total, lanes_[lane].value)
                  : combine<std::uint64_t, double>(kind, total, lanes_[lane].value);
    });
    return total;
  }

  [[nodiscard]] std::uint64_t dpp(unsigned lane) const {
    const auto& settings = site_.immediates;
    const std::uint32_t old = lanes_[lane].more[0];
    if (!dpp_writes(settings[1], settings[2], lane)) return old;
    const std::uint32_t missing = settings[3] != 0 ? 0 : old;
    const std::optional<unsigned> source = dpp_source(settings[0], lane, lanes_.size());
    return source ? fetch(*source, missing) : missing;
  }

  [[nodiscard]] std::uint64_t permute_row(unsigned lane) const {
    const auto& settings = site_.immediates;
    const unsigned selector =
        settings[3] != 0 ? lanes_[lane].more[1] : first_.more[1 + lane / 8 % 2] >> lane % 8 * 4;
    return fetch(((lane & ~15U) ^ settings[0]) | (selector & 15),
                 settings[2] != 0 ? 0 : lanes_[lane].more[0]);
  }

  /// The upper lanes of the first value change places with the lower lanes of the second.
  [[nodiscard]] std::uint64_t swap_rows(unsigned lane) const {
    const unsigned other = lane ^ site_.immediates[0];
    const unsigned taken = other < lane ? 1 : 0;
    const auto value_of = [&](unsigned of, unsigned which) -> std::uint64_t {
      return which == 0 ? lanes_[of].value : lanes_[of].more[0];
    };
    std::array both{value_of(lane, 0), value_of(lane, 1)};
    if (is_active(other))
      both[1 - taken] = value_of(other, taken);
    else if (site_.kept != Site::not_kept)
      both[1 - taken] = lanes_[other].kept[site_.kept + taken];
    else if (site_.immediates[2] != 0)
      both[1 - taken] = 0;
    return both[0] | both[1] << 32;
  }

  [[nodiscard]] std::uint64_t transpose(unsigned lane) const {
    std::array<std::uint64_t, 16> loaded{};
    for (unsigned i = 0; i < loaded.size(); ++i) loaded[i] = lanes_[(lane & ~15U) + i].value;
    return transposed_column(loaded, lane, site_.immediates[0]);
  }

  const Site& site_;
  std::uint64_t active_;
  std::span<LaneValues> lanes_;
  const LaneValues& first_;
};

}  // namespace

void exchange(const Site& site, std::uint64_t active, std::span<LaneValues> lanes) {
  Exchange(site, active, lanes).run();
}

}  // namespace wavejit::emulator
