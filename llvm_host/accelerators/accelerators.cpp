#include "llvm_host/accelerators/accelerators.h"

#include <llvm/CodeGen/Passes.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Pass.h>

namespace wavejit {
namespace {

class Boundary final : public llvm::FunctionPass {
public:
  explicit Boundary(AcceleratedPass next) : FunctionPass(id), next_(next) {}

  void getAnalysisUsage(llvm::AnalysisUsage& usage) const override { usage.setPreservesAll(); }
  bool runOnFunction(llvm::Function& /*function*/) override {
    Acceleration* acceleration = Acceleration::current();
    if (acceleration == nullptr) return false;
    acceleration->pass = next_;
    acceleration->forget(Accelerator::poison_reuse);
    return false;
  }

private:
  static inline char id = 0;
  AcceleratedPass next_;
};

AcceleratedPass kind_of(const llvm::Pass& pass) {
  if (pass.getPassID() == &llvm::MachineSchedulerID) return AcceleratedPass::scheduler;
  return pass.getPassName() == "Straight line strength reduction"
             ? AcceleratedPass::strength_reduction
             : AcceleratedPass::other;
}

}  // namespace

Acceleration::Acceleration(bool on) { current_ = on ? this : nullptr; }
Acceleration::~Acceleration() { current_ = nullptr; }

std::uint64_t& uses_of(Accelerator accelerator) {
  thread_local std::array<std::uint64_t, static_cast<std::size_t>(Accelerator::count)> uses{};
  return uses[static_cast<std::size_t>(accelerator)];
}

void add_accelerated(llvm::legacy::PassManagerBase& passes, llvm::Pass* pass, bool has_variables) {
  // It follows every register through every instruction, though there is no variable to locate.
  if (pass->getPassID() == &llvm::LiveDebugValuesID && !has_variables) {
    ++uses_of(Accelerator::debug_values);
    delete pass;
    return;
  }
  const AcceleratedPass kind = kind_of(*pass);
  if (kind != AcceleratedPass::other) passes.add(new Boundary(kind));
  passes.add(pass);
  if (kind != AcceleratedPass::other) passes.add(new Boundary(AcceleratedPass::other));
}

bool has_debug_variables(const llvm::Module& module) {
  if (module.debug_compile_units().empty()) return false;
  return llvm::any_of(module, [](const llvm::Function& function) {
    return llvm::any_of(llvm::instructions(function),
                        [](const llvm::Instruction& it) { return it.hasDbgRecords(); });
  });
}

}  // namespace wavejit
