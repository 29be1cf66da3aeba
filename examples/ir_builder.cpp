// A frontend that builds its IR with its own LLVM 14. wavejit's LLVM 22 is hidden inside the
// library, so the two share a process, and bitcode is all that passes between them.

#include <wavejit/wavejit.h>

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/raw_ostream.h>

#include <iostream>
#include <vector>

namespace {

/// out[i] = the polynomial at i, with its coefficients compiled in, the highest first.
std::string polynomial_kernel(const std::vector<int>& coefficients) {
  llvm::LLVMContext context;
  llvm::Module module("polynomial", context);
  module.setTargetTriple("amdgcn-amd-amdhsa");
  llvm::IRBuilder<> builder(context);

  llvm::Type* integer = builder.getInt32Ty();
  auto* type = llvm::FunctionType::get(builder.getVoidTy(), {integer->getPointerTo(1)}, false);
  auto* kernel = llvm::Function::Create(type, llvm::Function::ExternalLinkage, "evaluate", module);
  kernel->setCallingConv(llvm::CallingConv::AMDGPU_KERNEL);
  builder.SetInsertPoint(llvm::BasicBlock::Create(context, "entry", kernel));

  llvm::Value* index = builder.CreateIntrinsic(llvm::Intrinsic::amdgcn_workitem_id_x, {}, {});
  llvm::Value* value = builder.getInt32(0);
  for (const int coefficient : coefficients)
    value = builder.CreateAdd(builder.CreateMul(value, index), builder.getInt32(coefficient));
  builder.CreateStore(value, builder.CreateGEP(integer, kernel->getArg(0), index));
  builder.CreateRetVoid();

  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(module, stream);
  return stream.str();
}

}  // namespace

int main() try {
  const wavejit::Module module = wavejit::Jit().load(polynomial_kernel({3, 0, 5}));
  std::vector<int> values(64);
  module.kernel("evaluate").launch({.grid = {1}, .block = {64}}, values);

  for (int i = 0; i < 64; ++i) {
    if (values[i] == 3 * i * i + 5) continue;
    std::cerr << "wrong at " << i << '\n';
    return 1;
  }
  std::cout << "built with LLVM " LLVM_VERSION_STRING ", compiled with LLVM "
            << wavejit::llvm_version() << ": matches the host\n";
  return 0;
} catch (const wavejit::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
