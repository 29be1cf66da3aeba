#include "codegen/unit/choices.h"

#include "codegen/ir/attributes.h"
#include "codegen/ir/queries.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

namespace wavejit {
namespace {

/// Schedules again and again for fewer registers. Of LLVM's strategies, it spilled the least.
constexpr const char* thrifty_scheduler = "iterative-maxocc";

void bound_interleave(llvm::Function& kernel, unsigned bound) {
  for (llvm::Function* function : functions_run_by(kernel)) {
    const std::uint64_t own =
        function->getFnAttributeAsParsedInteger(attributes::interleave_bound, bound);
    function->addFnAttr(attributes::interleave_bound,
                        std::to_string(std::min<std::uint64_t>(own, bound)));
  }
}

/// The block that the caller or the IR has stated, if LLVM allows for a larger one.
std::optional<unsigned> stated_block(const llvm::Function& kernel) {
  const attributes::Range allowed = attributes::read_block_size(kernel);
  std::uint64_t size = kernel.getFnAttributeAsParsedInteger(attributes::retry_block_size, 0);
  if (const auto block = attributes::read_required_block(kernel))
    size = std::uint64_t{(*block)[0]} * (*block)[1] * (*block)[2];
  if (size < allowed.least || size >= allowed.most) return std::nullopt;
  return size;
}

/// A limit on registers is a waves-per-EU target in other words.
bool has_waves_target(const llvm::Function& kernel) {
  return attributes::read_range(kernel, attributes::waves_per_eu, {.least = 1}).least > 1 ||
         kernel.hasFnAttribute(attributes::vgprs) || kernel.hasFnAttribute(attributes::sgprs);
}

void drop_waves_target(llvm::Function& kernel) {
  for (llvm::Function* function : functions_run_by(kernel))
    for (const char* name : {attributes::waves_per_eu, attributes::vgprs, attributes::sgprs})
      function->removeFnAttr(name);
}

/// Only unrolling such a loop lets its array live in registers.
bool indexes_private_array(const llvm::Loop& loop) {
  return llvm::any_of(loop.blocks(), [](const llvm::BasicBlock* block) {
    return llvm::any_of(*block, [](const llvm::Instruction& instruction) {
      const auto* element = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction);
      return element != nullptr && !element->hasAllConstantIndices() &&
             llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(element));
    });
  });
}

template <class Action>
void for_each_unrollable_loop(llvm::Function& kernel, Action action) {
  for (llvm::Function* function : functions_run_by(kernel)) {
    const llvm::DominatorTree dominators(*function);
    const llvm::LoopInfo loops(dominators);
    for (llvm::Loop* loop : loops.getLoopsInPreorder())
      if (!llvm::getBooleanLoopAttribute(loop, "llvm.loop.unroll.disable") &&
          !indexes_private_array(*loop))
        action(*loop);
  }
}

void apply_repair(llvm::Function& kernel, Repair repair) {
  switch (repair) {
  case Repair::no_hints: bound_interleave(kernel, 0); break;
  case Repair::stated_block:
    if (const auto size = stated_block(kernel))
      attributes::write_range(kernel, attributes::block_size,
                              {.least = attributes::read_block_size(kernel).least, .most = *size});
    break;
  case Repair::fewer_waves: drop_waves_target(kernel); break;
  case Repair::less_unrolling:
    for_each_unrollable_loop(kernel, [](llvm::Loop& loop) { loop.setLoopAlreadyUnrolled(); });
    break;
  case Repair::other_scheduler: kernel.addFnAttr(attributes::scheduling, thrifty_scheduler); break;
  }
}

}  // namespace

std::string_view describe(Repair repair) {
  switch (repair) {
  case Repair::no_hints: return "no hints";
  case Repair::stated_block: return "the stated block size";
  case Repair::fewer_waves: return "a lower waves-per-EU target";
  case Repair::less_unrolling: return "less unrolling";
  case Repair::other_scheduler: break;
  }
  return "another scheduling strategy";
}

void apply_choices(llvm::Module& module, const Choices& choices) {
  for (const auto& [name, choice] : choices) {
    llvm::Function* kernel = module.getFunction(name);
    if (kernel == nullptr || !is_kernel(*kernel)) continue;
    if (choice.interleave_bound) bound_interleave(*kernel, *choice.interleave_bound);
    for (const Repair repair : choice.repairs) apply_repair(*kernel, repair);
  }
}

std::set<Repair> possible_repairs(llvm::Function& kernel) {
  std::set<Repair> repairs;
  if (stated_block(kernel)) repairs.insert(Repair::stated_block);
  if (has_waves_target(kernel)) repairs.insert(Repair::fewer_waves);
  for_each_unrollable_loop(kernel, [&](llvm::Loop&) { repairs.insert(Repair::less_unrolling); });
  if (kernel.getFnAttribute(attributes::scheduling).getValueAsString() != thrifty_scheduler)
    repairs.insert(Repair::other_scheduler);
  return repairs;
}

std::vector<llvm::Function*> functions_run_by(llvm::Function& kernel) {
  std::vector<llvm::Function*> functions = direct_call_tree(kernel);
  const bool calls_through_pointer = llvm::any_of(functions, [](llvm::Function* function) {
    return llvm::any_of(llvm::instructions(*function), [](const llvm::Instruction& instruction) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      return call != nullptr && !call->isInlineAsm() && call->getCalledFunction() == nullptr;
    });
  });
  if (!calls_through_pointer) return functions;
  functions = {&kernel};
  for (llvm::Function& function : *kernel.getParent())
    if (!function.isDeclaration() && !is_kernel(function)) functions.push_back(&function);
  return functions;
}

}  // namespace wavejit
