// Small modules, each of which takes the compiler down one path.
#pragma once

#include <wavejit/wavejit.h>

#include <string>

namespace wavejit::test {

inline const CompileOptions gfx942{.arch = "gfx942"};

inline std::string kernel_with(const std::string& name, const std::string& body) {
  return "define amdgpu_kernel void @" + name + "(ptr addrspace(1) %out) {\n" + body +
         "\n  ret void\n}\n";
}

inline std::string storing_kernel(const std::string& name, int value) {
  return kernel_with(name, "  store i32 " + std::to_string(value) + ", ptr addrspace(1) %out");
}

/// LLVM reports a fatal error for this, which no check of ours foresees.
inline std::string fatal_kernel(const std::string& name) {
  return kernel_with(name, R"(call void asm sideeffect "s_nop $5", ""())");
}

/// LLVM 22 crashes on this intrinsic of 32-bit Windows.
inline std::string crashing_kernel(const std::string& name) {
  return kernel_with(name, "%token = call token @llvm.call.preallocated.setup(i32 0)");
}

/// The assembler would spend minutes and gigabytes on this.
inline std::string endless_kernel(const std::string& name) {
  return kernel_with(name,
                     R"(call void asm sideeffect ".rept 2000000000\0As_nop 0\0A.endr", ""())");
}

}  // namespace wavejit::test
