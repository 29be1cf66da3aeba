// Questions about IR that several stages ask.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/Module.h>

#include <string>
#include <string_view>
#include <vector>

namespace wavejit {

inline bool is_kernel(const llvm::GlobalValue& value) {
  const auto* function = llvm::dyn_cast<llvm::Function>(&value);
  return function != nullptr && !function->isDeclaration() &&
         function->getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL;
}

bool is_lds(const llvm::GlobalValue& value);

/// `value` and the constants that hold it, at any depth. A variable holds its initializer.
std::vector<const llvm::Value*> holders_of(const llvm::Value& value);

/// The functions and variables that an object's code or initializer names, in the order of first
/// use. Those of a `!callees` list count.
std::vector<llvm::GlobalValue*> globals_used_by(llvm::GlobalObject& object);

/// The functions of a call's `!callees` list.
llvm::SmallVector<llvm::Function*> listed_callees(const llvm::Instruction& call);

/// As the IR spells it, such as `fastcc`.
std::string calling_convention_name(unsigned convention, llvm::LLVMContext& context);

/// The functions whose instructions use `value`, also through constants. Each is listed once.
std::vector<const llvm::Function*> functions_using(const llvm::Value& value);

/// The nearest kernel that is or uses `value`; null if there is none.
const llvm::Function* kernel_reaching(const llvm::GlobalValue& value);

/// `kernel` and the defined functions that it calls directly, at any depth.
std::vector<llvm::Function*> direct_call_tree(llvm::Function& kernel);

/// `kernel 'a'`, or `function 'b', which kernel 'a' uses,` to start a sentence.
std::string describe_place(const llvm::GlobalValue& value);
/// The name of `kernel_reaching(value)`, or empty.
std::string kernel_name_for(const llvm::GlobalValue& value);

/// Throws a `CompileError` of the place, a space and `fault`.
[[noreturn]] void reject(const llvm::GlobalValue& place, std::string_view fault);

}  // namespace wavejit
