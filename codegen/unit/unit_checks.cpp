#include "codegen/unit/unit_checks.h"

#include "codegen/ir/attributes.h"
#include "codegen/ir/queries.h"
#include "codegen/ir/source_line.h"
#include "codegen/prepare/targeting.h"
#include "codegen/unit/instruction_checks.h"
#include "support/text.h"
#include "target/intrinsic_features.h"

#include <wavejit/error.h>

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/Support/AMDGPUAddrSpace.h>
#include <llvm/Target/TargetMachine.h>

#include <set>

namespace wavejit {
namespace {

[[noreturn]] void reject_undefined(const llvm::GlobalValue& symbol, const llvm::Function* user) {
  const llvm::StringRef name = symbol.getName();
  std::string remedy = "Define it, or give a library that does with --link.";
  if (name.starts_with("__ocml_") || name.starts_with("__ockl_") || name.starts_with("__oclc_"))
    remedy = "These ROCm device libraries lack it; name newer ones in WAVEJIT_DEVICE_LIBS.";
  else if (name.starts_with("__nv_"))
    remedy = "That is NVIDIA's libdevice; AMD's functions are named __ocml_*.";
  else if (llvm::isa<llvm::Function>(symbol))
    remedy += " A GPU has no C library; its math functions are named like __ocml_cbrt_f64.";
  for (const llvm::User* use : symbol.users()) {
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(use);
    if (instruction == nullptr || instruction->getFunction() != user) continue;
    remedy += cite_source(*instruction);
    break;
  }
  throw LinkError(formatted("{} uses the undefined symbol {}. {}",
                            user != nullptr ? describe_place(*user) : "a global", in_quotes(name),
                            remedy),
                  kernel_name_for(symbol));
}

void check_defined(llvm::GlobalValue& symbol) {
  symbol.removeDeadConstantUsers();
  if (symbol.use_empty() || symbol.hasExternalWeakLinkage()) return;
  const auto users = functions_using(symbol);
  reject_undefined(symbol, users.empty() ? nullptr : users.front());
}

/// With what decides, beyond its types, whether a GPU has the instruction.
std::string describe_call(const llvm::CallBase& call) {
  const llvm::StringRef name = call.getCalledFunction()->getName();
  if (name.contains("buffer.atomic.fadd") && !call.use_empty())
    return name.str() + " with a result";
  const bool copies = name.contains(".load.lds") || name.starts_with("llvm.amdgcn.load.to.lds");
  const auto* size = copies ? llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(2)) : nullptr;
  return size != nullptr ? formatted("{} of {} bytes", name.str(), size->getZExtValue())
                         : name.str();
}

void check_availability(const llvm::Function& intrinsic, const llvm::TargetMachine& machine,
                        const TargetId& target) {
  std::set<std::pair<const llvm::Function*, std::string>> checked;
  for (const llvm::User* user : intrinsic.users()) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(user);
    if (call == nullptr || call->getCalledFunction() != &intrinsic) continue;
    const auto [entry, is_new] = checked.emplace(call->getFunction(), describe_call(*call));
    const auto& [caller, what] = *entry;
    if (is_new && lacks_intrinsic(*machine.getSubtargetImpl(*caller), what))
      reject_at(*call, formatted("uses {}, which {} lacks. Emit the IR for this GPU.", what,
                                 target.processor));
  }
}

void check_intrinsic(const llvm::Function& intrinsic, const llvm::TargetMachine& machine,
                     const TargetId& target) {
  if (!intrinsic.isTargetIntrinsic()) return;
  check_availability(intrinsic, machine, target);
  const bool is_odd = lacks_type(intrinsic);
  for (const llvm::Function* user : functions_using(intrinsic)) {
    if (is_odd) {
      reject(*user, formatted("uses {}, which {} lacks at that type, as every GPU does",
                              intrinsic.getName().str(), target.processor));
    }
    const auto lanes = stated_wave_size(*user).value_or(0);
    const auto id = intrinsic.getIntrinsicID();
    // The back end can give the low half of a wave's mask only for a constant vote.
    const bool compares = id == llvm::Intrinsic::amdgcn_icmp || id == llvm::Intrinsic::amdgcn_fcmp;
    const bool narrow_ballot =
        (compares || id == llvm::Intrinsic::amdgcn_ballot) &&
        intrinsic.getReturnType()->getScalarSizeInBits() < lanes &&
        llvm::any_of(
            intrinsic.users(),
            [&](const llvm::User* call) {
              const auto* instruction = llvm::dyn_cast<llvm::Instruction>(call);
              return instruction != nullptr && instruction->getFunction() == user &&
                     (compares || !llvm::isa<llvm::ConstantInt>(call->getOperand(0)));
            });
    const bool wrong_mask = id == llvm::Intrinsic::amdgcn_inverse_ballot &&
                            intrinsic.getArg(0)->getType()->getScalarSizeInBits() != lanes;
    if (narrow_ballot || wrong_mask) {
      reject(*user, formatted("uses {0}, whose mask does not fit a wave of {1} lanes. Use the i{1} "
                              "form.",
                              intrinsic.getName().str(), lanes));
    }
  }
}

std::uint64_t size_of(const llvm::GlobalVariable& variable) {
  return variable.getDataLayout().getTypeAllocSize(variable.getValueType());
}

/// The back end diagnoses too much LDS itself, but only while the total fits in 32 bits.
void check_lds_total(const llvm::Module& module, const TargetId& target) {
  constexpr std::uint64_t beyond_any_gpu = std::uint64_t{1} << 24U;
  llvm::DenseMap<const llvm::Function*, std::uint64_t> totals;
  for (const llvm::GlobalVariable& variable : module.globals()) {
    if (!is_lds(variable) || !variable.getValueType()->isSized()) continue;
    for (const llvm::Function* user : functions_using(variable)) {
      std::uint64_t& total = totals[user];
      total = llvm::SaturatingAdd(total, size_of(variable));
      if (total <= beyond_any_gpu) continue;
      reject(*user, formatted("needs at least {} bytes of LDS, far over the limit of {}. Use "
                              "smaller tiles, or global memory.",
                              total, target.processor));
    }
  }
}

}  // namespace

void check_optimised(llvm::Module& module, const llvm::TargetMachine& machine,
                     const TargetId& target) {
  for (llvm::GlobalVariable& variable : module.globals())
    if (variable.isDeclaration() && variable.hasAttribute(attributes::undefined))
      check_defined(variable);
  for (llvm::Function& function : module) {
    if (function.isIntrinsic())
      check_intrinsic(function, machine, target);
    else if (function.isDeclaration() && module.getModuleInlineAsm().empty())
      check_defined(function);
    check_instructions(function, machine);
  }
  check_lds_total(module, target);
}

std::uint64_t least_lds_bytes(const llvm::Function& kernel) {
  llvm::SmallPtrSet<const llvm::Value*, 8> counted;
  std::uint64_t total = 0;
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
    if (store == nullptr || store->getPointerAddressSpace() != llvm::AMDGPUAS::LOCAL_ADDRESS)
      continue;
    const auto* variable =
        llvm::dyn_cast<llvm::GlobalVariable>(llvm::getUnderlyingObject(store->getPointerOperand()));
    if (variable != nullptr && variable->hasInitializer() && counted.insert(variable).second)
      total += size_of(*variable);
  }
  return total;
}

}  // namespace wavejit
