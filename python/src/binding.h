#pragma once

#include "python/src/define.h"

#include <wavejit/wavejit.h>

#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

// wavejit._core is private. The typed package around it is what users see.
namespace wavejit::python {

void bind_mailbox(const Object& module);
void bind_options(const Object& module);
void bind_compiler(const Object& module);
void bind_device(const Object& module);

Object describe_kernel(const KernelInfo& kernel);
Object describe_target(const Target& target);
Object exception_for(const Error& error);

/// Throws an `OptionError`: "`name` must be `expected`, not `value`".
[[noreturn]] void refuse(std::string_view name, std::string_view expected, const Object& value);

void read(const Object& value, std::string_view name, bool& target);
void read(const Object& value, std::string_view name, unsigned& target);
void read(const Object& value, std::string_view name, std::uint64_t& target);
void read(const Object& value, std::string_view name, std::string& target);
void read(const Object& value, std::string_view name, std::filesystem::path& target);

template <class Value>
Value as(const Object& value, std::string_view name) {
  Value result{};
  read(value, name, result);
  return result;
}

/// From keyword arguments, of which one that is `None` counts as not given. For each struct that
/// has an `option_table`.
template <class Options>
Options to_options(const Object& given);

// The library's threads never take the GIL, so nothing can deadlock on it, and none is cut off when
// the interpreter ends. They leave their messages here, for a Python thread to deliver.
LogOptions log_to_mailbox(const Object& level);
void print_to_mailbox(std::string_view text);
void notify_mailbox_when_ready(const CompileFuture& future, std::uint64_t number);
void deliver_messages();

/// Runs `action` while other Python threads run, then delivers what it logged.
template <class Action>
auto without_gil(const Action& action) {
  if constexpr (std::is_void_v<decltype(action())>) {
    without_gil([&] { return action(), true; });
  } else {
    // Not a scope guard: taking the GIL back unwinds a daemon thread when the interpreter ends.
    std::optional<decltype(action())> result;
    std::exception_ptr failure;
    PyThreadState* thread = PyEval_SaveThread();
    try {
      result.emplace(action());
    } catch (...) {
      failure = std::current_exception();
    }
    PyEval_RestoreThread(thread);
    deliver_messages();
    if (failure) std::rethrow_exception(failure);
    return *std::move(result);
  }
}

}  // namespace wavejit::python
