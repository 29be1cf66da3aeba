#include "emulator/lower/traffic.h"

#include <llvm/Analysis/MemoryLocation.h>
#include <llvm/Analysis/ValueTracking.h>

namespace wavejit::emulator {
namespace {

using llvm::dyn_cast;
using llvm::Instruction;

unsigned kind_of(const Instruction& access) {
  if (llvm::isa<llvm::AtomicRMWInst>(access) && access.use_empty()) return Access::tallies;
  const auto* load = dyn_cast<llvm::LoadInst>(&access);
  return load == nullptr && access.mayWriteToMemory() ? Access::writes : Access::reads;
}

Access access_at(unsigned kind, const llvm::MemoryLocation& place) {
  return {kind, place.Ptr, place.Size.isPrecise() ? place.Size.getValue().getKnownMinValue() : 0};
}

}  // namespace

Traffic::Traffic(const Lowering& lowering, Memory memory) : lowering_(lowering), memory_(memory) {
  for (const Instruction* instruction : lowering.instructions())
    if (const auto* cast = dyn_cast<llvm::AddrSpaceCastInst>(instruction))
      flat_lds_ |= cast->getSrcAddressSpace() == space::lds;
}

llvm::SmallVector<Access, 2> Traffic::accesses_of(const Instruction& instruction) const {
  llvm::SmallVector<Access, 2> found;
  if (!instruction.mayReadOrWriteMemory()) return found;
  if (lowering_.is_trusted(instruction)) {
    const auto buffer = lowering_.buffer_accesses.find(&instruction);
    if (memory_ == Memory::global && buffer != lowering_.buffer_accesses.end())
      found.push_back({kind_of(instruction), buffer->second.base, buffer->second.size});
    return found;
  }
  if (const auto* copy = dyn_cast<llvm::MemTransferInst>(&instruction))
    found.push_back(access_at(Access::reads, llvm::MemoryLocation::getForSource(copy)));
  if (const auto* fill = dyn_cast<llvm::MemIntrinsic>(&instruction))
    found.push_back(access_at(Access::writes, llvm::MemoryLocation::getForDest(fill)));
  else if (const auto place = llvm::MemoryLocation::getOrNone(&instruction))
    found.push_back(access_at(kind_of(instruction), *place));
  llvm::erase_if(found, [&](const Access& access) { return !may_reach(access.pointer); });
  return found;
}

unsigned Traffic::of(const Instruction& instruction) const {
  unsigned kinds = 0;
  for (const Access& access : accesses_of(instruction)) kinds |= access.kind;
  return kinds;
}

bool Traffic::may_reach(const llvm::Value* pointer) const {
  const llvm::Value* object = llvm::getUnderlyingObject(pointer, 32);
  unsigned where = pointer->getType()->getPointerAddressSpace();
  if (where == space::flat) where = object->getType()->getPointerAddressSpace();
  const auto* variable = dyn_cast<llvm::GlobalVariable>(object);
  if (llvm::isa<llvm::AllocaInst>(object) || (variable != nullptr && variable->isConstant()))
    return false;
  if (memory_ == Memory::global) return where == space::flat || where == space::global;
  const auto* argument = dyn_cast<llvm::Argument>(object);
  return where == space::lds || (where == space::flat && flat_lds_ &&
                                 (argument == nullptr || !is_kernel(*argument->getParent())));
}

}  // namespace wavejit::emulator
