#pragma once

#include "codegen/target_id.h"

#include <memory>

namespace llvm {
class TargetMachine;
}  // namespace llvm

namespace wavejit {

inline constexpr const char* amdgpu_triple = "amdgcn-amd-amdhsa";

/// Sole use of a target machine, which goes back to a pool afterwards: building its subtargets
/// takes as long as compiling a small kernel. After a fatal error it is never returned.
class BorrowedMachine {
public:
  BorrowedMachine(const TargetId& target, unsigned opt_level);
  BorrowedMachine(const BorrowedMachine&) = delete;
  BorrowedMachine& operator=(const BorrowedMachine&) = delete;
  ~BorrowedMachine();

  llvm::TargetMachine& operator*() const { return *machine_; }
  llvm::TargetMachine* operator->() const { return machine_.get(); }

private:
  std::string key_;
  std::unique_ptr<llvm::TargetMachine> machine_;
};

}  // namespace wavejit
