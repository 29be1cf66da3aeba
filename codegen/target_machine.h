#pragma once

#include "codegen/target_id.h"

#include <map>
#include <memory>
#include <string>

namespace llvm {
class TargetMachine;
}  // namespace llvm

namespace wavejit {

class CodeGenerator;

inline constexpr const char* amdgpu_triple = "amdgcn-amd-amdhsa";

/// Sole use of a target machine, which goes back to a pool afterwards: building its subtargets
/// takes as long as compiling a small kernel. After a fatal error it is never returned.
class BorrowedMachine {
public:
  BorrowedMachine(const TargetId& target, unsigned opt_level);
  BorrowedMachine(const BorrowedMachine&) = delete;
  BorrowedMachine& operator=(const BorrowedMachine&) = delete;
  ~BorrowedMachine();

  llvm::TargetMachine& operator*() const { return *kept_.machine; }
  llvm::TargetMachine* operator->() const { return kept_.machine.get(); }

  using Generators = std::map<std::string, std::unique_ptr<CodeGenerator>>;
  /// The code generators that stay with this machine, by sharing class.
  Generators& generators() { return kept_.generators; }

  struct Kept {
    std::string key;
    std::unique_ptr<llvm::TargetMachine> machine;
    Generators generators;
  };

private:
  Kept kept_;
};

}  // namespace wavejit
