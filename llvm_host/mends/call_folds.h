// Mends that take a call before InstCombine can. Each gives what replaces it, or null.
#pragma once

namespace llvm {
class CallInst;
class InstCombiner;
class Instruction;
}  // namespace llvm

namespace wavejit::mends {

llvm::Instruction* without_idle_elements(llvm::InstCombiner& combiner, llvm::CallInst& call);
llvm::Instruction* signed_product_of_flags(llvm::InstCombiner& combiner, llvm::CallInst& call);

}  // namespace wavejit::mends
