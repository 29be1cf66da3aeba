#include "emulator/lower/own_elements.h"
#include "target/hidden_arguments.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include <map>
#include <set>

namespace wavejit::emulator {
namespace {

using llvm::dyn_cast;
using llvm::Instruction;
using llvm::Value;
namespace match = llvm::PatternMatch;

/// A value as `lane * work-item's x + constant + terms + any multiple of a loop's step`. Indices
/// are taken not to wrap round within one wave.
struct Linear {
  std::int64_t lane = 0;
  std::int64_t constant = 0;
  std::map<const Value*, std::int64_t> terms;  ///< The same in every lane, or a loop's counter.
  std::int64_t least_step = 0;                 ///< 0 if no counter is among the terms.
};
using MaybeLinear = std::optional<Linear>;

/// Keeps every product of two figures within 64 bits.
bool fits_a_word(std::int64_t figure) { return figure > -INT32_MAX && figure < INT32_MAX; }

MaybeLinear sum(MaybeLinear left, const MaybeLinear& right, std::int64_t factor = 1) {
  if (!left || !right || !fits_a_word(factor) || (left->least_step != 0 && right->least_step != 0))
    return std::nullopt;
  left->lane += factor * right->lane;
  left->constant += factor * right->constant;
  left->least_step += std::abs(factor) * right->least_step;
  for (const auto& [term, times] : right->terms) {
    left->terms[term] += factor * times;
    if (!fits_a_word(left->terms[term])) return std::nullopt;
  }
  return fits_a_word(left->lane) && fits_a_word(left->constant) && fits_a_word(left->least_step)
             ? left
             : std::nullopt;
}

bool is_call_of(const Value* value, llvm::StringRef name) {
  const auto* call = dyn_cast<llvm::CallInst>(value);
  return call != nullptr && call->getCalledOperand()->getName() == name;
}

class Addresses {
public:
  explicit Addresses(llvm::Function& kernel)
      : layout_(kernel.getDataLayout()), tree_(kernel), loops_(tree_),
        wave_size_(static_cast<std::int64_t>(
            kernel.getFnAttributeAsParsedInteger(wave_size_attribute, 64))) {}

  [[nodiscard]] bool repeats(const Instruction& at) const {
    return loops_.getLoopFor(at.getParent()) != nullptr;
  }
  [[nodiscard]] std::int64_t wave_size() const { return wave_size_; }

  MaybeLinear of(const Value* value) {
    if (const auto [entry, is_new] = known_.try_emplace(value); !is_new) return entry->second;
    MaybeLinear found = decompose(value);
    if (!found && is_uniform(value)) found = Linear{.terms = {{value, 1}}};
    return known_[value] = found;
  }

private:
  MaybeLinear decompose(const Value* value) {
    using namespace match;  // NOLINT(google-build-using-namespace)
    const Value* left = nullptr;
    const Value* right = nullptr;
    const llvm::APInt* number = nullptr;
    if (value->getType()->isVectorTy() || value->getType()->getScalarSizeInBits() > 64)
      return std::nullopt;
    if (is_call_of(value, context_names[1])) return Linear{.lane = 1};
    if (match::match(value, m_APInt(number)))
      return sum(Linear(), Linear{.constant = 1}, number->getSExtValue());
    if (match::match(value, m_AddLike(m_Value(left), m_Value(right))))
      return sum(of(left), of(right));
    if (match::match(value, m_Sub(m_Value(left), m_Value(right))))
      return sum(of(left), of(right), -1);
    if (match::match(value, m_c_Mul(m_Value(left), m_APInt(number))))
      return sum(Linear(), of(left), number->getSExtValue());
    if (match::match(value, m_Shl(m_Value(left), m_APInt(number))))
      return sum(Linear(), of(left), std::int64_t{1} << number->getLimitedValue(62));
    if (match::match(value, m_And(m_Value(left), m_APInt(number))) &&
        is_call_of(left, context_names[1]) && (number->getZExtValue() + 1) % wave_size_ == 0)
      return Linear{.lane = 1, .terms = {{value, 1}}};
    if (llvm::isa<llvm::SExtInst, llvm::ZExtInst, llvm::AddrSpaceCastInst, llvm::FreezeInst>(
            value) ||
        (llvm::isa<llvm::TruncInst>(value) && value->getType()->isIntegerTy(32)))
      return of(llvm::cast<Instruction>(value)->getOperand(0));
    if (const auto* element = dyn_cast<llvm::GetElementPtrInst>(value)) return of_element(*element);
    const auto* phi = dyn_cast<llvm::PHINode>(value);
    return phi != nullptr ? of_counter(*phi) : std::nullopt;
  }

  MaybeLinear of_element(const llvm::GetElementPtrInst& element) {
    llvm::SmallMapVector<Value*, llvm::APInt, 4> indices;
    llvm::APInt offset(64, 0);
    if (layout_.getIndexTypeSizeInBits(element.getType()) != 64 ||
        !element.collectOffset(layout_, 64, indices, offset))
      return std::nullopt;
    MaybeLinear address =
        sum(of(element.getPointerOperand()), Linear{.constant = 1}, offset.getSExtValue());
    for (const auto& [index, scale] : indices)
      address = sum(address, of(index), scale.getSExtValue());
    return address;
  }

  MaybeLinear of_counter(const llvm::PHINode& phi) {
    llvm::BinaryOperator* next = nullptr;
    Value* start = nullptr;
    Value* step = nullptr;
    if (!llvm::matchSimpleRecurrence(&phi, next, start, step) ||
        next->getOpcode() != Instruction::Add || !is_uniform(step))
      return std::nullopt;
    const auto* fixed = dyn_cast<llvm::ConstantInt>(step);
    std::int64_t least = spans_the_block(step) ? wave_size_ : 0;
    if (fixed != nullptr && fits_a_word(fixed->getSExtValue()))
      least = std::abs(fixed->getSExtValue());
    if (least == 0) return std::nullopt;
    return sum(of(start), Linear{.terms = {{&phi, 1}}, .least_step = least});
  }

  /// Whether it is a multiple of the block's width, as the step of a grid-stride loop is.
  bool spans_the_block(const Value* step) const {
    const auto* instruction = dyn_cast<Instruction>(step);
    if (instruction == nullptr) return false;
    if (llvm::isa<llvm::CastInst, llvm::SelectInst>(step) ||
        instruction->getOpcode() == Instruction::Mul ||
        instruction->getOpcode() == Instruction::Shl)
      return llvm::any_of(instruction->operand_values(),
                          [&](const Value* it) { return spans_the_block(it); });
    const auto* load = dyn_cast<llvm::LoadInst>(step);
    if (load == nullptr) return false;
    std::int64_t offset = 0;
    const Value* base =
        llvm::GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset, layout_);
    constexpr std::size_t packet = offsetof(Group, dispatch_packet);
    return is_call_of(base, context_names[0]) &&
           llvm::is_contained({packet + 4, packet + 12,
                               offsetof(Group, hidden_arguments) + *hidden_layout(5).group_sizes},
                              static_cast<std::size_t>(offset));
  }

  /// The same in all lanes of a wave that lies in one row, and in every iteration of every loop.
  bool is_uniform(const Value* value) {
    const auto* instruction = dyn_cast<Instruction>(value);
    if (instruction == nullptr) return true;
    if (const auto [entry, is_new] = uniform_.try_emplace(value, false); !is_new)
      return entry->second;
    bool uniform =
        !llvm::isa<llvm::PHINode, llvm::AllocaInst>(value) && !instruction->mayReadOrWriteMemory();
    if (const auto* load = dyn_cast<llvm::LoadInst>(value))
      uniform = !repeats(*load) ||
                is_call_of(llvm::getUnderlyingObject(load->getPointerOperand()), context_names[0]);
    for (const llvm::StringRef name : context_names)
      if (is_call_of(value, name)) uniform = name != context_names[1];
    uniform = uniform && llvm::all_of(instruction->operand_values(),
                                      [&](const Value* it) { return is_uniform(it); });
    return uniform_[value] = uniform;
  }

  const llvm::DataLayout& layout_;
  llvm::DominatorTree tree_;
  llvm::LoopInfo loops_;
  std::int64_t wave_size_;
  llvm::DenseMap<const Value*, MaybeLinear> known_;
  llvm::DenseMap<const Value*, bool> uniform_;
};

struct Use {
  const Instruction* instruction;
  Access access;
};

MaybeLinear address_of(const Lowering& lowering, Addresses& addresses, const Use& use) {
  const auto buffer = lowering.buffer_accesses.find(use.instruction);
  if (buffer == lowering.buffer_accesses.end()) return addresses.of(use.access.pointer);
  const BufferAddress& parts = buffer->second;
  if (parts.offset == nullptr) return std::nullopt;
  return sum(sum(addresses.of(parts.base), addresses.of(parts.offset)),
             addresses.of(parts.scalar_offset));
}

/// Whether no two lanes of a wave come to one byte, in any of these accesses to one buffer.
bool keep_apart(const Lowering& lowering, Addresses& addresses, llvm::ArrayRef<Use> uses) {
  const MaybeLinear first = address_of(lowering, addresses, uses.front());
  if (!first) return false;
  std::set<std::pair<std::int64_t, std::int64_t>> ranges;
  for (const Use& use : uses) {
    const MaybeLinear address = address_of(lowering, addresses, use);
    if (!address || address->lane != first->lane || address->terms != first->terms ||
        use.access.size == 0)
      return false;
    ranges.emplace(address->constant, address->constant + use.access.size);
  }
  // Each must lie in the lane's slot with the one before it, or a whole wave's slots past that.
  const std::int64_t slot = std::abs(first->lane);
  const std::int64_t span = slot * addresses.wave_size();
  if (first->least_step != 0 && first->least_step < span) return false;
  std::int64_t slot_start = ranges.begin()->first;
  for (const auto& [start, end] : ranges) {
    if (start >= slot_start + span && first->least_step == 0) slot_start = start;
    if (end > slot_start + slot) return false;
  }
  return true;
}

}  // namespace

std::optional<LoopForm> prove_own_elements(const Lowering& lowering, const Traffic& traffic,
                                           llvm::Function& kernel) {
  std::map<std::uint32_t, std::vector<Use>> buffers;
  for (const Instruction& instruction : llvm::instructions(kernel)) {
    for (const Access& access : traffic.accesses_of(instruction)) {
      llvm::SmallVector<const Value*> objects;
      llvm::getUnderlyingObjects(access.pointer, objects, nullptr, 32);
      for (const Value* object : objects) {
        const auto* argument = dyn_cast<llvm::Argument>(object);
        if (argument == nullptr || argument->hasByRefAttr()) return std::nullopt;
        buffers[argument->getArgNo()].push_back({&instruction, access});
      }
    }
  }
  Addresses addresses(kernel);
  LoopForm form;
  for (const auto& [argument, uses] : buffers) {
    unsigned kinds = 0;
    for (const Use& use : uses) kinds |= use.access.kind;
    form.accessed.push_back(argument);
    if (kinds != Access::reads) form.written.push_back(argument);
    // No order among the lanes of one instruction is promised.
    if (kinds == Access::reads || kinds == Access::tallies) continue;
    if (uses.size() == 1 && !addresses.repeats(*uses.front().instruction)) continue;
    if (!keep_apart(lowering, addresses, uses)) return std::nullopt;
    form.needs_rows = true;
  }
  return form;
}

}  // namespace wavejit::emulator
