#include "codegen/unit/instruction_checks.h"

#include "codegen/ir/source_line.h"
#include "llvm_host/diagnostics.h"
#include "support/text.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

#include <array>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/Target/TargetMachine.h>

namespace wavejit {
namespace {

using llvm::dyn_cast;
using llvm::isa;
namespace space = llvm::AMDGPUAS;

/// Each stands for all intrinsics whose names start with it.
constexpr auto host_intrinsics = std::to_array<llvm::StringRef>({
    "llvm.addressofreturnaddress",
    "llvm.adjust.trampoline",
    "llvm.alloc.token",
    "llvm.clmul.v",
    "llvm.eh.dwarf.cfa",
    "llvm.frameaddress",
    "llvm.sponentry",
});

bool is_wider_than_double(const llvm::Value* value) {
  return value->getType()->isFPOrFPVectorTy() && value->getType()->getScalarSizeInBits() > 64;
}

void check_arithmetic(const llvm::Instruction& instruction) {
  if (!isa<llvm::BinaryOperator, llvm::FCmpInst, llvm::FPExtInst, llvm::FPTruncInst>(instruction))
    return;
  if (is_wider_than_double(&instruction) || is_wider_than_double(instruction.getOperand(0))) {
    reject_at(instruction,
              formatted("computes with a type wider than double, which a GPU lacks: {}",
                        printed(instruction)));
  }
}

void check_scope(const llvm::Instruction& instruction) {
  const auto id = llvm::getAtomicSyncScopeID(&instruction);
  const llvm::StringRef name =
      id ? instruction.getContext().getSyncScopeName(*id).value_or("") : "";
  llvm::StringRef scope = name;
  if (scope.consume_back("one-as")) scope.consume_back("-");
  if (llvm::is_contained({"", "agent", "cluster", "workgroup", "wavefront", "singlethread"}, scope))
    return;
  reject_at(instruction,
            formatted("uses the unknown syncscope {}. AMD's are agent, workgroup and wavefront.",
                      in_quotes(name)));
}

void check_resource_arithmetic(const llvm::Instruction& instruction) {
  const auto* step = dyn_cast<llvm::GetElementPtrInst>(&instruction);
  if (step == nullptr || step->getAddressSpace() != space::BUFFER_RESOURCE) return;
  reject_at(instruction, "has a getelementptr on a buffer resource, which is no address. "
                         "Cast it to address space 7 first.");
}

void check_relocation(const llvm::Instruction& instruction) {
  const auto* call = dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (call == nullptr || call->getIntrinsicID() != llvm::Intrinsic::amdgcn_reloc_constant) return;
  const auto* node = dyn_cast<llvm::MDNode>(
      llvm::cast<llvm::MetadataAsValue>(call->getArgOperand(0))->getMetadata());
  if (node == nullptr || node->getNumOperands() == 0 ||
      !llvm::isa_and_nonnull<llvm::MDString>(node->getOperand(0)))
    reject_at(instruction, "gives llvm.amdgcn.reloc.constant no symbol's name");
}

void check_access(const llvm::Instruction& instruction, const llvm::TargetMachine& machine) {
  const bool updates = isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction);
  const llvm::Value* pointer =
      updates ? instruction.getOperand(0) : llvm::getLoadStorePointerOperand(&instruction);
  if (pointer == nullptr) return;
  const llvm::Function& place = *instruction.getFunction();
  const unsigned where = pointer->getType()->getPointerAddressSpace();
  if (where == space::BUFFER_RESOURCE || where > space::MAX_AMDGPU_ADDRESS)
    reject_at(instruction,
              formatted("accesses address space {}, which is no memory on an AMD GPU", where));
  if (where == space::REGION_ADDRESS &&
      !(updates && machine.getSubtargetImpl(place)->checkFeatures("+gds,-gfx10-insts")))
    reject_at(instruction,
              "accesses GDS (address space 2), where LLVM has only atomics, up to gfx908");
  if (!isa<llvm::LoadInst>(instruction) &&
      (where == space::CONSTANT_ADDRESS || where == space::CONSTANT_ADDRESS_32BIT))
    reject_at(instruction, "stores to the constant address space, which is read-only");
  if (!instruction.isAtomic()) return;
  llvm::Type* type =
      updates ? instruction.getOperand(1)->getType() : llvm::getLoadStoreType(&instruction);
  const std::uint64_t bits = place.getDataLayout().getTypeSizeInBits(type);
  if (bits > 64)
    reject_at(instruction, formatted("has an atomic of {} bits; the widest has 64", bits));
}

void check_host_intrinsic(const llvm::Instruction& instruction) {
  const auto* call = dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (call == nullptr || call->getCalledFunction()->isTargetIntrinsic()) return;
  const llvm::StringRef name = call->getCalledFunction()->getName();
  if (llvm::any_of(host_intrinsics, [&](llvm::StringRef it) { return name.starts_with(it); }))
    reject_at(instruction,
              formatted("uses {}, which the AMDGPU back end cannot lower", name.str()));
}

}  // namespace

void check_instructions(const llvm::Function& function, const llvm::TargetMachine& machine) {
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    check_arithmetic(instruction);
    check_access(instruction, machine);
    check_resource_arithmetic(instruction);
    check_relocation(instruction);
    if (instruction.isAtomic()) check_scope(instruction);
    check_host_intrinsic(instruction);
  }
}

}  // namespace wavejit
