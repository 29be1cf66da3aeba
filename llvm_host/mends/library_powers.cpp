// LLVM folds OpenCL's powers with a constant exponent, and forgets their special cases.
// `powr(-4, 2)` is NaN and becomes 16; `pow(-0.0, 0.5)` and `rootn(-0.0, 2)` are +0 and become -0.
// A call is left to the library if its base can be such a case.
#include "llvm_host/mends/wrap.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownFPClass.h>

namespace wavejit::mends {
namespace {

std::optional<double> constant_of(const llvm::Value* exponent) {
  namespace match = llvm::PatternMatch;
  if (const llvm::APFloat* real = nullptr;
      match::match(exponent, match::m_APFloatAllowPoison(real)))
    return real->convertToDouble();
  if (const llvm::APInt* whole = nullptr; match::match(exponent, match::m_APIntAllowPoison(whole)))
    return whole->signedRoundToDouble();
  return std::nullopt;
}

/// The bases for which LLVM's fold is wrong.
llvm::FPClassTest special_bases(llvm::StringRef name, double exponent, const llvm::CallInst& call) {
  const auto zero = call.hasNoSignedZeros() ? llvm::fcNone : llvm::fcNegZero;
  if (name.starts_with("5rootn")) return std::abs(exponent) == 2 ? zero : llvm::fcNone;
  if (name.starts_with("3pow"))
    return std::abs(exponent) == 0.5 ? zero | (call.hasNoInfs() ? llvm::fcNone : llvm::fcNegInf)
                                     : llvm::fcNone;
  const auto unless_no_nans = [&](llvm::FPClassTest bases) {
    return call.hasNoNaNs() ? llvm::fcNone : bases;
  };
  const auto negative = llvm::fcNegative & ~llvm::fcNegZero;
  if (exponent == 0) return unless_no_nans(~(llvm::fcPosNormal | llvm::fcPosSubnormal));
  if (exponent == 2) return unless_no_nans(negative);
  if (std::abs(exponent) == 1) return zero | unless_no_nans(negative);
  return std::abs(exponent) == 0.5 ? zero : llvm::fcNone;
}

bool has_special_case(const llvm::CallInst& call) {
  const llvm::Function* callee = call.getCalledFunction();
  if (callee == nullptr || call.arg_size() != 2 || !call.getType()->isFPOrFPVectorTy() ||
      call.getArgOperand(0)->getType() != call.getType())
    return false;
  llvm::StringRef name = callee->getName();
  if (!name.consume_front("_Z")) return false;
  if (!name.starts_with("3pow") && !name.starts_with("4powr") && !name.starts_with("5rootn"))
    return false;
  const std::optional<double> exponent = constant_of(call.getArgOperand(1));
  return exponent && !llvm::computeKnownFPClass(call.getArgOperand(0), call.getDataLayout())
                          .isKnownNever(special_bases(name, *exponent, call));
}

}  // namespace

WAVEJIT_WRAP(bool, fold_library_call, (void*, llvm::CallInst*),
             "_ZN4llvm14AMDGPULibCalls4foldEPNS_8CallInstE");

bool fold_library_call(void* folder, llvm::CallInst* call) {
  return !has_special_case(*call) && stock_fold_library_call(folder, call);
}

}  // namespace wavejit::mends
