#include "codegen/split/partition.h"

#include "codegen/ir/queries.h"
#include "codegen/split/copy_budget.h"
#include "codegen/split/use_graph.h"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/ADT/MapVector.h>

#include <map>

namespace wavejit {
namespace {

using llvm::GlobalValue;
using llvm::GlobalVariable;

class Partitioner {
public:
  Partitioner(llvm::Module& module, const llvm::DenseSet<const GlobalValue*>& kept)
      : nodes_(describe_uses(module, kept)) {
    bool calls_indirectly = false;
    for (llvm::Function& function : module) {
      most_steps_ += steps_per_instruction * nodes_[&function].instructions;
      calls_indirectly = calls_indirectly || nodes_[&function].calls_indirectly;
      if (is_kernel(function)) roots_.push_back(&function);
    }
    for (GlobalVariable& variable : module.globals()) {
      const UseNode& node = nodes_[&variable];
      most_steps_ += steps_per_instruction;
      if (node.role == Role::exported) exported_.push_back(&variable);
      if (node.role == Role::pinned && node.visible) roots_.push_back(&variable);
    }
    // The host could look one of these up and hand it to a kernel.
    for (llvm::Function& function : module) {
      if (!calls_indirectly || function.isDeclaration() || is_kernel(function)) continue;
      if (!function.isDiscardableIfUnused() && !function.hasHiddenVisibility())
        roots_.push_back(&function);
    }
  }

  std::optional<std::vector<Part>> run(bool inlines) {
    if (!group_roots()) return std::nullopt;
    for (Part& part : parts_) {
      llvm::sort(part.roots, by_name);
      part.members = reach(nodes_, part.roots);
      for (GlobalValue* member : part.members)
        if (nodes_[member].indirect) part.reason = "tied by indirect calls";
    }
    merge_to_fit_budget(parts_, nodes_, inlines);
    for (Part& part : parts_)
      for (GlobalValue* member : part.members) part.cost += nodes_[member].instructions;
    add_data_parts();
    return std::move(parts_);
  }

private:
  static constexpr std::uint64_t steps_per_instruction = 32;

  static bool by_name(const GlobalValue* left, const GlobalValue* right) {
    return left->getName() < right->getName();
  }

  /// Gives up, rather than take squared time, if very many roots reach very much.
  bool group_roots() {
    llvm::IntEqClasses groups(roots_.size());
    llvm::DenseMap<const GlobalValue*, unsigned> first_user;  // the null key: indirect calls
    std::vector<std::pair<unsigned, const GlobalValue*>> ties;
    const auto tie = [&](unsigned root, const GlobalValue* cause) {
      const unsigned first = first_user.try_emplace(cause, root).first->second;
      if (groups.findLeader(first) != groups.findLeader(root)) ties.emplace_back(root, cause);
      groups.join(first, root);
    };
    std::uint64_t steps = 0;
    for (unsigned root = 0; root < roots_.size(); ++root) {
      if (llvm::isa<llvm::Function>(roots_[root]) && !is_kernel(*roots_[root])) tie(root, nullptr);
      for (GlobalValue* member : reach(nodes_, roots_[root])) {
        const UseNode& node = nodes_[member];
        if (node.role == Role::pinned) tie(root, member);
        if (node.indirect) tie(root, nullptr);
        steps += 1 + node.uses.size();
      }
      if (steps > most_steps_) return false;
    }

    groups.compress();
    parts_.resize(groups.getNumClasses(), {.reason = "independent"});
    for (unsigned root = 0; root < roots_.size(); ++root)
      parts_[groups[root]].roots.push_back(roots_[root]);
    for (const auto& [root, cause] : ties) {
      parts_[groups[root]].reason = llvm::isa_and_nonnull<llvm::Function>(cause)
                                        ? "tied by a function that is not copied"
                                        : "tied by a variable that only one unit can hold";
    }
    return true;
  }

  /// Mutable variables that are used together get one data part, which needs all their users: two
  /// separate loads would each have their own copy.
  void add_data_parts() {
    llvm::MapVector<GlobalValue*, std::vector<std::uint32_t>> users;
    for (GlobalValue* variable : exported_) users[variable];
    for (std::uint32_t part = 0; part < parts_.size(); ++part)
      for (GlobalValue* member : parts_[part].members)
        if (nodes_[member].may_go_to_data_unit()) users[member].push_back(part);
    users.remove_if([&](const auto& entry) {
      return nodes_[entry.first].role == Role::movable && entry.second.size() == 1;
    });

    const auto is_mutable = [](const GlobalValue* value) {
      const auto* variable = llvm::cast<GlobalVariable>(value);
      return !variable->isConstant() || variable->isExternallyInitialized();
    };
    llvm::IntEqClasses groups(parts_.size());
    for (const auto& [variable, parts] : users)
      for (const std::uint32_t part : parts)
        if (is_mutable(variable)) groups.join(parts.front(), part);

    const std::size_t first_data = parts_.size();
    std::map<std::pair<std::string_view, unsigned>, std::uint32_t> homes;
    for (const auto& [variable, parts] : users) {
      const bool ties = !parts.empty() && is_mutable(variable);
      std::string_view reason = ties ? "mutable data" : "constant data";
      if (parts.empty()) reason = "data that no kernel uses";
      const auto [entry, is_new] =
          homes.try_emplace({reason, ties ? groups.findLeader(parts.front()) : 0}, parts_.size());
      const std::uint32_t home = entry->second;
      if (is_new) parts_.push_back({.is_data = true, .reason = std::string(reason)});
      parts_[home].roots.push_back(variable);
      for (const std::uint32_t part : parts) {
        parts_[part].needs.push_back(home);
        if (ties) parts_[home].needs.push_back(part);
      }
    }
    for (Part& part : llvm::drop_begin(parts_, first_data)) {
      llvm::sort(part.roots, by_name);
      part.members = part.roots;
    }
    for (Part& part : parts_) {
      llvm::sort(part.needs);
      part.needs.erase(llvm::unique(part.needs), part.needs.end());
    }
  }

  UseGraph nodes_;
  std::vector<GlobalValue*> roots_;
  std::vector<GlobalValue*> exported_;
  std::vector<Part> parts_;
  std::uint64_t most_steps_ = 1'000'000;
};

}  // namespace

std::optional<std::vector<Part>>
partition(llvm::Module& module, const llvm::DenseSet<const GlobalValue*>& kept, bool inlines) {
  return Partitioner(module, kept).run(inlines);
}

}  // namespace wavejit
