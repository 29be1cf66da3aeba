// The state of our private copy of LLVM.
#pragma once

#include <wavejit/error.h>

#include <functional>
#include <string>

namespace wavejit {

/// Registers the AMDGPU target and the error handlers, once. Thread-safe.
void initialize_llvm();

/// What LLVM would have ended the process for.
class FatalError : public CompileError {
public:
  explicit FatalError(const std::string& reason) : CompileError(reason) {}
};

/// Runs `work`, and turns a fatal error in LLVM into a `FatalError`, or into `std::bad_alloc` when
/// memory runs out. Such an error jumps out of `work`: what it had allocated is lost and no
/// destructor runs, so it must hold no lock.
void guarded(const std::function<void()>& work);

/// Abandons the innermost `guarded` call on this thread. Returns only if there is none.
void abandon_guarded_work(const char* reason);
void abandon_guarded_work_for_lack_of_memory();

}  // namespace wavejit
