#include "codegen/ir/queries.h"

#include "llvm_host/diagnostics.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

namespace wavejit {

bool is_lds(const llvm::GlobalValue& value) {
  return value.getAddressSpace() == llvm::AMDGPUAS::LOCAL_ADDRESS ||
         value.getAddressSpace() == llvm::AMDGPUAS::REGION_ADDRESS;
}

std::vector<const llvm::Value*> holders_of(const llvm::Value& value) {
  llvm::SetVector<const llvm::Value*, std::vector<const llvm::Value*>> holders;
  holders.insert(&value);
  for (std::size_t i = 0; i < holders.size(); ++i)
    for (const llvm::User* user : holders[i]->users())
      if (llvm::isa<llvm::Constant>(user)) holders.insert(user);
  return holders.takeVector();
}

std::vector<llvm::GlobalValue*> globals_used_by(llvm::GlobalObject& object) {
  llvm::SetVector<llvm::GlobalValue*, std::vector<llvm::GlobalValue*>> globals;
  llvm::SmallPtrSet<const llvm::Value*, 16> seen;
  const auto add_operands = [&](llvm::User& user, const auto& again) -> void {
    for (llvm::Value* operand : user.operands()) {
      if (auto* global = llvm::dyn_cast<llvm::GlobalValue>(operand))
        globals.insert(global);
      else if (llvm::isa<llvm::ConstantExpr, llvm::ConstantAggregate>(operand) &&
               seen.insert(operand).second)
        again(*llvm::cast<llvm::User>(operand), again);
    }
  };
  add_operands(object, add_operands);
  if (auto* function = llvm::dyn_cast<llvm::Function>(&object)) {
    for (llvm::Instruction& instruction : llvm::instructions(*function)) {
      add_operands(instruction, add_operands);
      globals.insert_range(listed_callees(instruction));
    }
  }
  return globals.takeVector();
}

llvm::SmallVector<llvm::Function*> listed_callees(const llvm::Instruction& call) {
  llvm::SmallVector<llvm::Function*> callees;
  if (const llvm::MDNode* list = call.getMetadata(llvm::LLVMContext::MD_callees))
    for (const llvm::MDOperand& operand : list->operands())
      if (auto* callee = llvm::mdconst::dyn_extract_or_null<llvm::Function>(operand))
        callees.push_back(callee);
  return callees;
}

std::string calling_convention_name(unsigned convention, llvm::LLVMContext& context) {
  if (convention == llvm::CallingConv::C) return "ccc";
  // Only LLVM's printer knows the names.
  llvm::Module module("", context);
  llvm::Function* sample =
      llvm::Function::Create(llvm::FunctionType::get(llvm::Type::getVoidTy(context), false),
                             llvm::GlobalValue::ExternalLinkage, "f", module);
  sample->setCallingConv(convention);
  return llvm::StringRef(printed(*sample))
      .split("declare ")
      .second.split(" void")
      .first.trim()
      .str();
}

std::vector<const llvm::Function*> functions_using(const llvm::Value& value) {
  llvm::SetVector<const llvm::Function*, std::vector<const llvm::Function*>> functions;
  for (const llvm::Value* holder : holders_of(value))
    for (const llvm::User* user : holder->users())
      if (const auto* instruction = llvm::dyn_cast<llvm::Instruction>(user))
        functions.insert(instruction->getFunction());
  return functions.takeVector();
}

const llvm::Function* kernel_reaching(const llvm::GlobalValue& value) {
  llvm::SmallSetVector<const llvm::GlobalValue*, 8> reached;
  reached.insert(&value);
  for (std::size_t i = 0; i < reached.size(); ++i) {
    if (is_kernel(*reached[i])) return llvm::cast<llvm::Function>(reached[i]);
    reached.insert_range(functions_using(*reached[i]));
  }
  return nullptr;
}

std::vector<llvm::Function*> direct_call_tree(llvm::Function& kernel) {
  llvm::SetVector<llvm::Function*, std::vector<llvm::Function*>> tree;
  tree.insert(&kernel);
  for (std::size_t i = 0; i < tree.size(); ++i) {
    for (llvm::Instruction& instruction : llvm::instructions(*tree[i])) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
      if (callee != nullptr && !callee->isDeclaration()) tree.insert(callee);
    }
  }
  return tree.takeVector();
}

std::string describe_place(const llvm::GlobalValue& value) {
  if (is_kernel(value)) return "kernel " + in_quotes(value.getName());
  std::string place =
      (llvm::isa<llvm::Function>(value) ? "function " : "global ") + in_quotes(value.getName());
  const llvm::Function* kernel = kernel_reaching(value);
  if (kernel == nullptr) return place;
  return formatted("{}, which kernel {} uses,", place, in_quotes(kernel->getName()));
}

std::string kernel_name_for(const llvm::GlobalValue& value) {
  const llvm::Function* kernel = kernel_reaching(value);
  return kernel != nullptr ? kernel->getName().str() : "";
}

void reject(const llvm::GlobalValue& place, std::string_view fault) {
  throw CompileError(formatted("{} {}", describe_place(place), fault), kernel_name_for(place));
}

}  // namespace wavejit
