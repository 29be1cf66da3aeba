#include "codegen/prepare/specialise.h"

#include "codegen/ir/attributes.h"
#include "codegen/ir/queries.h"
#include "llvm_host/diagnostics.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <llvm/IR/Constants.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/AMDGPUAddrSpace.h>
#include <llvm/Support/Error.h>

namespace wavejit {
namespace {

[[noreturn]] void refuse_argument(const llvm::Argument& argument, std::string_view consequence) {
  const std::string kernel = argument.getParent()->getName().str();
  const llvm::Type& type =
      argument.hasByRefAttr() ? *argument.getParamByRefType() : *argument.getType();
  throw OptionError(formatted("argument {} of kernel {} has the type {}, so {}",
                              argument.getArgNo(), in_quotes(kernel), printed(type), consequence),
                    kernel);
}

/// IR integers have no sign, so either reading of the type's range will do.
std::optional<llvm::APInt> integer_bits(llvm::StringRef text, unsigned width) {
  if (width == 1 && text.equals_insensitive("true")) return llvm::APInt(1, 1);
  if (width == 1 && text.equals_insensitive("false")) return llvm::APInt(1, 0);
  const bool negative = text.consume_front("-");
  if (!negative) text.consume_front("+");
  const unsigned radix = text.consume_front_insensitive("0x") ? 16 : 10;
  llvm::APInt number;
  if (text.getAsInteger(radix, number) || number.getActiveBits() > width) return std::nullopt;
  number = number.zextOrTrunc(width + 1);
  if (negative) number.negate();
  if (negative && !number.isSignedIntN(width)) return std::nullopt;
  return number.trunc(width);
}

/// Rounds by way of a double, as a launch does.
std::optional<llvm::APInt> float_bits(llvm::StringRef text, const llvm::fltSemantics& format) {
  llvm::APFloat number(llvm::APFloat::IEEEdouble());
  auto parsed = number.convertFromString(text, llvm::APFloat::rmNearestTiesToEven);
  if (!parsed) {
    llvm::consumeError(parsed.takeError());
    return std::nullopt;
  }
  bool rounded = false;
  const auto converted = number.convert(format, llvm::APFloat::rmNearestTiesToEven, &rounded);
  if (((*parsed | converted) & llvm::APFloat::opOverflow) != 0) return std::nullopt;
  return number.bitcastToAPInt();
}

std::uint64_t fix_value(llvm::Argument& argument, const std::string& text) {
  llvm::Type* type = argument.getType();
  if ((!type->isIntegerTy() && !type->isFloatingPointTy()) || type->getScalarSizeInBits() > 64)
    refuse_argument(argument, "it cannot be fixed: only a number of up to 64 bits can");
  const auto bits = type->isIntegerTy() ? integer_bits(text, type->getIntegerBitWidth())
                                        : float_bits(text, type->getFltSemantics());
  if (!bits) refuse_argument(argument, formatted("it cannot be fixed at {}", in_quotes(text)));
  argument.replaceAllUsesWith(
      llvm::ConstantExpr::getBitCast(llvm::ConstantInt::get(type->getContext(), *bits), type));
  return bits->getZExtValue();
}

bool points_to_buffer(const llvm::Argument& argument) {
  return argument.getType()->isPointerTy() && !argument.hasByRefAttr() &&
         llvm::AMDGPU::isFlatGlobalAddrSpace(argument.getType()->getPointerAddressSpace());
}

/// Whether it may let a lane see what another has written.
bool may_synchronise(const llvm::Instruction& instruction) {
  if (instruction.isAtomic() || instruction.isVolatile()) return true;
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  if (call == nullptr) return false;
  const llvm::Function* callee = call->getCalledFunction();
  if (callee != nullptr && !callee->isDeclaration()) return false;  // its own code tells
  return call->mayHaveSideEffects() && (call->isConvergent() || callee == nullptr ||
                                        callee->isTargetIntrinsic() || !callee->isIntrinsic());
}

bool may_synchronise(llvm::Function& kernel) {
  return llvm::any_of(direct_call_tree(kernel), [](const llvm::Function* function) {
    return llvm::any_of(llvm::instructions(*function),
                        [](const llvm::Instruction& it) { return may_synchronise(it); });
  });
}

/// LLVM's `noalias` also says that no other lane writes to the buffer, and lets accesses cross a
/// barrier. The caller has promised only that the buffers are distinct.
void mark_distinct(llvm::Argument& argument) {
  if (may_synchronise(*argument.getParent()))
    argument.addAttr(llvm::Attribute::get(argument.getContext(), attributes::distinct_buffer));
  else
    argument.addAttr(llvm::Attribute::NoAlias);
}

}  // namespace

std::vector<Assumption> specialise_arguments(llvm::Function& kernel,
                                             const std::map<unsigned, ArgumentFacts>& arguments) {
  std::vector<Assumption> assumptions;
  for (const auto& [position, facts] : arguments) {
    if (facts == ArgumentFacts{}) continue;
    if (position >= kernel.arg_size()) {
      throw OptionError(formatted("kernel {} has no argument {}: it takes {}, counted from 0",
                                  in_quotes(kernel.getName()), position, kernel.arg_size()),
                        kernel.getName().str());
    }
    llvm::Argument& argument = *kernel.getArg(position);
    if ((facts.alignment || facts.no_alias) && !points_to_buffer(argument))
      refuse_argument(argument,
                      "it takes no alignment or no-alias fact: only a pointer to a buffer does");

    Assumption& assumption = assumptions.emplace_back();
    assumption.position = position;
    if (facts.value) assumption.fixed_bits = fix_value(argument, *facts.value);
    if (facts.alignment) {
      assumption.alignment = *facts.alignment;
      const llvm::Align alignment =
          std::max(llvm::Align(*facts.alignment), argument.getParamAlign().valueOrOne());
      argument.addAttr(llvm::Attribute::getWithAlignment(kernel.getContext(), alignment));
    }
    assumption.no_alias = facts.no_alias;
    if (facts.no_alias) mark_distinct(argument);
  }
  return assumptions;
}

}  // namespace wavejit
