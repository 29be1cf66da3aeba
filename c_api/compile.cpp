#include "c_api/handles.h"
#include "c_api/option_list.h"
#include "support/kernel_fields.h"

#include <algorithm>

using namespace wavejit::c_api;  // NOLINT(google-build-using-namespace)
using wavejit::OptionList;

namespace {

wavejit::CompileOptions compile_options(const char* const* options) {
  OptionList list(options);
  auto taken = list.take<wavejit::CompileOptions>();
  list.expect_no_more();
  return taken;
}

wavejit_bundle with_bytes(const wavejit::Bundle& bundle) { return {bundle, bundle.to_bytes()}; }

wavejit_kernel_info to_c(const wavejit::KernelInfo& kernel) {
  wavejit_kernel_info info{.name = kernel.name.c_str(),
                           .argument_count = static_cast<std::uint32_t>(kernel.arguments.size())};
  wavejit::for_each_field(kernel, [&]<class Value>(const auto& row, const Value& value) {
    if constexpr (std::is_arithmetic_v<Value> && requires { row.of(info); }) row.of(info) = value;
  });
  return info;
}

}  // namespace

wavejit_code wavejit::c_api::describe(const wavejit::CodeObject& code) {
  wavejit_code result{code, code.to_json(), {}};
  for (const wavejit::KernelInfo& kernel : code.kernels()) result.kernels.push_back(to_c(kernel));
  return result;
}

const char* wavejit_version() {
  static const std::string version(wavejit::version());
  return version.c_str();
}

wavejit_error* wavejit_compiler_create(const char* const* options, wavejit_compiler** result) {
  return create(result, [&] {
    OptionList list(options);
    const auto compiler_options = list.take<wavejit::CompilerOptions>();
    list.expect_no_more();
    return wavejit_compiler{wavejit::Compiler(compiler_options)};
  });
}

void wavejit_compiler_free(wavejit_compiler* compiler) { delete compiler; }

wavejit_error* wavejit_compile(const wavejit_compiler* compiler, const void* ir, size_t size,
                               const char* const* options, wavejit_code** result) {
  return create(result, [&] {
    return describe(required(compiler, "compiler")
                        .compiler.compile(bytes_at(ir, size, "ir"), compile_options(options)));
  });
}

const void* wavejit_code_bytes(const wavejit_code* code) { return code->code.bytes().data(); }
size_t wavejit_code_size(const wavejit_code* code) { return code->code.bytes().size(); }
const char* wavejit_code_json(const wavejit_code* code) { return code->json.c_str(); }
const char* wavejit_code_listing(const wavejit_code* code) {
  return code->code.report() != nullptr ? code->code.report()->listing.c_str() : "";
}
size_t wavejit_code_kernel_count(const wavejit_code* code) { return code->kernels.size(); }
const wavejit_kernel_info* wavejit_code_kernel(const wavejit_code* code, size_t index) {
  return index < code->kernels.size() ? &code->kernels[index] : nullptr;
}
void wavejit_code_free(wavejit_code* code) { delete code; }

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
                       compile_options(request.options)});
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
                                               compile_options(options)));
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
