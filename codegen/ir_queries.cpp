#include "codegen/ir_queries.h"

#include "support/text.h"

#include <wavejit/error.h>

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

namespace wavejit {

bool is_lds(const llvm::GlobalValue& value) {
  return value.getAddressSpace() == llvm::AMDGPUAS::LOCAL_ADDRESS ||
         value.getAddressSpace() == llvm::AMDGPUAS::REGION_ADDRESS;
}

std::vector<const llvm::Function*> functions_using(const llvm::Value& value) {
  llvm::SetVector<const llvm::Function*, std::vector<const llvm::Function*>> functions;
  llvm::SmallSetVector<const llvm::Value*, 8> holders;
  holders.insert(&value);
  for (std::size_t i = 0; i < holders.size(); ++i) {
    for (const llvm::User* user : holders[i]->users()) {
      if (const auto* instruction = llvm::dyn_cast<llvm::Instruction>(user))
        functions.insert(instruction->getFunction());
      else
        holders.insert(user);
    }
  }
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
