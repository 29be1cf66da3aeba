#include "codegen/prepare/math_calls.h"

#include "support/text.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include <array>

namespace wavejit {
namespace {

namespace intrinsic = llvm::Intrinsic;
using llvm::Value;

struct Routine {
  intrinsic::ID id;
  /// The library's name for it, and for the second result of an intrinsic that has two.
  std::array<std::string_view, 2> names;
  bool only_double;  ///< The back end handles the narrower types.
};

constexpr std::array routines{
    Routine{intrinsic::sin, {"sin"}, true},
    Routine{intrinsic::cos, {"cos"}, true},
    Routine{intrinsic::sincos, {"sin", "cos"}, true},
    Routine{intrinsic::exp, {"exp"}, true},
    Routine{intrinsic::exp2, {"exp2"}, true},
    Routine{intrinsic::exp10, {"exp10"}, true},
    Routine{intrinsic::log, {"log"}, true},
    Routine{intrinsic::log2, {"log2"}, true},
    Routine{intrinsic::log10, {"log10"}, true},
    Routine{intrinsic::pow, {"pow"}, true},
    Routine{intrinsic::powi, {"pown"}, true},
    Routine{intrinsic::tan, {"tan"}, false},
    Routine{intrinsic::asin, {"asin"}, false},
    Routine{intrinsic::acos, {"acos"}, false},
    Routine{intrinsic::atan, {"atan"}, false},
    Routine{intrinsic::atan2, {"atan2"}, false},
    Routine{intrinsic::sinh, {"sinh"}, false},
    Routine{intrinsic::cosh, {"cosh"}, false},
    Routine{intrinsic::tanh, {"tanh"}, false},
    Routine{intrinsic::sincospi, {"sinpi", "cospi"}, false},
};

/// 16-bit types go through `float`, which every GPU and library version serves.
Value* call_scalar(llvm::IRBuilder<>& builder, std::string_view name,
                   llvm::SmallVector<Value*, 2> arguments) {
  llvm::Type* type = arguments.front()->getType();
  llvm::Type* wide = type->isDoubleTy() ? type : builder.getFloatTy();
  llvm::SmallVector<llvm::Type*, 2> parameters;
  for (Value*& argument : arguments) {
    argument = argument->getType()->isIntegerTy()
                   ? builder.CreateSExtOrTrunc(argument, builder.getInt32Ty())
                   : builder.CreateFPExt(argument, wide);
    parameters.push_back(argument->getType());
  }
  const llvm::FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      formatted("__ocml_{}_f{}", name, wide->getScalarSizeInBits()),
      llvm::FunctionType::get(wide, parameters, /*isVarArg=*/false));
  return builder.CreateFPTrunc(builder.CreateCall(callee, arguments), type);
}

Value* call_each_lane(llvm::IRBuilder<>& builder, std::string_view name, llvm::CallInst& call) {
  const llvm::SmallVector<Value*, 2> arguments(call.args());
  auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(arguments.front()->getType());
  if (vector == nullptr) return call_scalar(builder, name, arguments);
  Value* result = llvm::PoisonValue::get(vector);
  for (unsigned i = 0; i < vector->getNumElements(); ++i) {
    llvm::SmallVector<Value*, 2> elements = arguments;
    for (Value*& element : elements)
      if (element->getType()->isVectorTy()) element = builder.CreateExtractElement(element, i);
    result = builder.CreateInsertElement(result, call_scalar(builder, name, elements), i);
  }
  return result;
}

Value* make_pair(llvm::IRBuilder<>& builder, llvm::Type* type, Value* first, Value* second) {
  return builder.CreateInsertValue(
      builder.CreateInsertValue(llvm::PoisonValue::get(type), first, 0), second, 1);
}

/// The whole part is a truncation, and the fraction of an infinity is a zero of its sign.
Value* expand_modf(llvm::IRBuilder<>& builder, llvm::CallInst& call) {
  Value* number = call.getArgOperand(0);
  Value* whole = builder.CreateUnaryIntrinsic(intrinsic::trunc, number);
  Value* fraction = builder.CreateSelect(builder.createIsFPClass(number, llvm::fcInf),
                                         llvm::ConstantFP::getZero(number->getType()),
                                         builder.CreateFSub(number, whole));
  return make_pair(builder, call.getType(), builder.CreateCopySign(fraction, number), whole);
}

/// What O3 would make of the intrinsic, and cannot make of a call of the library.
Value* simple_power(llvm::IRBuilder<>& builder, llvm::CallInst& call) {
  namespace match = llvm::PatternMatch;
  if (call.getIntrinsicID() != intrinsic::pow) return nullptr;
  Value* base = call.getArgOperand(0);
  const auto exponent_is = [&](double value) {
    return match::match(call.getArgOperand(1), match::m_SpecificFP(value));
  };
  Value* one = llvm::ConstantFP::get(call.getType(), 1);
  if (exponent_is(-1)) return builder.CreateFDiv(one, base);
  if (exponent_is(0)) return one;
  if (exponent_is(1)) return base;
  if (exponent_is(2)) return builder.CreateFMul(base, base);
  if (match::match(base, match::m_SpecificFP(2)) && !call.getType()->getScalarType()->isDoubleTy())
    return builder.CreateUnaryIntrinsic(intrinsic::exp2, call.getArgOperand(1));
  return nullptr;
}

Value* replacement_for(llvm::CallInst& call, const Routine* routine) {
  const llvm::Type* type = call.getArgOperand(0)->getType()->getScalarType();
  const bool narrow = type->is16bitFPTy() || type->isFloatTy();
  // The back end's power is rough, and NaN for a negative base.
  const bool is_exact_power =
      llvm::is_contained({intrinsic::pow, intrinsic::powi}, call.getIntrinsicID()) &&
      !call.hasApproxFunc();
  if (!type->isDoubleTy() &&
      (!narrow || (routine != nullptr && routine->only_double && !is_exact_power)))
    return nullptr;
  // A constant exponent becomes a few multiplications.
  if (call.getIntrinsicID() == intrinsic::powi && llvm::isa<llvm::Constant>(call.getArgOperand(1)))
    return nullptr;

  llvm::IRBuilder<> builder(&call);
  if (llvm::isa<llvm::FPMathOperator>(call)) builder.setFastMathFlags(call.getFastMathFlags());
  if (routine == nullptr) return expand_modf(builder, call);
  if (Value* power = simple_power(builder, call)) return power;
  Value* first = call_each_lane(builder, routine->names[0], call);
  if (routine->names[1].empty()) return first;
  return make_pair(builder, call.getType(), first,
                   call_each_lane(builder, routine->names[1], call));
}

}  // namespace

void lower_math_intrinsics(llvm::Module& module) {
  for (llvm::Function& function : module) {
    const intrinsic::ID id = function.getIntrinsicID();
    const auto* routine = llvm::find_if(routines, [&](const Routine& it) { return it.id == id; });
    if (routine == routines.end() && id != intrinsic::modf) continue;
    for (llvm::User* user : llvm::make_early_inc_range(function.users())) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(user);
      if (call == nullptr) continue;
      if (Value* value = replacement_for(*call, id == intrinsic::modf ? nullptr : routine)) {
        call->replaceAllUsesWith(value);
        call->eraseFromParent();
      }
    }
  }
}

}  // namespace wavejit
