// LLVM's lowering of buffer fat pointers has four faults. It leaves the success flag of a weak
// `cmpxchg` as poison, so every lane wins. The instruction never fails by chance, so it is made
// strong. And it steps through an array by the size of an element without its padding, so the
// second of `[2 x <3 x i32>]` is read from byte 12. Such an access is split into its elements.
// It lays a fat pointer out in memory as an `i160`, which is smaller, so the number in
// `{ptr addrspace(7), i32}` moves from byte 32 to byte 24. Such types give way to byte offsets.
// And it converts a stored fat pointer to that integer once, in a branch that a second store may
// not pass. Each store gets a conversion of its own.
#include "codegen/mends/mends.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

namespace wavejit::mends {
namespace {

bool is_fat(const llvm::Value* pointer) {
  return pointer->getType()->getPointerAddressSpace() == llvm::AMDGPUAS::BUFFER_FAT_POINTER;
}

bool has_padded_elements(llvm::Type* type, const llvm::DataLayout& layout) {
  if (!type->isAggregateType()) return false;
  return llvm::any_of(type->subtypes(), [&](llvm::Type* part) {
    return (type->isArrayTy() && layout.getTypeStoreSize(part) != layout.getTypeAllocSize(part)) ||
           has_padded_elements(part, layout);
  });
}

bool holds_fat_pointers(const llvm::Type* type) {
  if (!type->isPointerTy()) return llvm::any_of(type->subtypes(), holds_fat_pointers);
  return type->getPointerAddressSpace() == llvm::AMDGPUAS::BUFFER_FAT_POINTER ||
         type->getPointerAddressSpace() == llvm::AMDGPUAS::BUFFER_STRIDED_POINTER;
}

void count_in_bytes(llvm::AllocaInst& slot) {
  llvm::Type* type = slot.getAllocatedType();
  if (!holds_fat_pointers(type)) return;
  slot.setAllocatedType(llvm::ArrayType::get(llvm::Type::getInt8Ty(slot.getContext()),
                                             slot.getDataLayout().getTypeAllocSize(type)));
}

void count_in_bytes(llvm::GetElementPtrInst& step) {
  if (!holds_fat_pointers(step.getSourceElementType())) return;
  llvm::IRBuilder<> builder(&step);
  llvm::Value* offset = llvm::emitGEPOffset(&builder, step.getDataLayout(), &step);
  step.replaceAllUsesWith(
      builder.CreatePtrAdd(step.getPointerOperand(), offset, "", step.getNoWrapFlags()));
  step.eraseFromParent();
}

void store_as_integer(llvm::StoreInst& store) {
  llvm::Value* pointer = store.getValueOperand();
  if (!holds_fat_pointers(pointer->getType())) return;
  llvm::IRBuilder<> builder(&store);
  store.setOperand(
      0, builder.CreatePtrToInt(pointer, store.getDataLayout().getIntPtrType(pointer->getType())));
}

void split_aggregate(llvm::Instruction& access) {
  llvm::Type* type = llvm::getLoadStoreType(&access);
  const llvm::DataLayout& layout = access.getDataLayout();
  auto* store = llvm::dyn_cast<llvm::StoreInst>(&access);
  if (!type->isAggregateType()) {
    if (store != nullptr) store_as_integer(*store);
    return;
  }
  if (!holds_fat_pointers(type) &&
      !(is_fat(llvm::getLoadStorePointerOperand(&access)) && has_padded_elements(type, layout)))
    return;
  llvm::IRBuilder<> builder(&access);
  llvm::Value* whole = store != nullptr ? store->getValueOperand() : llvm::PoisonValue::get(type);
  const unsigned count =
      type->isArrayTy() ? type->getArrayNumElements() : type->getStructNumElements();
  for (unsigned i = 0; i < count; ++i) {
    const std::int64_t offset =
        layout.getIndexedOffsetInType(type, {builder.getInt32(0), builder.getInt32(i)});
    llvm::Value* address =
        builder.CreatePtrAdd(llvm::getLoadStorePointerOperand(&access), builder.getInt32(offset));
    const llvm::Align alignment =
        llvm::commonAlignment(llvm::getLoadStoreAlignment(&access), offset);
    llvm::Instruction* part = nullptr;
    if (store != nullptr) {
      part = builder.CreateAlignedStore(builder.CreateExtractValue(whole, i), address, alignment,
                                        access.isVolatile());
    } else {
      part = builder.CreateAlignedLoad(llvm::ExtractValueInst::getIndexedType(type, i), address,
                                       alignment, access.isVolatile());
      whole = builder.CreateInsertValue(whole, part, i);
    }
    split_aggregate(*part);
  }
  if (store == nullptr) access.replaceAllUsesWith(whole);
  access.eraseFromParent();
}

}  // namespace

void prepare_fat_pointers(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction :
         llvm::make_early_inc_range(llvm::instructions(function))) {
      if (auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction);
          swap != nullptr && is_fat(swap->getPointerOperand()))
        swap->setWeak(false);
      else if (auto* slot = llvm::dyn_cast<llvm::AllocaInst>(&instruction))
        count_in_bytes(*slot);
      else if (auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction))
        count_in_bytes(*step);
      else if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction))
        split_aggregate(instruction);
    }
  }
}

}  // namespace wavejit::mends
