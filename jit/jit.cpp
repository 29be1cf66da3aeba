#include "codegen/read/containers.h"
#include "jit/program_source.h"
#include "jit/service.h"
#include "runtime/module_state.h"
#include "support/files.h"

#include <wavejit/bundle.h>
#include <wavejit/error.h>
#include <wavejit/jit.h>

namespace wavejit {
namespace {

DeviceOptions device_options_of(const JitOptions& options) {
  DeviceOptions device = options.device;
  if (!device.log.level && !device.log.sink) device.log = options.compiler.log;
  return device;
}

detail::LazySource lazy_source(const Compiler& compiler,
                               const std::shared_ptr<const std::string>& ir,
                               const CompileOptions& options) {
  return {
      .kernel_names = detail::Service::of(compiler)->kernel_names(*ir, options, default_processor),
      .compile_piece =
          [compiler, ir, options](const std::string& name) {
            CompileOptions piece = options;
            piece.only = {name};
            return compile_program(compiler, ir, piece, default_processor);
          },
      .compile_whole =
          [compiler, ir, options] {
            return compile_program(compiler, ir, options, default_processor).code;
          },
  };
}

}  // namespace

Jit::Jit(const JitOptions& options)
    : device_(device_options_of(options)), compiler_(options.compiler) {}

Jit::Jit(Device device, Compiler compiler)
    : device_(std::move(device)), compiler_(std::move(compiler)) {}

Module Jit::load(std::string_view input, const CompileOptions& options,
                 const LoadOptions& load_options) const {
  if (is_linked_code(input)) return device_.load(Bundle::from_bytes(input));
  CompileOptions targeted = options;
  if (targeted.arch.empty()) targeted.arch = device_.info().arch;
  const auto ir = std::make_shared<const std::string>(input);
  if (load_options.against) {
    if (device_.info().kind != DeviceKind::gcn ||
        !detail::Access::state(device_)->backend->needs_ir())
      throw OptionError("against is for a device that was opened with verify");
    targeted.arch = load_options.against->arch();
    Program program = compile_program(compiler_, ir, targeted, default_processor);
    program.code = *load_options.against;
    return detail::load_module(device_, std::move(program));
  }
  // `only` has already chosen what to compile.
  if (load_options.lazy && options.only.empty())
    return detail::load_lazy_module(device_, lazy_source(compiler_, ir, targeted));
  return detail::load_module(device_, compile_program(compiler_, ir, targeted, default_processor));
}

Module Jit::load_file(const std::filesystem::path& path, const CompileOptions& options,
                      const LoadOptions& load_options) const {
  CompileOptions named = options;
  if (named.name.empty()) named.name = path;
  return load(read_file(path), named, load_options);
}

}  // namespace wavejit
