#include "codegen/read/input_checks.h"

#include "codegen/ir/queries.h"
#include "codegen/ir/source_line.h"
#include "llvm_host/diagnostics.h"
#include "support/text.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

namespace wavejit {
namespace {

using llvm::dyn_cast;
using llvm::isa;
using llvm::StringRef;
namespace space = llvm::AMDGPUAS;

bool is_in_an_initializer(const llvm::GlobalVariable& variable) {
  return llvm::any_of(llvm::drop_begin(holders_of(variable)), [](const llvm::Value* holder) {
    return isa<llvm::GlobalVariable>(holder) && !holder->getName().starts_with("llvm.");
  });
}

void check_variable(const llvm::GlobalVariable& variable) {
  if (variable.isThreadLocal())
    reject(variable, "is thread_local, but a GPU has no thread-local storage. Use an alloca.");
  const unsigned where = variable.getAddressSpace();
  if (where == space::PRIVATE_ADDRESS || where > space::CONSTANT_ADDRESS_32BIT)
    reject(variable, formatted("is in address space {}, which cannot hold a global", where));
  if (is_lds(variable) && is_in_an_initializer(variable))
    reject(variable, "is in LDS, so it has no address that a global's initializer could hold");
  if (is_lds(variable) && variable.hasInitializer() &&
      !isa<llvm::UndefValue>(variable.getInitializer())) {
    reject(variable, "is in LDS, which cannot be initialised. Make its initializer poison, and "
                     "store the values in the kernel.");
  }
}

bool is_segment(unsigned where) {
  return where == space::LOCAL_ADDRESS || where == space::PRIVATE_ADDRESS ||
         where == space::REGION_ADDRESS;
}

void check_cast(const llvm::Value& value, const llvm::Function& place) {
  const auto* cast = dyn_cast<llvm::AddrSpaceCastOperator>(&value);
  if (cast == nullptr) return;
  const unsigned from = cast->getSrcAddressSpace();
  const unsigned to = cast->getDestAddressSpace();
  const bool through_flat = (from == space::FLAT_ADDRESS || to == space::FLAT_ADDRESS) &&
                            from != space::REGION_ADDRESS && to != space::REGION_ADDRESS;
  if ((is_segment(from) || is_segment(to)) && !through_flat) {
    reject(place, formatted("has an addrspacecast from address space {} to {}, which are separate "
                            "memories. Only a flat pointer can reach LDS or private memory.",
                            from, to));
  }
}

/// Whether a value of one type, read as the other, would come from the wrong registers or bits.
bool differ_in_kind(const llvm::Type* left, const llvm::Type* right) {
  const bool whole_numbers = left->isIntOrPtrTy() && right->isIntOrPtrTy();
  return left != right && !whole_numbers;
}

void check_call(const llvm::CallBase& call) {
  const auto* callee =
      dyn_cast<llvm::Function>(call.getCalledOperand()->stripPointerCastsAndAliases());
  if (callee == nullptr || callee->isIntrinsic()) return;
  const std::string name = in_quotes(callee->getName());
  if (callee->getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL) {
    reject_at(call, formatted("calls the kernel {}, but a kernel can only be launched. Move the "
                              "shared code into a plain function.",
                              name));
  }
  if (callee->isDeclaration()) return;
  if (call.getCallingConv() != callee->getCallingConv()) {
    reject_at(call,
              formatted("calls {} with calling convention {}, but it is defined with {}", name,
                        calling_convention_name(call.getCallingConv(), call.getContext()),
                        calling_convention_name(callee->getCallingConv(), call.getContext())));
  }
  const llvm::FunctionType* used = call.getFunctionType();
  const llvm::FunctionType* defined = callee->getFunctionType();
  bool mismatch = used->getNumParams() < defined->getNumParams() ||
                  (!call.use_empty() && differ_in_kind(call.getType(), callee->getReturnType()));
  for (const auto [given, wanted] : llvm::zip(used->params(), defined->params()))
    mismatch = mismatch || differ_in_kind(given, wanted);
  if (mismatch) {
    reject_at(call, formatted("calls {} with the signature {}, but it is defined as {}", name,
                              printed(*used), printed(*defined)));
  }
}

void check_intrinsic(const llvm::Function& intrinsic) {
  const StringRef name = intrinsic.getName();
  const bool unknown = intrinsic.getIntrinsicID() == llvm::Intrinsic::not_intrinsic;
  if (!unknown && (!intrinsic.isTargetIntrinsic() || name.starts_with("llvm.amdgcn.") ||
                   name.starts_with("llvm.r600.read.")))
    return;
  for (const llvm::User* user : intrinsic.users()) {
    if (const auto* call = dyn_cast<llvm::Instruction>(user))
      reject_at(*call,
                formatted("calls {}, {}", in_quotes(name),
                          unknown ? "an unknown intrinsic. Either it is misspelt, or the IR is "
                                    "newer than LLVM 22."
                                  : "an intrinsic of another architecture"));
  }
}

void check_definition(const llvm::Function& function) {
  const StringRef section = function.getSection();
  if (section.starts_with(".") && !section.starts_with(".text"))
    reject(function, formatted("is in the section {}, which cannot hold code", in_quotes(section)));
  if (is_kernel(function) && (function.hasPrefixData() || function.hasPrologueData()))
    reject(function, "has prefix or prologue data, which would displace its entry point");
  if (!is_kernel(function) && !llvm::isCallableCC(function.getCallingConv())) {
    reject(function,
           formatted("is an entry point of calling convention {}, but only an "
                     "amdgpu_kernel can be launched",
                     calling_convention_name(function.getCallingConv(), function.getContext())));
  }
}

/// LLVM's verifier lets these pass, and its loop passes then crash on them.
void check_loop_hints(const llvm::Instruction& branch, const llvm::Function& function) {
  const llvm::MDNode* loop = branch.getMetadata(llvm::LLVMContext::MD_loop);
  if (loop == nullptr) return;
  for (const llvm::Metadata* operand : loop->operands()) {
    const auto* hint = llvm::dyn_cast_or_null<llvm::MDNode>(operand);
    const auto* text = hint != nullptr && hint->getNumOperands() != 0
                           ? llvm::dyn_cast_or_null<llvm::MDString>(hint->getOperand(0))
                           : nullptr;
    if (text == nullptr || !text->getString().starts_with("llvm.loop.")) continue;
    const StringRef name = text->getString();
    const bool needs_number = name.ends_with(".count") || name.ends_with(".width");
    const bool has_number =
        hint->getNumOperands() == 2 &&
        llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(hint->getOperand(1)) != nullptr;
    if (!has_number && (needs_number || (name.ends_with(".enable") && hint->getNumOperands() > 1)))
      reject(function,
             formatted("has the loop hint {}, whose value must be one integer, such as i32 4",
                       in_quotes(name)));
  }
}

class BodyChecker {
public:
  void check(const llvm::Function& function) {
    if (function.hasGC()) reject(function, "names a garbage collector, which a GPU lacks");
    if (!function.isDeclaration()) check_definition(function);
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      if (const auto* type = dyn_cast<llvm::TargetExtType>(instruction.getType());
          type != nullptr && !type->getName().starts_with("amdgcn."))
        reject_at(instruction,
                  formatted("uses {}, a type of another architecture", printed(*type)));
      if (instruction.isEHPad() || isa<llvm::IndirectBrInst, llvm::InvokeInst>(instruction)) {
        reject_at(instruction,
                  formatted("uses {}, but a GPU has no exceptions or computed branches",
                            instruction.getOpcodeName()));
      }
      if (instruction.getType()->isScalableTy())
        reject_at(instruction, "uses a scalable vector, which a GPU lacks");
      if (instruction.isTerminator()) check_loop_hints(instruction, function);
      check_cast(instruction, function);
      if (const auto* call = dyn_cast<llvm::CallBase>(&instruction)) check_call(*call);
      check_constants(instruction, function);
    }
  }

private:
  void check_constants(const llvm::User& user, const llvm::Function& place) {
    for (const llvm::Value* operand : user.operands()) {
      if (isa<llvm::BlockAddress>(operand))
        reject(place, "takes a blockaddress, but a GPU has no computed branches");
      if (!isa<llvm::ConstantExpr, llvm::ConstantAggregate>(operand)) continue;
      if (!seen_.insert(operand).second) continue;
      check_cast(*operand, place);
      check_constants(*llvm::cast<llvm::User>(operand), place);
    }
  }

  llvm::DenseSet<const llvm::Value*> seen_;
};

}  // namespace

void check_input(const llvm::Module& module) {
  for (const llvm::GlobalIFunc& resolver : module.ifuncs())
    reject(resolver, "is an ifunc, which no GPU loader resolves");
  for (const llvm::GlobalVariable& variable : module.globals()) check_variable(variable);
  BodyChecker bodies;
  for (const llvm::Function& function : module) {
    if (function.isIntrinsic())
      check_intrinsic(function);
    else
      bodies.check(function);
  }
}

}  // namespace wavejit
