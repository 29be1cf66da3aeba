#include "codegen/read/layout_checks.h"

#include "codegen/ir/queries.h"
#include "llvm_host/diagnostics.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/Error.h>

namespace wavejit {
namespace {

using llvm::dyn_cast;
using llvm::Type;

class LayoutChecker {
public:
  LayoutChecker(const llvm::DataLayout& stated, const llvm::DataLayout& ours)
      : stated_(stated), ours_(ours) {}

  void check(const llvm::GlobalVariable& variable) {
    place_ = &variable;
    check_whole(variable.getValueType());
    if (variable.hasInitializer()) check_operands(variable);
  }

  void check(const llvm::Function& function) {
    place_ = &function;
    for (const llvm::Argument& argument : function.args()) {
      if (Type* type = argument.getPointeeInMemoryValueType()) check_whole(type);
      if (is_kernel(function) && argument.getType()->isAggregateType())
        check_contents(argument.getType());
    }
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      if (const auto* slot = dyn_cast<llvm::AllocaInst>(&instruction))
        check_whole(slot->getAllocatedType());
      if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction))
        check_contents(llvm::getLoadStoreType(&instruction));
      check_operands(instruction);
    }
  }

private:
  static bool has_size(const Type* type) { return type->isSized() && !type->isScalableTy(); }

  void expect(Type* type, std::string_view what, std::uint64_t stated, std::uint64_t ours) const {
    if (stated == ours) return;
    std::string name;
    llvm::raw_string_ostream stream(name);
    type->print(stream);
    reject(*place_, formatted("depends on the layout of {}: {} is {} bytes in the module's data "
                              "layout, but {} in LLVM's for AMDGPU. Emit the IR with that layout, "
                              "or pad the type by hand.",
                              printed(name), what, stated, ours));
  }

  void check_size(Type* type) const {
    if (has_size(type))
      expect(type, "its size", stated_.getTypeAllocSize(type), ours_.getTypeAllocSize(type));
  }

  void check_field(llvm::StructType* type, unsigned field) const {
    if (!has_size(type)) return;
    const std::uint64_t stated = stated_.getStructLayout(type)->getElementOffset(field);
    const std::uint64_t ours = ours_.getStructLayout(type)->getElementOffset(field);
    if (stated != ours) expect(type, formatted("the offset of field {}", field), stated, ours);
  }

  /// Where each of its bytes lies. Padding at the end does not count.
  void check_contents(Type* type) {
    if (!has_size(type) || !checked_.insert(type).second) return;
    if (auto* record = dyn_cast<llvm::StructType>(type)) {
      for (unsigned field = 0; field < record->getNumElements(); ++field) {
        check_field(record, field);
        check_contents(record->getElementType(field));
      }
    } else if (type->isArrayTy()) {
      check_contents(type->getArrayElementType());
      if (type->getArrayNumElements() > 1) check_size(type->getArrayElementType());
    } else {
      expect(type, "its size", stated_.getTypeStoreSize(type), ours_.getTypeStoreSize(type));
    }
  }

  void check_whole(Type* type) {
    check_contents(type);
    check_size(type);
  }

  void check_steps(const llvm::GEPOperator& address) const {
    for (auto step = llvm::gep_type_begin(address); step != llvm::gep_type_end(address); ++step) {
      const auto* index = dyn_cast<llvm::Constant>(step.getOperand());
      if (llvm::StructType* record = step.getStructTypeOrNull())
        check_field(record, index->getUniqueInteger().getZExtValue());
      else if (index == nullptr || !index->isNullValue())
        check_size(step.getIndexedType());
    }
  }

  void check_operands(const llvm::User& user) {
    if (const auto* address = dyn_cast<llvm::GEPOperator>(&user)) check_steps(*address);
    for (const llvm::Value* operand : user.operands())
      if (llvm::isa<llvm::ConstantExpr, llvm::ConstantAggregate>(operand) &&
          constants_.insert(operand).second)
        check_operands(*llvm::cast<llvm::User>(operand));
  }

  const llvm::DataLayout& stated_;
  const llvm::DataLayout& ours_;
  const llvm::GlobalValue* place_ = nullptr;
  llvm::DenseSet<const Type*> checked_;
  llvm::DenseSet<const llvm::Value*> constants_;
};

}  // namespace

void check_layout(const llvm::Module& module, std::string_view stated) {
  if (stated.empty() || stated == module.getDataLayoutStr()) return;
  llvm::Expected<llvm::DataLayout> layout = llvm::DataLayout::parse(stated);
  if (!layout)
    throw ParseError("the module's data layout is invalid: " + llvm::toString(layout.takeError()));
  if (layout->isBigEndian())
    throw CompileError("the module's data layout is big-endian, but an AMD GPU is little-endian");
  LayoutChecker checker(*layout, module.getDataLayout());
  for (const llvm::GlobalVariable& variable : module.globals()) checker.check(variable);
  for (const llvm::Function& function : module) checker.check(function);
}

}  // namespace wavejit
