#include "codegen/ir/unit_text.h"

#include "codegen/ir/queries.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Support/raw_ostream.h>

namespace wavejit {
namespace {

void move_to(llvm::Module& module, llvm::GlobalValue& value) {
  value.removeFromParent();
  if (auto* function = llvm::dyn_cast<llvm::Function>(&value))
    module.getFunctionList().push_back(function);
  else if (auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&value))
    module.insertGlobalVariable(variable);
  else
    module.insertAlias(llvm::cast<llvm::GlobalAlias>(&value));
}

void copy_named_metadata(const llvm::Module& from, llvm::Module& to) {
  for (const llvm::StringRef name : {"llvm.module.flags", "llvm.dbg.cu", "llvm.ident",
                                     "llvm.errno.tbaa", "opencl.ocl.version"}) {
    const llvm::NamedMDNode* list = from.getNamedMetadata(name);
    if (list == nullptr) continue;
    llvm::NamedMDNode* copy = to.getOrInsertNamedMetadata(name);
    for (const llvm::MDNode* node : list->operands())
      copy->addOperand(const_cast<llvm::MDNode*>(node));  // NOLINT: shared within one context
  }
  // Its presence gives kernels the buffer's hidden argument; the link adds the formats.
  if (from.getNamedMetadata("llvm.printf.fmts") != nullptr)
    to.getOrInsertNamedMetadata("llvm.printf.fmts");
}

void hide_from_metadata(llvm::GlobalValue& value) {
  for (const llvm::Value* holder : holders_of(value))
    if (holder->isUsedByMetadata())
      llvm::ValueAsMetadata::handleRAUW(const_cast<llvm::Value*>(holder),  // NOLINT: ours to change
                                        llvm::PoisonValue::get(holder->getType()));
}

}  // namespace

void remove_incidental_names(llvm::Module& module) {
  module.setModuleIdentifier("");
  module.setSourceFileName("");
  for (llvm::StructType* type : module.getIdentifiedStructTypes()) type->setName("");
  const unsigned source_location = module.getContext().getMDKindID("srcloc");
  for (llvm::Function& function : module) {
    // A kernel's argument names go into the metadata note.
    if (!is_kernel(function))
      for (llvm::Argument& argument : function.args()) argument.setName("");
    for (llvm::BasicBlock& block : function) {
      if (block.hasName()) block.setName("");
      for (llvm::Instruction& instruction : block) {
        if (instruction.hasName()) instruction.setName("");
        if (!llvm::isa<llvm::CallBase>(instruction)) continue;
        instruction.setMetadata(source_location, nullptr);
      }
    }
  }
}

void prepare_for_extraction(llvm::Module& module) {
  // These lists alone may go on naming globals: a unit holds all that they name.
  std::vector<std::pair<llvm::Instruction*, llvm::SmallVector<llvm::Function*>>> lists;
  for (llvm::Function& function : module)
    for (llvm::Instruction& instruction : llvm::instructions(function))
      if (instruction.hasMetadata(llvm::LLVMContext::MD_callees))
        lists.emplace_back(&instruction, listed_callees(instruction));
  for (llvm::GlobalObject& object : module.global_objects()) {
    object.setComdat(nullptr);  // ours is the last link, and the split leaves it no choices
    object.setMetadata(llvm::LLVMContext::MD_associated, nullptr);
    hide_from_metadata(object);
  }
  for (const auto& [call, callees] : lists)
    call->setMetadata(llvm::LLVMContext::MD_callees,
                      llvm::MDBuilder(module.getContext()).createCallees(callees));
}

std::string print_unit(llvm::Module& module, llvm::ArrayRef<llvm::GlobalValue*> members) {
  // The members are lent to the unit, which costs far less than cloning them.
  llvm::Module unit("", module.getContext());
  unit.setTargetTriple(module.getTargetTriple());
  unit.setDataLayout(module.getDataLayout());
  copy_named_metadata(module, unit);
  for (llvm::GlobalValue* member : members) move_to(unit, *member);
  std::string text = print_module(unit);
  for (llvm::GlobalValue* member : members) move_to(module, *member);
  return text;
}

std::string print_module(const llvm::Module& module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  stream.SetBuffered();
  module.print(stream, nullptr);
  stream.flush();
  return text;
}

}  // namespace wavejit
