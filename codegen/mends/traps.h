#pragma once

#include <string>
#include <vector>

namespace llvm {
class Module;
}  // namespace llvm

namespace wavejit {

/// The back end emits nothing for `unreachable`, so a wave that gets there runs on into whatever
/// follows. This puts a trap where a function has no other end, or has done work on the way.
void trap_at_unreachable_ends(llvm::Module& module, std::vector<std::string>& warnings);

}  // namespace wavejit
