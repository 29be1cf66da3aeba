#include "llvm_host/setup.h"

#include "support/fork_gate.h"

#include <wavejit/compiler.h>

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/PrettyStackTrace.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/raw_ostream.h>
#include <sys/mman.h>

#include <array>
#include <atomic>
#include <csetjmp>
#include <cstdio>
#include <mutex>
#include <new>
#include <utility>

namespace wavejit {
namespace {

// LLVM has no exception handling, so unwinding would run our destructors on its half-changed
// objects. A jump leaves everything alone.
thread_local std::jmp_buf* escape = nullptr;
thread_local std::array<char, 2048> fatal_reason;  // not on the heap, which may be what ran out

thread_local bool lacked_memory = false;

void on_fatal_error(void* /*data*/, const char* reason, bool /*crash_report*/) {
  abandon_guarded_work(reason);
}

thread_local unsigned locks_outside = 0;  // held since before the innermost `guarded` call

/// Address space that is given up when memory runs out, so that there is some to report that with.
class Reserve {
public:
  static void refill() {
    if (start_.load() != nullptr) return;
    void* fresh = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fresh != MAP_FAILED) unmap(start_.exchange(fresh));
  }
  static void release() { unmap(start_.exchange(nullptr)); }

private:
  static void unmap(void* start) {
    if (start != nullptr) munmap(start, size);
  }
  static constexpr std::size_t size = 8U << 20U;
  static inline std::atomic<void*> start_ = nullptr;
};

/// An exception must not pass through LLVM, but a jump must not leave a lock behind.
[[noreturn]] void run_out_of_memory() {
  Reserve::release();
  if (fork_holds() == locks_outside) abandon_guarded_work_for_lack_of_memory();
  throw std::bad_alloc();
}

void on_bad_alloc(void* /*data*/, const char* /*reason*/, bool /*crash_report*/) {
  run_out_of_memory();
}

void* allocate_with(void* (*allocate)(std::size_t), std::size_t size) {
  try {
    return allocate(size);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): no jump may leave a handler
  }
  run_out_of_memory();
}

class DiscardingStream final : public llvm::raw_fd_ostream {
public:
  DiscardingStream() : raw_fd_ostream(-1, /*shouldClose=*/false, /*unbuffered=*/true) {}

private:
  void write_impl(const char* /*data*/, std::size_t /*size*/) override {}
};

}  // namespace

void initialize_llvm() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmPrinter();
    LLVMInitializeAMDGPUAsmParser();
    // LLD and the CPU device register this one too, while other threads read the list of targets.
    LLVM_NATIVE_TARGETINFO();
    llvm::install_fatal_error_handler(on_fatal_error);
    llvm::install_bad_alloc_error_handler(on_bad_alloc);
    // That upgrade verifies a module while it loads, and a failure there is fatal.
    llvm::cl::getRegisteredOptions()["disable-auto-upgrade-debug-info"]->addOccurrence(0, "", "1");
  });
}

void abandon_guarded_work(const char* reason) {
  if (escape == nullptr) return;
  static_cast<void>(std::snprintf(fatal_reason.data(), fatal_reason.size(), "%s", reason));
  std::longjmp(*escape, 1);  // NOLINT(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
}

void abandon_guarded_work_for_lack_of_memory() {
  lacked_memory = escape != nullptr;
  abandon_guarded_work("");
}

void guarded(const std::function<void()>& work) {
  Reserve::refill();
  initialize_llvm();
  std::jmp_buf here;
  const void* const trace = llvm::SavePrettyStackState();
  const llvm::scope_exit restore([outer = escape, locks = locks_outside] {
    escape = outer;
    locks_outside = locks;
  });
  if (setjmp(here) != 0) {  // NOLINT(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
    llvm::RestorePrettyStackState(trace);
    if (std::exchange(lacked_memory, false)) throw std::bad_alloc();
    throw FatalError(fatal_reason.data());
  }
  escape = &here;
  locks_outside = fork_holds();
  work();
}

std::string_view llvm_version() { return LLVM_VERSION_STRING; }

// The linker sends this library's uses of `new` here.
void* new_object(std::size_t) asm("__real__Znwm");
void* checked_new_object(std::size_t) asm("__wrap__Znwm");
void* checked_new_object(std::size_t size) { return allocate_with(new_object, size); }

void* new_array(std::size_t) asm("__real__Znam");
void* checked_new_array(std::size_t) asm("__wrap__Znam");
void* checked_new_array(std::size_t size) { return allocate_with(new_array, size); }

// The linker sends every use of llvm::errs() here. LLVM writes warnings to it unasked.
llvm::raw_fd_ostream& silent_errs() asm("__wrap__ZN4llvm4errsEv");
llvm::raw_fd_ostream& silent_errs() {
  thread_local DiscardingStream stream;
  return stream;
}

// And llvm::outs(), which inline assembly can write to with `.print`.
llvm::raw_fd_ostream& silent_outs() asm("__wrap__ZN4llvm4outsEv");
llvm::raw_fd_ostream& silent_outs() { return silent_errs(); }

}  // namespace wavejit
