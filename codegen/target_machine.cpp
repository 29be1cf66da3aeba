#include "codegen/target_machine.h"

#include "codegen/code_generator.h"
#include "codegen/llvm_setup.h"
#include "support/per_process.h"
#include "support/text.h"

#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <thread>

namespace wavejit {
namespace {

struct Pool {
  std::mutex mutex;
  std::list<BorrowedMachine::Kept> idle;  // newest first
  std::size_t most_idle = std::max(16U, 2 * std::thread::hardware_concurrency());
};

Pool& pool() {
  static PerProcess<Pool> instance;
  return instance.get();
}

std::unique_ptr<llvm::TargetMachine> create_machine(const TargetId& target, unsigned opt_level) {
  initialize_llvm();
  const llvm::Triple triple(amdgpu_triple);
  std::string error;
  const llvm::Target* backend = llvm::TargetRegistry::lookupTarget(triple, error);
  if (backend == nullptr) throw CompileError(error);
  llvm::TargetOptions options;
  options.UseInitArray = true;
  options.MCOptions.AsmVerbose = true;
  // Spelt as a kernel's own are, so that kernels and declarations share one subtarget.
  const std::string settings = target.features();
  const std::string features = formatted("{}{}+wavefrontsize{}", settings,
                                         settings.empty() ? "" : ",", target.default_wave_size());
  return std::unique_ptr<llvm::TargetMachine>(
      backend->createTargetMachine(triple, target.processor, features, options, llvm::Reloc::PIC_,
                                   std::nullopt, static_cast<llvm::CodeGenOptLevel>(opt_level)));
}

}  // namespace

BorrowedMachine::BorrowedMachine(const TargetId& target, unsigned opt_level)
    : kept_{.key = formatted("{} O{}", target.str(), opt_level)} {
  {
    Pool& machines = pool();
    const std::scoped_lock lock(machines.mutex);
    const auto found = std::ranges::find(machines.idle, kept_.key, &Kept::key);
    if (found != machines.idle.end()) {
      kept_ = std::move(*found);
      machines.idle.erase(found);
      return;
    }
  }
  kept_.machine = create_machine(target, opt_level);
}

BorrowedMachine::~BorrowedMachine() {
  Pool& machines = pool();
  const std::scoped_lock lock(machines.mutex);
  machines.idle.push_front(std::move(kept_));
  if (machines.idle.size() > machines.most_idle) machines.idle.pop_back();
}

}  // namespace wavejit
