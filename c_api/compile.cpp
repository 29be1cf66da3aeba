#include "c_api/handles.h"
#include "c_api/option_list.h"

#include <algorithm>

using namespace wavejit::c_api;  // NOLINT(google-build-using-namespace)
using wavejit::OptionList;

namespace {

wavejit::CompileOptions compile_options(const wavejit_compiler* compiler,
                                        const char* const* options) {
  OptionList list(options, required(compiler, "compiler").libraries.get());
  auto taken = list.take<wavejit::CompileOptions>();
  list.expect_no_more();
  return taken;
}

wavejit_bundle with_bytes(const wavejit::Bundle& bundle) { return {bundle, bundle.to_bytes()}; }

}  // namespace

void wavejit::c_api::connect_log(LogOptions& log, const wavejit_callbacks* callbacks) {
  if (callbacks == nullptr || callbacks->log == nullptr) return;
  log.sink = [callbacks = *callbacks](LogLevel level, std::string_view message) {
    callbacks.log(callbacks.context, static_cast<int>(level), std::string(message).c_str());
  };
}

const char* wavejit_version() {
  static const std::string version(wavejit::version());
  return version.c_str();
}

const char* wavejit_llvm_version() {
  static const std::string version(wavejit::llvm_version());
  return version.c_str();
}

wavejit_error* wavejit_compiler_create(const char* const* options, wavejit_compiler** result) {
  return wavejit_compiler_create_with(options, nullptr, result);
}

wavejit_error* wavejit_compiler_create_with(const char* const* options,
                                            const wavejit_callbacks* callbacks,
                                            wavejit_compiler** result) {
  return create(result, [&] {
    OptionList list(options);
    auto compiler_options = list.take<wavejit::CompilerOptions>();
    list.expect_no_more();
    connect_log(compiler_options.log, callbacks);
    return wavejit_compiler{wavejit::Compiler(compiler_options)};
  });
}

wavejit_error* wavejit_compiler_add_library(const wavejit_compiler* compiler, const char* name,
                                            const void* bytes, size_t size) {
  return attempt([&] {
    required(compiler, "compiler")
        .libraries->set(&required(name, "name"), std::string(bytes_at(bytes, size, "bytes")));
  });
}

void wavejit_compiler_free(wavejit_compiler* compiler) { delete compiler; }

wavejit_error* wavejit_compile(const wavejit_compiler* compiler, const void* ir, size_t size,
                               const char* const* options, wavejit_code** result) {
  return create(result, [&] {
    return describe(
        required(compiler, "compiler")
            .compiler.compile(bytes_at(ir, size, "ir"), compile_options(compiler, options)));
  });
}

wavejit_error* wavejit_compile_async(const wavejit_compiler* compiler, const void* ir, size_t size,
                                     const char* const* options, wavejit_future** result) {
  const wavejit_request request{ir, size, options};
  return wavejit_compile_many(compiler, &request, 1, result);
}

wavejit_error* wavejit_compile_many(const wavejit_compiler* compiler,
                                    const wavejit_request* requests, size_t count,
                                    wavejit_future** results) {
  return attempt([&] {
    if (count == 0) return;
    std::fill_n(&required(results, "result"), count, nullptr);
    std::vector<wavejit::CompileRequest> batch;
    for (const wavejit_request& request : std::span(&required(requests, "requests"), count))
      batch.push_back({std::string(bytes_at(request.ir, request.size, "ir")),
                       compile_options(compiler, request.options)});
    const wavejit::Compiler& worker = required(compiler, "compiler").compiler;
    std::vector<std::unique_ptr<wavejit_future>> futures;
    for (const wavejit::CompileFuture& future : worker.compile_many(std::move(batch)))
      futures.push_back(std::make_unique<wavejit_future>(wavejit_future{future, worker}));
    std::ranges::transform(futures, results, [](auto& future) { return future.release(); });
  });
}

int wavejit_future_ready(const wavejit_future* future) { return future->future.ready() ? 1 : 0; }

wavejit_error* wavejit_future_get(const wavejit_future* future, wavejit_code** result) {
  return create(result, [&] { return describe(required(future, "future").future.get()); });
}

wavejit_error* wavejit_future_cancel(wavejit_future* future) {
  return attempt([&] { required(future, "future").future.cancel(); });
}

void wavejit_future_free(wavejit_future* future) { delete future; }

wavejit_error* wavejit_compile_bundle(const wavejit_compiler* compiler, const void* ir, size_t size,
                                      const char* const* archs, const char* const* options,
                                      wavejit_bundle** result) {
  return create(result, [&] {
    std::vector<std::string> targets;
    for (const char* const* arch = &required(archs, "archs"); *arch != nullptr; ++arch)
      targets.emplace_back(*arch);
    return with_bytes(wavejit::Bundle::compile(required(compiler, "compiler").compiler,
                                               bytes_at(ir, size, "ir"), targets,
                                               compile_options(compiler, options)));
  });
}

wavejit_error* wavejit_bundle_open(const void* bytes, size_t size, wavejit_bundle** result) {
  return create(result, [&] {
    return with_bytes(wavejit::Bundle::from_bytes(bytes_at(bytes, size, "bytes")));
  });
}

const void* wavejit_bundle_bytes(const wavejit_bundle* bundle) { return bundle->bytes.data(); }
size_t wavejit_bundle_size(const wavejit_bundle* bundle) { return bundle->bytes.size(); }

wavejit_error* wavejit_bundle_select(const wavejit_bundle* bundle, const char* arch,
                                     wavejit_code** result) {
  return create(result, [&] {
    return describe(required(bundle, "bundle").bundle.select(&required(arch, "arch")));
  });
}

void wavejit_bundle_free(wavejit_bundle* bundle) { delete bundle; }
