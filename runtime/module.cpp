#include "runtime/module_state.h"
#include "support/text.h"
#include "target/occupancy.h"
#include "target/target_id.h"
#include "target/target_match.h"

#include <wavejit/bundle.h>
#include <wavejit/error.h>

#include <algorithm>

namespace wavejit {
namespace detail {
namespace {

template <class Info>
std::vector<std::string> names_of(const std::vector<Info>& infos) {
  std::vector<std::string> names;
  names.reserve(infos.size());
  for (const Info& info : infos) names.push_back(info.name);
  return names;
}

[[noreturn]] void reject_name(std::string_view what, std::string_view name,
                              const std::vector<std::string>& known) {
  throw OptionError(formatted("the module has no {} named {}; it has {}", what, in_quotes(name),
                              known.empty() ? "none" : list_in_quotes(known)));
}

LaunchLimits limits_of(const DeviceInfo& device, const CodeObject& code, const KernelInfo& kernel) {
  LaunchLimits limits = launch_limits(code.arch(), kernel.wave_size);
  if (device.lds_bytes != 0) limits.lds_bytes = device.lds_bytes;
  return limits;
}

[[noreturn]] void reject_saved_code(const DeviceState& device) {
  throw DeviceError(formatted("{} runs LLVM IR, and cannot load a saved code object or a bundle. "
                              "Give it the IR, or use {}.",
                              device.info.kind == DeviceKind::cpu ? device.description() : "verify",
                              device.info.kind == DeviceKind::cpu ? "the gcn device or a GPU"
                                                                  : "the gcn device alone"));
}

}  // namespace

LoadedCode::LoadedCode(std::shared_ptr<const DeviceState> device, Program program)
    : device_(std::move(device)), program_(std::move(program)) {
  const DeviceInfo& info = device_->info;
  if (device_->backend->needs_ir()) {
    if (!program_.host_compiler) reject_saved_code(*device_);
  } else {
    if (!info.arch.empty() && !target_fits(code().arch(), info.arch))
      throw DeviceError(formatted("code for {} cannot run on {}, which is {}", code().arch(),
                                  device_->description(), info.arch));
    program_ = {code()};  // it has no use for the IR or the compiler that the rest holds
  }
  backend_ = device_->backend->load(program_);
}

Kernel LoadedCode::kernel(std::string_view name) {
  std::unique_lock lock(mutex_);
  auto found = kernels_.find(name);
  if (found == kernels_.end()) {
    lock.unlock();  // the CPU device compiles here
    const KernelInfo& info = code().kernel(name);
    KernelState state{.device = device_,
                      .code = code(),
                      .info = info,
                      .limits = limits_of(device_->info, code(), info),
                      .packer = ArgumentPacker(info, *device_),
                      .backend = backend_->kernel(info)};
    lock.lock();
    found = kernels_.emplace(name, std::move(state)).first;
  }
  return Access::make<Kernel>(
      std::shared_ptr<const KernelState>(shared_from_this(), &found->second));
}

Buffer LoadedCode::global(std::string_view name) {
  const std::vector<GlobalInfo>& globals = code().globals();
  const auto found = std::ranges::find(globals, name, &GlobalInfo::name);
  if (found == globals.end()) reject_name("global", name, names_of(globals));
  return Access::make_buffer(device_, backend_->global(*found), found->size, shared_from_this());
}

class ModuleState {
public:
  explicit ModuleState(std::shared_ptr<LoadedCode> whole)
      : source_{.kernel_names = names_of(whole->code().kernels())}, whole_(std::move(whole)) {}
  ModuleState(std::shared_ptr<const DeviceState> device, LazySource source)
      : device_(std::move(device)), source_(std::move(source)) {}

  [[nodiscard]] const std::vector<std::string>& kernel_names() const {
    return source_.kernel_names;
  }

  std::shared_ptr<LoadedCode> piece_with_kernel(std::string_view name) {
    if (auto piece = loaded_piece(name)) return piece;
    if (std::ranges::find(kernel_names(), name) == kernel_names().end())
      reject_name("kernel", name, kernel_names());
    return load_piece(name);
  }

  std::shared_ptr<LoadedCode> piece_with_global(std::string_view name) {
    if (auto piece = loaded_piece(name)) return piece;
    return load_piece(name);
  }

  const CodeObject& code() {
    if (whole_) return whole_->code();
    std::unique_lock lock(mutex_);
    if (whole_code_) return *whole_code_;
    lock.unlock();
    CodeObject code = source_.compile_whole();
    lock.lock();
    if (!whole_code_) whole_code_ = std::move(code);
    return *whole_code_;
  }

private:
  std::shared_ptr<LoadedCode> loaded_piece(std::string_view name) {
    if (whole_) return whole_;
    const std::scoped_lock lock(mutex_);
    const auto found = pieces_.find(name);
    return found == pieces_.end() ? nullptr : found->second;
  }

  /// Compiles and loads outside the lock. Of two threads that reach the same piece only the first
  /// keeps its own, which leaves one copy of its globals.
  std::shared_ptr<LoadedCode> load_piece(std::string_view name) {
    Program program = source_.compile_piece(std::string(name));
    if (auto piece = loaded_piece(name)) return piece;
    auto piece = std::make_shared<LoadedCode>(device_, std::move(program));
    const std::scoped_lock lock(mutex_);
    if (const auto found = pieces_.find(name); found != pieces_.end()) return found->second;
    for (const KernelInfo& kernel : piece->code().kernels()) pieces_.emplace(kernel.name, piece);
    for (const GlobalInfo& global : piece->code().globals()) pieces_.emplace(global.name, piece);
    return piece;
  }

  std::shared_ptr<const DeviceState> device_;
  LazySource source_;
  std::shared_ptr<LoadedCode> whole_;  // null in a lazy module

  ForkSafeMutex mutex_;
  std::map<std::string, std::shared_ptr<LoadedCode>, std::less<>> pieces_;  // by kernel and global
  std::optional<CodeObject> whole_code_;
};

Module load_module(const Device& device, Program program) {
  return Access::make<Module>(std::make_shared<ModuleState>(
      std::make_shared<LoadedCode>(Access::state(device), std::move(program))));
}

Module load_lazy_module(const Device& device, LazySource source) {
  return Access::make<Module>(
      std::make_shared<ModuleState>(Access::state(device), std::move(source)));
}

}  // namespace detail

Module Device::load(const CodeObject& code) const { return detail::load_module(*this, {code}); }

Module Device::load(const Bundle& bundle) const {
  if (state_->backend->needs_ir()) detail::reject_saved_code(*state_);
  return load(info().arch.empty() ? bundle.entries().front() : bundle.select(info().arch));
}

Target Device::target() const {
  return find_target(info().arch.empty() ? default_processor : info().arch);
}

void* Kernel::native_handle() const { return state_->backend->native_handle(); }
void* Kernel::native_module() const { return state_->backend->native_module(); }

Kernel Module::kernel(std::string_view name) const {
  return state_->piece_with_kernel(name)->kernel(name);
}

Buffer Module::global(std::string_view name) const {
  return state_->piece_with_global(name)->global(name);
}

const std::vector<std::string>& Module::kernel_names() const { return state_->kernel_names(); }

const CodeObject& Module::code() const { return state_->code(); }

}  // namespace wavejit
