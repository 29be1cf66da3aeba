// LLVM's lowering of buffer fat pointers has two faults. It leaves the success flag of a weak
// `cmpxchg` as poison, so every lane wins. The instruction never fails by chance, so it is made
// strong. And it steps through an array by the size of an element without its padding, so the
// second of `[2 x <3 x i32>]` is read from byte 12. Such an access is split into its elements.
#include "codegen/mends/mends.h"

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

void split(llvm::Instruction& access) {
  llvm::Type* type = llvm::getLoadStoreType(&access);
  const llvm::DataLayout& layout = access.getDataLayout();
  if (!has_padded_elements(type, layout)) return;
  llvm::IRBuilder<> builder(&access);
  auto* store = llvm::dyn_cast<llvm::StoreInst>(&access);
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
    split(*part);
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
      if (const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&instruction);
          pointer != nullptr && is_fat(pointer))
        split(instruction);
    }
  }
}

}  // namespace wavejit::mends
