// What the C API's handles hold, and how its functions turn exceptions into errors.
#pragma once

#include "c_api/libraries_in_memory.h"

#include <wavejit/wavejit.h>
#include <wavejit/wavejit_c.h>

#include <new>

struct wavejit_error {
  const char* kind;
  std::string message;
  std::string kernel;
  std::string finding{};
  wavejit::KernelError::Details details{};
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  std::string worker_fault;
  std::string reproducer;
};

struct wavejit_compiler {
  wavejit::Compiler compiler;
  std::shared_ptr<wavejit::c_api::LibrariesInMemory> libraries =
      std::make_shared<wavejit::c_api::LibrariesInMemory>();
};

struct wavejit_text {
  std::string text;
};

struct wavejit_code {
  wavejit::CodeObject code;
  std::string json;
  std::vector<wavejit_kernel_info> kernels;
};

struct wavejit_jit {
  wavejit::Jit jit;
  wavejit_compiler compiler{jit.compiler()};
};

struct wavejit_module {
  wavejit::Module module;
};

struct wavejit_kernel {
  wavejit::Kernel kernel;
};

struct wavejit_buffer {
  wavejit::Buffer buffer;
};

struct wavejit_future {
  wavejit::CompileFuture future;
  wavejit::Compiler compiler;
};

struct wavejit_bundle {
  wavejit::Bundle bundle;
  std::string bytes;
};

struct wavejit_stream {
  wavejit::Stream stream;
};

struct wavejit_event {
  wavejit::Event event;
};

struct wavejit_prepared {
  wavejit::PreparedLaunch launch;
};

struct wavejit_profile {
  std::string json;
  std::string table;
  std::string html;
};

namespace wavejit::c_api {

/// For the exception that is being handled.
wavejit_error* current_error() noexcept;

template <class Action>
wavejit_error* attempt(const Action& action) noexcept {
  try {
    action();
    return nullptr;
  } catch (const std::exception&) {
    return current_error();
  }
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) throw wavejit::OptionError(std::string(name) + " is NULL");
  return *pointer;
}

template <class Handle, class Make>
wavejit_error* create(Handle** result, const Make& make) {
  return attempt([&] {
    required(result, "result") = nullptr;
    *result = new Handle(make());
  });
}

inline std::string_view bytes_at(const void* data, std::size_t size, const char* name) {
  if (size == 0) return {};
  return {&required(static_cast<const char*>(data), name), size};
}

wavejit_code describe(const CodeObject& code);
/// Sends the log to `callbacks`, if they take it.
void connect_log(LogOptions& log, const wavejit_callbacks* callbacks);

}  // namespace wavejit::c_api
