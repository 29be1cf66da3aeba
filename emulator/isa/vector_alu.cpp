// Joins a row of the vector table with the operands and modifiers of one instruction.
#include "emulator/isa/hazards.h"
#include "emulator/isa/vector_operands.h"
#include "emulator/isa/vector_ops.h"

#include <llvm/ADT/StringExtras.h>

#include <cfenv>

namespace wavejit::emulator::isa {
namespace {

constexpr unsigned most_sources = 4;

const VectorOps& vector_ops() {
  static const VectorOps& ops = *[] {
    auto* all = new VectorOps;  // never freed: kernels may outlive `main`
    for (const auto add :
         {add_integer_ops, add_float_ops, add_conversions, add_comparisons, add_shared_ops})
      add(*all);
    return all;
  }();
  return ops;
}

/// One run of a row. A packed or a dual instruction has two.
struct Step {
  Loop result = nullptr;
  Loop flag = nullptr;
  llvm::SmallVector<Source, 3> sources;
  Destination destination;
  Destination flag_destination{.type = 'm'};
  Operand also;  ///< What a comparison writes besides.
};

struct Outcome {
  Rows result;
  Rows flag;
  u64 lanes;
};

void compute(const Step& step, const Wave& wave, Outcome& outcome) {
  std::array<Rows, most_sources> spare;
  std::array<const u32*, most_sources> sources;
  outcome.lanes = wave.exec();
  for (unsigned i = 0; i < step.sources.size(); ++i)
    sources[i] = fetch(step.sources[i], wave, spare[i], outcome.lanes);
  const unsigned rounding = wave.mode >> (step.destination.type == 'f' ? 0 : 2) & 3;
  if (rounding != 0)
    std::fesetround(std::array{FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}[rounding]);
  step.result(outcome.result.data(), sources.data(), wave.lanes);
  if (step.flag != nullptr) step.flag(outcome.flag.data(), sources.data(), wave.lanes);
  if (rounding != 0) std::fesetround(FE_TONEAREST);
}

void commit(const Step& step, Outcome& outcome, Wave& wave) {
  deliver(step.destination, outcome.result, outcome.lanes, wave);
  if (step.flag != nullptr) deliver(step.flag_destination, outcome.flag, outcome.lanes, wave);
  if (step.also.is_register()) wave.write(step.also, wave.exec());
}

/// Both read before either writes.
Action together(Step first, Step second) {
  return [first = std::move(first), second = std::move(second)](Wave& wave) {
    std::array<Outcome, 2> outcomes;
    compute(first, wave, outcomes[0]);
    compute(second, wave, outcomes[1]);
    commit(first, outcomes[0], wave);
    commit(second, outcomes[1], wave);
  };
}

class Binder {
public:
  explicit Binder(const Binding& binding) : statement_(binding.statement), gpu_(binding.gpu) {
    StringRef name = statement_.mnemonic;
    is_packed_ = name.consume_front("v_pk_");
    // The scalar unit has float instructions too.
    const bool is_scalar = name.contains("_f32") || name.contains("_f16");
    if (!is_packed_ && !name.consume_front("v_dual_") && !name.consume_front("v_s_") &&
        !name.consume_front("v_") && !(is_scalar && name.consume_front("s_")))
      return;
    name_ = name;
    for (const StringRef part : {"_nc_", "_num_"})
      if (const auto at = name_.find(part); at != std::string::npos)
        name_.erase(at, part.size() - 1);
    sets_exec_ = name_.starts_with("cmpx_");
    if (sets_exec_) name_.erase(3, 1);
    op_ = vector_ops().find(name_ == "cvt_hi_f32_f16" ? "cvt_f32_f16" : name_);
  }

  [[nodiscard]] bool is_known() const { return op_ != nullptr; }

  Action bind() {
    Step whole = step();
    if (is_packed_) return together(half_of(whole, 0), half_of(whole, 1));
    return [step = std::move(whole)](Wave& wave) {
      Outcome outcome;
      compute(step, wave, outcome);
      commit(step, outcome, wave);
    };
  }

  Step step() {
    Step step{op_->result, op_->flag};
    const bool is_mixed = name_.starts_with("fma_mix");
    low_ = statement_.take_list("op_sel").value_or(0);
    high_ = statement_.take_list("op_sel_hi").value_or(is_mixed ? 0 : ~0U);
    negate_low_ = statement_.take_list("neg_lo").value_or(0);
    negate_high_ = statement_.take_list("neg_hi").value_or(0);
    if (name_ == "cvt_hi_f32_f16") low_ = 1;

    step.destination = {.operand = take_destination(step), .type = op_->signature.front()};
    if (op_->flag != nullptr) step.flag_destination.operand = statement_.operand(next_++);
    for (const char type : op_->signature.drop_front(2)) {
      const unsigned index = step.sources.size();
      step.sources.push_back(source(is_mixed && (high_ >> index & 1) != 0 ? 'h' : type, index,
                                    step.destination.operand));
    }
    if (next_ != statement_.operands.size()) throw Unsupported("these operands");
    if (auto pattern = take_lane_pattern(statement_, gpu_.wave_size)) {
      Source& moved = step.sources[swaps_sources(statement_.mnemonic, gpu_) ? 1 : 0];
      moved.pattern = pattern;
    }
    place_result(step);
    modify_result(step);
    return step;
  }

private:
  Operand take_destination(Step& step) {
    if (statement_.mnemonic.starts_with("s_cmp_")) return scalar_operand(scalar::scc);
    if (!sets_exec_) return statement_.operand(next_++);
    if (gpu_.generation < 10) step.also = statement_.operand(next_++);
    return gpu_.mask_register(scalar::exec);
  }

  [[nodiscard]] char type_of_constants(char type) const {
    // The exponent is an integer, but its inline constants are the bits of halves.
    if (type == 'k' || name_ == "ldexp_f16") return 'h';
    return type == 'c' ? 'd' : type;
  }

  Source source(char type, unsigned index, const Operand& destination) {
    Source source{.type = type, .index_bit = static_cast<std::uint8_t>(12 + index)};
    if (type == 'T') source.operand = constant_operand(statement_.take_number("bitop3"));
    if (type == 'N') source.operand = constant_operand(std::exchange(negate_low_, 0));
    if (StringRef("LETNR").contains(type)) return source;
    const bool is_named = next_ < statement_.operands.size();
    const Operand missing = type == 'm' ? gpu_.mask_register(scalar::vcc) : destination;
    source.operand =
        (is_named ? statement_.operands[next_++] : missing).as(type_of_constants(type));
    if (type != 'm') ++data_sources_;
    if (is_packed_) return source;

    const bool picks_high = (low_ >> index & 1) != 0;
    if (const auto field = take_field(statement_, "src" + std::to_string(index) + "_sel"))
      source.field = *field;
    else if (is_narrow(type) && (picks_high || source.operand.half == Operand::Half::high))
      source.field = {16, 16};
    if (type == 'H' || type == 'B' || type == 'W') {
      source.pair_shifts = {static_cast<std::uint8_t>(picks_high ? 16 : 0),
                            static_cast<std::uint8_t>(high_ >> index & 1 ? 16 : 0)};
      source.pair_signs = (negate_low_ >> index & 1) << 15 | (negate_high_ >> index & 1) << 31;
    } else if (is_float(type)) {
      source.operand.neg |= (negate_low_ >> index & 1) != 0;
      source.operand.abs |= (negate_high_ >> index & 1) != 0;
    }
    return source;
  }

  void place_result(Step& step) {
    Destination& destination = step.destination;
    if (const auto field = take_field(statement_, "dst_sel")) {
      const StringRef rest = statement_.take("dst_unused").value_or("");
      destination.field = *field;
      destination.rest = rest == "UNUSED_PRESERVE" ? Destination::Rest::keep
                         : rest == "UNUSED_SEXT"   ? Destination::Rest::sign
                                                   : Destination::Rest::zero;
      return;
    }
    if (!is_narrow(destination.type) || is_packed_) return;
    const bool is_high = name_ == "fma_mixhi_f16" ||
                         destination.operand.half == Operand::Half::high ||
                         (low_ >> data_sources_ & 1) != 0;
    // On gfx9, the instructions that cannot choose a half clear the upper one.
    const bool clears =
        gpu_.generation < 10 && (StringRef(name_).contains("legacy") ||
                                 (data_sources_ < 3 && !is_among(name_, "add_i16 sub_i16")));
    destination.field = {static_cast<std::uint8_t>(is_high ? 16 : 0), 16};
    destination.rest = clears ? Destination::Rest::zero : Destination::Rest::keep;
  }

  void modify_result(Step& step) {
    Destination& destination = step.destination;
    destination.factor = static_cast<float>(statement_.take_number("mul", 1)) /
                         static_cast<float>(statement_.take_number("div", 1));
    if (destination.factor != 1 && !is_float(destination.type))
      throw Unsupported("an output modifier");
    // A comparison only signals with it. ROCm's `__ockl_fdot2` sets it, and means a plain dot
    // product.
    if (!statement_.take("clamp") || destination.type == 'm' ||
        (name_.starts_with("dot") && is_float(destination.type)))
      return;
    destination.clamps = is_float(destination.type) || destination.type == 'H';
    if (!destination.clamps) step.result = op_->clamped;
    if (step.result == nullptr) throw Unsupported("'clamp'");
  }

  [[nodiscard]] Step half_of(Step step, unsigned half) const {
    const auto narrow_to = [](Operand& operand, unsigned word) {
      operand.first += operand.is_register() ? word : 0;
      operand.count = 1;
    };
    for (unsigned index = 0; index < data_sources_; ++index) {
      Source& source = step.sources[index];
      const unsigned part = (half == 0 ? low_ : high_) >> index & 1;
      source.operand.neg = ((half == 0 ? negate_low_ : negate_high_) >> index & 1) != 0;
      if (is_narrow(source.type))
        source.field = {static_cast<std::uint8_t>(16 * part), 16};
      else
        narrow_to(source.operand, part);
    }
    if (is_narrow(step.destination.type)) {
      step.destination.field = {static_cast<std::uint8_t>(16 * half), 16};
      step.destination.rest = Destination::Rest::keep;
    } else {
      narrow_to(step.destination.operand, half);
    }
    return step;
  }

  Statement& statement_;
  const Gpu& gpu_;
  std::string name_;
  const VectorOp* op_ = nullptr;
  bool is_packed_ = false;
  bool sets_exec_ = false;
  unsigned next_ = 0;  // among the statement's operands
  unsigned data_sources_ = 0;
  u32 low_ = 0;  // a bit for each source, in these four
  u32 high_ = 0;
  u32 negate_low_ = 0;
  u32 negate_high_ = 0;
};

/// Each word of the result comes from a source of its own.
Action bind_packed_move(Statement& statement) {
  const u32 picks = statement.take_list("op_sel").value_or(0);
  statement.take("op_sel_hi");
  std::array<Step, 2> steps;
  for (unsigned word = 0; word < 2; ++word) {
    Operand source = statement.operand(1 + word).as('u');
    Operand destination = statement.operand(0);
    source.first += picks >> word & 1;
    destination.first += word;
    source.count = destination.count = 1;
    steps[word] = {.result = vector_ops().find("mov_b32")->result,
                   .sources = {Source{source}},
                   .destination = {destination}};
  }
  return together(steps[0], steps[1]);
}

}  // namespace

void VectorOps::add(StringRef names, const VectorOp& op) {
  const VectorOp copy = op;
  for (const StringRef name : llvm::split(names, ' ')) ops_[name] = copy;
}

Action bind_vector_alu(const Binding& binding) {
  if (binding.statement.mnemonic == "v_pk_mov_b32") return bind_packed_move(binding.statement);
  Binder binder(binding);
  if (!binder.is_known()) return {};
  Action action = binder.bind();
  if (!binding.statement.mnemonic.starts_with("s_cmp_")) return action;
  return [action = std::move(action)](Wave& wave) {  // it runs whichever lanes are active
    const u32 exec = std::exchange(wave.scalars[scalar::exec], 1);
    action(wave);
    wave.scalars[scalar::exec] = exec;
    wave.scalars[scalar::scc] &= 1;
  };
}

Action bind_dual(const Binding& first, const Binding& second) {
  Binder x(first);
  Binder y(second);
  return x.is_known() && y.is_known() ? together(x.step(), y.step()) : Action();
}

}  // namespace wavejit::emulator::isa
