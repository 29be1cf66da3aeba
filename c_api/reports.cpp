#include "c_api/handles.h"
#include "support/kernel_fields.h"

using namespace wavejit::c_api;  // NOLINT(google-build-using-namespace)

namespace {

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

wavejit_error* wavejit_code_open(const void* bytes, size_t size, wavejit_code** result) {
  return create(result, [&] {
    return describe(wavejit::CodeObject::from_bytes(std::string(bytes_at(bytes, size, "bytes"))));
  });
}

const void* wavejit_code_bytes(const wavejit_code* code) { return code->code.bytes().data(); }
size_t wavejit_code_size(const wavejit_code* code) { return code->code.bytes().size(); }
const char* wavejit_code_arch(const wavejit_code* code) { return code->code.arch().c_str(); }
const char* wavejit_code_json(const wavejit_code* code) { return code->json.c_str(); }
const char* wavejit_code_listing(const wavejit_code* code) {
  return code->code.report() != nullptr ? code->code.report()->listing.c_str() : "";
}
size_t wavejit_code_kernel_count(const wavejit_code* code) { return code->kernels.size(); }
const wavejit_kernel_info* wavejit_code_kernel(const wavejit_code* code, size_t index) {
  return index < code->kernels.size() ? &code->kernels[index] : nullptr;
}
void wavejit_code_free(wavejit_code* code) { delete code; }

wavejit_error* wavejit_disassemble(const wavejit_code* code, const char* kernel,
                                   wavejit_text** result) {
  return create(result, [&] {
    return wavejit_text{disassemble(required(code, "code").code, kernel != nullptr ? kernel : "")};
  });
}

wavejit_error* wavejit_code_table(const wavejit_code* code, wavejit_text** result) {
  return create(result, [&] { return wavejit_text{required(code, "code").code.to_table()}; });
}

wavejit_error* wavejit_compare(const wavejit_code* before, const wavejit_code* after,
                               wavejit_text** result) {
  return create(result, [&] {
    return wavejit_text{compare(required(before, "before").code, required(after, "after").code)};
  });
}

const char* wavejit_text_data(const wavejit_text* text) { return text->text.c_str(); }
void wavejit_text_free(wavejit_text* text) { delete text; }
