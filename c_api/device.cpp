#include "c_api/handles.h"
#include "c_api/option_list.h"

using namespace wavejit::c_api;  // NOLINT(google-build-using-namespace)
using wavejit::OptionList;

wavejit_error* wavejit_jit_create(const char* const* options, wavejit_jit** result) {
  return wavejit_jit_create_with(options, nullptr, result);
}

wavejit_error* wavejit_jit_create_with(const char* const* options,
                                       const wavejit_callbacks* callbacks, wavejit_jit** result) {
  return create(result, [&] {
    OptionList list(options);
    wavejit::JitOptions both{list.take<wavejit::DeviceOptions>(),
                             list.take<wavejit::CompilerOptions>()};
    list.expect_no_more();
    connect_log(both.compiler.log, callbacks);
    if (callbacks != nullptr && callbacks->print != nullptr)
      both.device.print = [callbacks = *callbacks](std::string_view text) {
        callbacks.print(callbacks.context, text.data(), text.size());
      };
    return wavejit_jit{wavejit::Jit(both)};
  });
}

const wavejit_compiler* wavejit_jit_compiler(const wavejit_jit* jit) { return &jit->compiler; }
const char* wavejit_jit_device(const wavejit_jit* jit) {
  return to_string(jit->jit.device().info().kind).data();
}
const char* wavejit_jit_arch(const wavejit_jit* jit) {
  return jit->jit.device().info().arch.c_str();
}
void wavejit_jit_free(wavejit_jit* jit) { delete jit; }

wavejit_error* wavejit_load(const wavejit_jit* jit, const void* input, size_t size,
                            const char* const* options, wavejit_module** result) {
  return create(result, [&] {
    OptionList list(options, required(jit, "jit").compiler.libraries.get());
    const auto compile_options = list.take<wavejit::CompileOptions>();
    const auto load_options = list.take<wavejit::LoadOptions>();
    list.expect_no_more();
    return wavejit_module{
        jit->jit.load(bytes_at(input, size, "input"), compile_options, load_options)};
  });
}

wavejit_error* wavejit_module_code(const wavejit_module* module, wavejit_code** result) {
  return create(result, [&] { return describe(required(module, "module").module.code()); });
}

wavejit_error* wavejit_module_kernel(const wavejit_module* module, const char* name,
                                     wavejit_kernel** result) {
  return create(result, [&] {
    return wavejit_kernel{required(module, "module").module.kernel(&required(name, "name"))};
  });
}

wavejit_error* wavejit_module_global(const wavejit_module* module, const char* name,
                                     wavejit_buffer** result) {
  return create(result, [&] {
    return wavejit_buffer{required(module, "module").module.global(&required(name, "name"))};
  });
}

const char* wavejit_module_kernel_name(const wavejit_module* module, size_t index) {
  const std::vector<std::string>& names = module->module.kernel_names();
  return index < names.size() ? names[index].c_str() : nullptr;
}

void* wavejit_kernel_handle(const wavejit_kernel* kernel) { return kernel->kernel.native_handle(); }
void* wavejit_kernel_module_handle(const wavejit_kernel* kernel) {
  return kernel->kernel.native_module();
}

void wavejit_module_free(wavejit_module* module) { delete module; }
void wavejit_kernel_free(wavejit_kernel* kernel) { delete kernel; }

wavejit_error* wavejit_allocate(const wavejit_jit* jit, size_t size, wavejit_buffer** result) {
  return create(result,
                [&] { return wavejit_buffer{required(jit, "jit").jit.device().allocate(size)}; });
}

size_t wavejit_buffer_size(const wavejit_buffer* buffer) { return buffer->buffer.size(); }

wavejit_error* wavejit_buffer_write(const wavejit_buffer* buffer, const void* source, size_t size) {
  return attempt(
      [&] { required(buffer, "buffer").buffer.write(bytes_at(source, size, "source")); });
}

wavejit_error* wavejit_buffer_read(const wavejit_buffer* buffer, void* destination, size_t size) {
  return attempt([&] {
    bytes_at(destination, size, "destination");
    required(buffer, "buffer").buffer.read(destination, size);
  });
}

void wavejit_buffer_free(wavejit_buffer* buffer) { delete buffer; }

wavejit_error* wavejit_synchronize(const wavejit_jit* jit) {
  return attempt([&] { required(jit, "jit").jit.device().synchronize(); });
}

const char* wavejit_jit_fallback_reason(const wavejit_jit* jit) {
  return jit->jit.device().info().fallback_reason.c_str();
}

wavejit_error* wavejit_allocate_pinned(const wavejit_jit* jit, size_t size,
                                       wavejit_buffer** result) {
  return create(result, [&] {
    return wavejit_buffer{required(jit, "jit").jit.device().allocate_pinned(size)};
  });
}

wavejit_error* wavejit_adopt(const wavejit_jit* jit, void* data, size_t size,
                             wavejit_buffer** result) {
  return create(
      result, [&] { return wavejit_buffer{required(jit, "jit").jit.device().adopt(data, size)}; });
}

void* wavejit_buffer_data(const wavejit_buffer* buffer) { return buffer->buffer.data(); }

wavejit_error* wavejit_take_profile(const wavejit_jit* jit, wavejit_profile** result) {
  return create(result, [&] {
    const wavejit::Profile profile = required(jit, "jit").jit.device().take_profile();
    return wavejit_profile{profile.to_json(), profile.to_table(), profile.to_html()};
  });
}

const char* wavejit_profile_json(const wavejit_profile* profile) { return profile->json.c_str(); }
const char* wavejit_profile_table(const wavejit_profile* profile) { return profile->table.c_str(); }
const char* wavejit_profile_html(const wavejit_profile* profile) { return profile->html.c_str(); }
void wavejit_profile_free(wavejit_profile* profile) { delete profile; }
