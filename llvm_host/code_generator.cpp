#include "llvm_host/code_generator.h"

#include "llvm_host/accelerators/accelerators.h"
#include "llvm_host/early_stop.h"
#include "llvm_host/mends/mends.h"
#include "llvm_host/setup.h"
#include "llvm_host/target_machine.h"
#include "support/per_process.h"
#include "support/stop.h"
#include "support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/RuntimeLibcallInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/RegisterClassInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>
#include <llvm/Pass.h>
#include <llvm/Target/TargetMachine.h>

#include <mutex>

namespace wavejit {
namespace {

/// Sees each pass on its way from LLVM's pipeline into the manager.
class PassFilter final : public llvm::legacy::PassManagerBase {
public:
  explicit PassFilter(std::function<void(llvm::Pass*)> on_pass) : on_pass_(std::move(on_pass)) {}
  void add(llvm::Pass* pass) override { on_pass_(pass); }

private:
  std::function<void(llvm::Pass*)> on_pass_;
};

bool is_inline_assembly(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  return call != nullptr && call->isInlineAsm();
}

/// LLVM prints the name in this one directive bare, and then cannot read an odd one back.
std::string quote_kernel_names(llvm::StringRef assembly) {
  constexpr llvm::StringRef directive = "\n\t.amdhsa_kernel ";
  const auto is_plain = [](char it) { return llvm::isAlnum(it) || it == '_' || it == '.'; };
  std::string text;
  for (std::size_t at = 0; (at = assembly.find(directive)) != llvm::StringRef::npos;) {
    text += assembly.take_front(at + directive.size());
    const llvm::StringRef name = assembly.substr(at + directive.size()).split('\n').first;
    assembly = assembly.substr(at + directive.size() + name.size());
    if (llvm::all_of(name, is_plain)) {
      text += name;
      continue;
    }
    text += '"';
    for (const char letter : name)
      text.append(letter == '"' || letter == '\\' ? 1 : 0, '\\') += letter;
    text += '"';
  }
  return text.append(assembly);
}

}  // namespace

CodeGenerator::CodeGenerator(llvm::TargetMachine& machine, const CodeGeneration& how,
                             const llvm::Module& sample)
    : how_(how) {
  passes_->add(new llvm::TargetLibraryInfoWrapperPass(machine.getTargetTriple()));
  passes_->add(new llvm::RuntimeLibraryInfoWrapper(machine.getTargetTriple()));
  const bool has_variables = has_debug_variables(sample);
  const auto add = [&](llvm::Pass* pass) { passes_->add(pass); };
  PassFilter filter([&](llvm::Pass* pass) {
    const void* const id = pass->getPassID();
    mends::add_passes(mends::Side::before, id, machine, add);
    if (is_slow_pass(*pass)) passes_->add(make_stop_check());
    const bool checks = how.stops_at_spills && id == &llvm::MachineSchedulerID;
    if (checks) passes_->add(make_pressure_check(/*is_scheduled=*/false, verdict_));
    if (how.accelerated)
      add_accelerated(*passes_, pass, has_variables);
    else
      passes_->add(pass);
    if (checks) passes_->add(make_pressure_check(/*is_scheduled=*/true, verdict_));
    mends::add_passes(mends::Side::after, id, machine, add);
  });
  using llvm::CodeGenFileType;
  const auto type =
      how.kind == Emission::object ? CodeGenFileType::ObjectFile : CodeGenFileType::AssemblyFile;
  if (machine.addPassesToEmitFile(filter, stream_, nullptr, type))
    throw CompileError("this LLVM cannot emit AMDGPU code");
}

GeneratedCode CodeGenerator::run(llvm::Module& module) {
  std::string fatal;
  bool lacked_memory = false;
  try {
    // The scheduler keeps its findings for this intrinsic in static variables.
    static PerProcess<std::mutex> mutex;
    std::unique_lock lock(mutex.get(), std::defer_lock);
    if (module.getFunction("llvm.amdgcn.iglp.opt") != nullptr) lock.lock();
    const Acceleration acceleration(how_.accelerated);
    guarded([&] { passes_->run(module); });
  } catch (const FatalError& error) {
    fatal = error.what();
  } catch (const std::bad_alloc&) {
    lacked_memory = true;
  }
  // Now that the lock is free.
  if (lacked_memory) abandon_guarded_work_for_lack_of_memory();
  if (!fatal.empty()) abandon_guarded_work(fatal.c_str());
  throw_if_stopped();
  if (how_.kind == Emission::assembly) passes_.reset();  // the printer flushes as it is destroyed
  GeneratedCode code{how_.kind == Emission::assembly ? quote_kernel_names(output_)
                                                     : std::string(output_),
                     verdict_};
  output_.clear();
  return code;
}

std::optional<std::string> CodeGenerator::sharing_class(const llvm::Module& module,
                                                        const CodeGeneration& how) {
  if (how.kind != Emission::object) return std::nullopt;
  // Assembly can define macros and change the assembler's modes, and unwind tables latch.
  if (!module.getModuleInlineAsm().empty()) return std::nullopt;
  for (const llvm::Function& function : module)
    if (function.hasUWTable() || llvm::any_of(llvm::instructions(function), is_inline_assembly))
      return std::nullopt;
  const bool debug_info = !module.debug_compile_units().empty();
  return formatted("{} {} {} {} {} {} {}", abi_version(module), debug_info,
                   debug_info && module.empty(), module.getDwarfVersion(),
                   has_debug_variables(module), how.accelerated, how.stops_at_spills);
}

void analyse_registers(llvm::RegisterClassInfo&, const llvm::MachineFunction&, bool) asm(
    "__real__ZN4llvm17RegisterClassInfo20runOnMachineFunctionERKNS_15MachineFunctionEb");
void analyse_registers_afresh(llvm::RegisterClassInfo&, const llvm::MachineFunction&, bool) asm(
    "__wrap__ZN4llvm17RegisterClassInfo20runOnMachineFunctionERKNS_15MachineFunctionEb");

/// The linker sends the passes' calls here. LLVM would keep the last function's register pressure
/// limits, which follow its occupancy, so a kernel's code would depend on what was compiled before.
void analyse_registers_afresh(llvm::RegisterClassInfo& info, const llvm::MachineFunction& function,
                              bool reverse) {
  info = llvm::RegisterClassInfo();
  // Each run of the allocator starts here.
  if (Acceleration* acceleration = Acceleration::current()) {
    acceleration->forget(Accelerator::interference);
    acceleration->forget(Accelerator::evictions);
  }
  analyse_registers(info, function, reverse);
}

}  // namespace wavejit
