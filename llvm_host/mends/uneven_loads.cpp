// A load of a constant vector as another type is folded by the bit cast that uneven_casts mends,
// through calls that cannot be wrapped. Where elements have an odd size, the load is left to run.
#include "llvm_host/mends/uneven_casts.h"
#include "llvm_host/mends/wrap.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GlobalVariable.h>

namespace wavejit::mends {
namespace {

using llvm::Constant;
using llvm::DataLayout;
using llvm::Type;

bool holds_odd_vectors(const Type* type) {
  if (!type->isVectorTy()) return llvm::any_of(type->subtypes(), holds_odd_vectors);
  return type->isIntOrIntVectorTy() && !llvm::isPowerOf2_32(type->getScalarSizeInBits());
}

bool may_be_uneven(const Type* stored, const Type* loaded) {
  return loaded->isVectorTy() && (holds_odd_vectors(stored) || holds_odd_vectors(loaded));
}

}  // namespace

bool may_load_unevenly(const llvm::Value* address, const Type* type) {
  if (!type->isVectorTy()) return false;
  const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(llvm::getUnderlyingObject(address));
  return global != nullptr && may_be_uneven(global->getValueType(), type);
}

WAVEJIT_WRAP(Constant*, load_from_value, (Constant*, Type*, const llvm::APInt&, const DataLayout&),
             "_ZN4llvm25ConstantFoldLoadFromConstEPNS_8ConstantEPNS_4TypeERKNS_5APIntERKNS_"
             "10DataLayoutE");
WAVEJIT_WRAP(Constant*, load_from_start_of_value, (Constant*, Type*, const DataLayout&),
             "_ZN4llvm25ConstantFoldLoadFromConstEPNS_8ConstantEPNS_4TypeERKNS_10DataLayoutE");
WAVEJIT_WRAP(Constant*, load_at_offset, (Constant*, Type*, llvm::APInt, const DataLayout&),
             "_ZN4llvm28ConstantFoldLoadFromConstPtrEPNS_8ConstantEPNS_4TypeENS_5APIntERKNS_"
             "10DataLayoutE");
WAVEJIT_WRAP(Constant*, load_at_address, (Constant*, Type*, const DataLayout&),
             "_ZN4llvm28ConstantFoldLoadFromConstPtrEPNS_8ConstantEPNS_4TypeERKNS_10DataLayoutE");

Constant* load_from_value(Constant* value, Type* type, const llvm::APInt& offset,
                          const DataLayout& layout) {
  if (may_be_uneven(value->getType(), type)) return nullptr;
  return stock_load_from_value(value, type, offset, layout);
}

Constant* load_from_start_of_value(Constant* value, Type* type, const DataLayout& layout) {
  if (may_be_uneven(value->getType(), type)) return nullptr;
  return stock_load_from_start_of_value(value, type, layout);
}

Constant* load_at_offset(Constant* address, Type* type, llvm::APInt offset,
                         const DataLayout& layout) {
  if (may_load_unevenly(address, type)) return nullptr;
  return stock_load_at_offset(address, type, std::move(offset), layout);
}

Constant* load_at_address(Constant* address, Type* type, const DataLayout& layout) {
  return may_load_unevenly(address, type) ? nullptr : stock_load_at_address(address, type, layout);
}

}  // namespace wavejit::mends
