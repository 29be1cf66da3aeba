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

/// Throws a `LinkError` if two formats, from modules that were joined, have one number.
void check_printf_numbers(const std::vector<std::string>& formats);

/// For the metadata note, each once.
std::vector<std::string> printf_formats(const llvm::Module& module);

}  // namespace wavejit
