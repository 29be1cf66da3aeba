#pragma once

#include <string>
#include <vector>

namespace llvm {
class Module;
}  // namespace llvm

namespace wavejit {

bool calls_printf(const llvm::Module& module);

/// Makes each call of `printf` write one of HIP's records to the printf buffer. HIP decodes no
/// other kind, and LLVM's own lowering writes OpenCL's.
void lower_printf_calls(llvm::Module& module);

/// For the metadata note, each once.
std::vector<std::string> printf_formats(const llvm::Module& module);

}  // namespace wavejit
