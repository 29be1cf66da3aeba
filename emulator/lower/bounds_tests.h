// Makes the default bounds check cheap. These work on host IR, in which each access follows a call
// of `wavejit.bounds` whose last two operands are a range that is known to be safe.
#pragma once

namespace llvm {
class Module;
}

namespace wavejit::emulator {

/// Drops each call whose access cannot leave its range.
void drop_proven_checks(llvm::Module& module);

/// Gives an innermost loop a copy with no calls, which LLVM can vectorise. The copy runs when the
/// first and the last iteration are both in range. A short loop also gets a copy without its
/// opening `if`. Loops must be in simplified LCSSA form.
void hoist_checks(llvm::Module& module);

/// Makes each remaining call only if its access leaves the range.
void guard_checks(llvm::Module& module);

}  // namespace wavejit::emulator
