#include "codegen/split/copy_budget.h"

#include "codegen/ir/queries.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <unordered_map>

namespace wavejit {
namespace {

using llvm::dyn_cast;
using llvm::GlobalValue;

/// The unit of time is what one instruction takes from parsing to machine code.
struct Cost {
  double time = 0;
  double bytes = 0;

  Cost& operator+=(const Cost& more) { return *this = *this + more; }
  Cost operator+(const Cost& more) const { return {time + more.time, bytes + more.bytes}; }
  Cost operator*(double factor) const { return {time * factor, bytes * factor}; }
};

constexpr Cost per_kernel{.time = 40, .bytes = 900};
constexpr Cost per_function{.time = 30, .bytes = 60};
constexpr Cost per_instruction{.time = 1, .bytes = 6};
// A copy that is inlined is still parsed and simplified on its own first.
constexpr Cost per_inlined_function{.time = 3};
constexpr Cost per_inlined_instruction{.time = 0.2};
constexpr Cost per_table_byte{.time = 0.004, .bytes = 1};
constexpr Cost per_debug_node{.time = 0.3, .bytes = 16};

/// About where LLVM's inliner stops, for AMDGPU.
constexpr std::uint64_t most_inlined_instructions = 500;

bool is_affordable(const Cost& copies, const Cost& work) {
  return copies.time <= 0.3 * work.time && copies.bytes <= 0.7 * work.bytes;
}

/// What the first passes remove from a frontend's raw output.
bool is_bookkeeping(const llvm::Instruction& instruction) {
  const llvm::Value* address = llvm::getLoadStorePointerOperand(&instruction);
  return llvm::isa<llvm::AllocaInst, llvm::AddrSpaceCastInst, llvm::BitCastInst, llvm::ReturnInst,
                   llvm::LifetimeIntrinsic>(instruction) ||
         (address != nullptr && llvm::isa<llvm::AllocaInst>(address->stripPointerCasts()));
}

/// All that one part holds. An item is a function, a variable or a node of debug information.
struct Footprint {
  std::vector<const void*> items;
  Cost inlined;  ///< Of code that its kernels take in, split or not.
};

class Estimator {
public:
  Estimator(const UseGraph& graph, bool inlines) : graph_(graph), inlines_(inlines) {}

  Footprint footprint_of(const Part& part) {
    Footprint footprint;
    llvm::SetVector<const llvm::MDNode*> debug_nodes;
    for (const GlobalValue* member : part.members) {
      if (member->isDeclaration()) continue;
      footprint.items.push_back(member);
      if (const auto* function = dyn_cast<llvm::Function>(member)) {
        const Callee& callee = describe(*function);
        if (callee.is_inlined) footprint.inlined += per_instruction * callee.own_instructions;
        debug_nodes.insert_range(callee.debug_roots);
      } else {
        costs_[member] = cost_of(*llvm::cast<llvm::GlobalVariable>(member));
      }
    }
    for (std::size_t i = 0; i < debug_nodes.size(); ++i) {
      footprint.items.push_back(debug_nodes[i]);
      for (const llvm::Metadata* operand : debug_nodes[i]->operands())
        if (const auto* node = llvm::dyn_cast_or_null<llvm::MDNode>(operand))
          debug_nodes.insert(node);
    }
    return footprint;
  }

  [[nodiscard]] Cost cost_of(const void* item) const {
    const auto found = costs_.find(item);
    return found != costs_.end() ? found->second : per_debug_node;
  }

private:
  struct Callee {
    double own_instructions = 0;
    double instructions = 0;  ///< With those that it inlines.
    bool is_inlined = false;
    std::vector<const llvm::MDNode*> debug_roots;
  };

  [[nodiscard]] Cost cost_of(const llvm::GlobalVariable& variable) const {
    if (is_lds(variable) || !is_small_constant(variable)) return {};
    Cost cost =
        per_table_byte *
        static_cast<double>(variable.getDataLayout().getTypeAllocSize(variable.getValueType()));
    if (graph_.at(&variable).role != Role::copied) cost.bytes = 0;  // only its text is copied
    return cost;
  }

  const Callee& describe(const llvm::Function& function) {
    const auto [entry, is_new] = callees_.try_emplace(&function);
    Callee& callee = entry->second;
    if (!is_new) return callee;
    if (function.getSubprogram() != nullptr) callee.debug_roots.push_back(function.getSubprogram());
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      if (!is_bookkeeping(instruction)) ++callee.own_instructions;
      for (const llvm::DbgVariableRecord& record :
           llvm::filterDbgVars(instruction.getDbgRecordRange()))
        callee.debug_roots.push_back(record.getVariable());
    }
    callee.instructions = callee.own_instructions;
    for (const GlobalValue* used : graph_.at(&function).uses) {
      const auto* next = dyn_cast<llvm::Function>(used);
      if (next != nullptr && !next->isDeclaration() && describe(*next).is_inlined)
        callee.instructions += describe(*next).instructions;
    }
    callee.is_inlined =
        !is_kernel(function) && (function.hasFnAttribute(llvm::Attribute::AlwaysInline) ||
                                 (inlines_ && !function.hasFnAttribute(llvm::Attribute::NoInline) &&
                                  callee.instructions <= most_inlined_instructions));
    costs_[&function] =
        callee.is_inlined ? per_inlined_function + per_inlined_instruction * callee.own_instructions
                          : (is_kernel(function) ? per_kernel : per_function) +
                                per_instruction * callee.own_instructions;
    return callee;
  }

  const UseGraph& graph_;
  bool inlines_;
  std::unordered_map<const llvm::Function*, Callee> callees_;  // whose entries stay in place
  llvm::DenseMap<const void*, Cost> costs_;
};

class Budget {
public:
  Budget(const std::vector<Part>& parts, const UseGraph& graph, bool inlines)
      : estimator_(graph, inlines) {
    // Parts that share this much would cost more to weigh than a split of them could save.
    constexpr std::size_t most_items = 4'000'000;
    std::size_t items = 0;
    for (const Part& part : parts) {
      const Footprint& footprint = footprints_.emplace_back(estimator_.footprint_of(part));
      items += footprint.items.size();
      if (items > most_items) break;
      whole_ += footprint.inlined;
      for (const void* item : footprint.items)
        if (users_[item]++ == 0) whole_ += estimator_.cost_of(item);
    }
    footprints_.resize(items > most_items ? 0 : parts.size());
  }

  [[nodiscard]] bool pays_for_itself(std::size_t part) const {
    if (footprints_.empty()) return false;
    Cost own = footprints_[part].inlined;
    Cost shared;
    for (const void* item : footprints_[part].items)
      (users_.lookup(item) > 1 ? shared : own) += estimator_.cost_of(item);
    return is_affordable(shared, own);
  }

  /// Whether the split fits if `groups` each hold their own copies, as does every part of `alone`.
  [[nodiscard]] bool fits(llvm::ArrayRef<std::size_t> alone,
                          llvm::ArrayRef<llvm::ArrayRef<std::size_t>> groups) const {
    if (footprints_.empty()) return false;
    llvm::DenseMap<const void*, const std::size_t*> last_holder;
    Cost copies;
    const auto hold = [&](llvm::ArrayRef<std::size_t> group) {
      for (const std::size_t part : group) {
        for (const void* item : footprints_[part].items) {
          const std::size_t* last = std::exchange(last_holder[item], group.data());
          if (last != nullptr && last != group.data()) copies += estimator_.cost_of(item);
        }
      }
    };
    for (const std::size_t& part : alone) hold(part);
    llvm::for_each(groups, hold);
    // A small module may be split for the sake of its cache entries, at a cost that no one notices.
    constexpr Cost least_work{.time = 500, .bytes = 3000};
    return is_affordable(
        copies, {std::max(whole_.time, least_work.time), std::max(whole_.bytes, least_work.bytes)});
  }

private:
  Estimator estimator_;
  std::vector<Footprint> footprints_;  // none if there is too much to weigh
  llvm::DenseMap<const void*, unsigned> users_;
  Cost whole_;
};

}  // namespace

void merge_to_fit_budget(std::vector<Part>& parts, const UseGraph& graph, bool inlines) {
  if (parts.size() < 2) return;
  const Budget budget(parts, graph, inlines);
  std::vector<std::size_t> alone;
  std::vector<std::size_t> sharing;
  for (std::size_t part = 0; part < parts.size(); ++part)
    (budget.pays_for_itself(part) ? alone : sharing).push_back(part);

  // Neighbours, in groups whose size is a power of two, so that a small edit moves no border.
  std::vector<llvm::ArrayRef<std::size_t>> groups;
  for (std::size_t size = 1; groups.size() != 1 && !sharing.empty(); size *= 2) {
    groups.clear();
    for (std::size_t first = 0; first < sharing.size(); first += size)
      groups.push_back(llvm::ArrayRef(sharing).drop_front(first).take_front(size));
    if (budget.fits(alone, groups)) break;
  }

  for (const llvm::ArrayRef<std::size_t> group : groups) {
    if (group.size() == 1) continue;
    Part& merged = parts[group.front()];
    for (const std::size_t part : group.drop_front())
      llvm::append_range(merged.roots, std::exchange(parts[part].roots, {}));
    merged.members = reach(graph, merged.roots);
    merged.reason = "merged, since copies of what they share would cost too much";
  }
  std::erase_if(parts, [](const Part& part) { return part.roots.empty(); });
}

}  // namespace wavejit
