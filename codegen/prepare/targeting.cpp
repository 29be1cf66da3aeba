#include "codegen/prepare/targeting.h"

#include "codegen/ir/queries.h"
#include "llvm_host/target_machine.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/TargetParser.h>

#include <array>

namespace wavejit {
namespace {

using llvm::StringRef;

constexpr StringRef cpu_key = "target-cpu";
constexpr StringRef features_key = "target-features";

/// Features that choose how code is made, as opposed to stating what the hardware has.
constexpr auto mode_features = std::to_array<StringRef>({"DumpCode",
                                                         "assembler-permissive-wavesize",
                                                         "auto-waitcnt-before-barrier",
                                                         "block-vgpr-csr",
                                                         "cumode",
                                                         "dumpcode",
                                                         "enable-ds128",
                                                         "enable-flat-scratch",
                                                         "enable-prt-strict-null",
                                                         "fast-denormal-f32",
                                                         "fast-fmaf",
                                                         "flat-for-global",
                                                         "full-rate-64-ops",
                                                         "half-rate-64-ops",
                                                         "load-store-opt",
                                                         "max-private-element-size-16",
                                                         "max-private-element-size-4",
                                                         "max-private-element-size-8",
                                                         "precise-memory",
                                                         "promote-alloca",
                                                         "real-true16",
                                                         "relaxed-buffer-oob-mode",
                                                         "safe-cu-prefetch",
                                                         "safe-smem-prefetch",
                                                         "si-scheduler",
                                                         "tgsplit",
                                                         "trap-handler",
                                                         "unaligned-access-mode",
                                                         "unsafe-ds-offset-folding"});

/// Features that no GPU has by default, each with the one that marks the GPUs which support it.
constexpr auto opt_in_features = std::to_array<std::pair<StringRef, StringRef>>({
    {"atomic-csub-no-rtn-insts", "gfx10-3-insts"},
});

/// Ours: why the target cannot serve a function. That matters only if a kernel can reach it.
constexpr StringRef fault_key = "wavejit-fault";

StringRef attribute(const llvm::Function& function, StringRef key) {
  return function.getFnAttribute(key).getValueAsString();
}

/// Whether the list turns the feature on or off; its last mention wins.
std::optional<bool> setting_in(StringRef features, StringRef name) {
  std::optional<bool> setting;
  for (const StringRef feature : llvm::split(features, ','))
    if (feature.size() > 1 && feature.drop_front() == name) setting = feature.front() == '+';
  return setting;
}

std::string stated_processor(const llvm::Function& function) {
  const StringRef cpu = attribute(function, cpu_key);
  if (cpu.empty() || cpu == "generic" || cpu == "generic-hsa") return {};
  const std::string known = canonical_processor(cpu.lower());
  return known.empty() ? cpu.str() : known;
}

std::string join_features(StringRef first, StringRef second) {
  return first.empty() || second.empty() ? (first + second).str() : (first + "," + second).str();
}

/// What a function's feature list asks for beyond the processor's own features.
struct Request {
  std::string extra_features;
  std::optional<unsigned> wave_size;
  std::string fault;  ///< Why the target cannot give it; empty if it can.
};

class FeatureReader {
public:
  explicit FeatureReader(const TargetId& target)
      : target_(target), machine_(target.subtarget(), 3) {
    llvm::AMDGPU::fillAMDGPUFeatureMap(target.processor, llvm::Triple(amdgpu_triple), clang_has_);
  }

  const Request& read(StringRef features) {
    const auto [entry, is_new] = requests_.try_emplace(features);
    if (is_new) {
      read_wave_size(features, entry->second);
      for (const StringRef feature : llvm::split(features, ','))
        if (feature.size() > 1) read_one(feature, entry->second);
    }
    return entry->second;
  }

  /// The caller's own list. Every entry counts, since it overrides the IR's.
  Request read_option(StringRef features) {
    std::string list;
    Request request;
    for (StringRef feature : llvm::split(features, ',')) {
      feature = feature.trim();
      if (feature.empty()) continue;
      const StringRef name = feature.drop_front();
      if (!StringRef("+-").contains(feature.front()))
        throw OptionError(
            formatted("the feature {} needs a + or a - in front", in_quotes(feature)));
      if (!find(name)) throw OptionError(formatted("LLVM has no feature {}", in_quotes(name)));
      list = join_features(list, feature);
      if (!name.starts_with("wavefrontsize") && name != "xnack" && name != "sramecc")
        request.extra_features = join_features(request.extra_features, feature);
    }
    const Request& checked = read(list);
    if (!checked.fault.empty()) throw OptionError("the features option " + checked.fault);
    request.wave_size = checked.wave_size;
    return request;
  }

private:
  /// Whether the processor has the feature by default. Nothing if LLVM does not know the name.
  [[nodiscard]] std::optional<bool> find(StringRef name) const {
    const llvm::MCSubtargetInfo& hardware = *machine_->getMCSubtargetInfo();
    const auto table = hardware.getAllProcessorFeatures();
    const auto* known = llvm::lower_bound(table, name);
    if (known == table.end() || name != known->Key) return std::nullopt;
    return hardware.hasFeature(known->Value);
  }

  [[nodiscard]] bool can_opt_in(StringRef name) const {
    return llvm::any_of(opt_in_features, [&](const auto& it) {
      return it.first == name && find(it.second).value_or(false);
    });
  }

  void read_wave_size(StringRef features, Request& request) const {
    const auto wave32 = setting_in(features, "wavefrontsize32");
    const auto wave64 = setting_in(features, "wavefrontsize64");
    if (wave32 == true && wave64 == true)
      request.fault = "asks for both wavefrontsize32 and wavefrontsize64";
    else if (wave32 == true || wave64 == true)
      request.wave_size = wave32 == true ? 32 : 64;
    if (request.wave_size && !target_.supports_wave_size(*request.wave_size)) {
      request.fault = formatted("asks for wavefrontsize{0}, but {1} has no wave{0} mode",
                                *request.wave_size, target_.processor);
    }
  }

  void read_one(StringRef feature, Request& request) const {
    const StringRef name = feature.drop_front();
    const bool on = feature.front() == '+';
    if (name == "wavefrontsize32" || name == "wavefrontsize64") return;
    if (name == "xnack" || name == "sramecc") {
      const std::optional<bool> ours = name == "xnack" ? target_.xnack : target_.sramecc;
      if (ours.value_or(false) != on && (on || ours))
        request.fault =
            formatted("was made for {}{}, not for {}", name.str(), feature.front(), target_.str());
      return;
    }
    const std::optional<bool> present = find(name);
    // As LLVM does, ignore a feature of another version. The instructions themselves are checked.
    if (!present) return;
    const bool mode = llvm::is_contained(mode_features, name);
    if (on && !*present && !mode && !clang_has_.lookup(name) && !can_opt_in(name)) {
      request.fault =
          formatted("asks for the feature {}, which {} lacks", in_quotes(name), target_.processor);
    }
    // Leaving out what changes nothing lets all frontends share one subtarget.
    if (mode || on != *present)
      request.extra_features = join_features(request.extra_features, feature);
  }

  const TargetId& target_;
  BorrowedMachine machine_;
  llvm::StringMap<bool> clang_has_;
  llvm::StringMap<Request> requests_;
};

Request read_request(const llvm::Function& function, const TargetId& target,
                     std::optional<unsigned> wave_size, FeatureReader& reader) {
  const std::string processor = stated_processor(function);
  Request request = reader.read(attribute(function, features_key));
  if (!processor.empty() && processor != target.processor)
    request.fault = formatted("was made for {}, not for {}", in_quotes(processor), target.str());
  if (request.wave_size && wave_size && request.wave_size != wave_size && request.fault.empty())
    request.fault = formatted("was made for wave{}, not wave{}", *request.wave_size, *wave_size);
  return request;
}

[[noreturn]] void reject_fault(const llvm::Function& function, std::string_view fault) {
  reject(function, formatted("{}. Emit the IR for this GPU, or replace its processor and features "
                             "with --retarget.",
                             fault));
}

/// Frontends for version 4 state its 56 bytes, or the 48 before those. Later versions need more.
void drop_old_hidden_size(llvm::Module& module) {
  constexpr StringRef key = "amdgpu-implicitarg-num-bytes";
  constexpr unsigned current_size = 256;
  for (llvm::Function& function : module)
    if (unsigned size = 0; !attribute(function, key).getAsInteger(0, size) && size < current_size)
      function.removeFnAttr(key);
}

/// Told of version 4, these queries read the dispatch packet, which every version has. Quadrants
/// asks for that, and saves a register by it.
bool only_reads_dispatch_packet(const llvm::GlobalVariable& abi_control) {
  const auto* version = llvm::dyn_cast<llvm::ConstantInt>(abi_control.getInitializer());
  return version != nullptr && version->equalsInt(400) &&
         llvm::all_of(functions_using(abi_control),
                      [](const llvm::Function* user) {
                        return llvm::is_contained({"__ockl_get_local_size", "__ockl_get_num_groups",
                                                   "__ockl_get_global_size"},
                                                  user->getName());
                      }) &&
         abi_control.hasLocalLinkage();
}

void apply_version(llvm::Module& module, const TargetId& target, std::optional<unsigned> chosen) {
  const unsigned stated = abi_version(module);
  if (!chosen && stated != 0 && stated != 400 && stated != 500 && stated != 600) {
    throw CompileError(formatted(
        "the module asks for code object version {}; choose 4, 5 or 6 with --code-object-version",
        stated % 100 == 0 ? stated / 100 : stated));
  }
  const unsigned usual = target.is_generic() ? 6 : 5;
  const unsigned version = chosen.value_or(stated != 0 ? stated / 100 : usual);
  if (target.is_generic() && version < 6) {
    throw CompileError(formatted("the generic target {} needs code object version 6, not {}. "
                                 "Ask for it with --code-object-version 6.",
                                 target.processor, version));
  }
  // The frontend has put its version's offsets into the IR, and version 4's differ from the rest.
  const llvm::Function* hidden = module.getFunction("llvm.amdgcn.implicitarg.ptr");
  if (stated != 0 && (stated < 500) != (version < 5) && hidden != nullptr &&
      module.getNamedGlobal("__oclc_ABI_version") == nullptr) {
    for (const llvm::Function* user : functions_using(*hidden)) {
      if (kernel_reaching(*user) == nullptr) continue;
      reject(*user, formatted("reads the hidden arguments as code object version {} lays them out, "
                              "which version {} does not. Emit the IR for version {}.",
                              stated / 100, version, version));
    }
  }
  module.setModuleFlag(llvm::Module::Error, abi_version_flag, 100 * version);
  if (version >= 5) drop_old_hidden_size(module);
  // clang defines this to match its own flag.
  llvm::GlobalVariable* control = module.getNamedGlobal("__oclc_ABI_version");
  if (control != nullptr && control->hasInitializer() && control->getValueType()->isIntegerTy(32) &&
      !only_reads_dispatch_packet(*control))
    control->setInitializer(llvm::ConstantInt::get(control->getValueType(), 100ULL * version));
}

}  // namespace

TargetId choose_target(const llvm::Module& module, const PlanOptions& options) {
  std::optional<TargetId> target;
  if (!options.arch.empty()) target = parse_target_id(options.arch);
  for (const bool kernels_only : {true, false}) {
    for (const llvm::Function& function : module) {
      if (target || function.isDeclaration() || (kernels_only && !is_kernel(function))) continue;
      if (const std::string processor = stated_processor(function); !processor.empty())
        target = parse_target_id(processor);
    }
  }
  if (!target && !options.default_arch.empty()) target = parse_target_id(options.default_arch);
  if (!target) throw OptionError("the IR names no GPU: choose one with arch, such as gfx942");
  if (!target->can_be_compiled_for())
    throw CompileError(formatted("wavejit cannot compile for {}: gfx125x needs each kernel to "
                                 "begin with an entry sequence, which LLVM 22 does not write",
                                 target->processor));

  const unsigned has =
      llvm::AMDGPU::getArchAttrAMDGCN(llvm::AMDGPU::parseArchAMDGCN(target->processor));
  for (const llvm::Function& function : module) {
    if (function.isDeclaration() || (options.retarget && !options.arch.empty())) continue;
    const std::string processor = stated_processor(function);
    if (!processor.empty() && processor != target->processor) continue;
    const StringRef features = attribute(function, features_key);
    if (!target->xnack && (has & llvm::AMDGPU::FEATURE_XNACK) != 0 && features.contains("xnack"))
      target->xnack = setting_in(features, "xnack");
    if (!target->sramecc && (has & llvm::AMDGPU::FEATURE_SRAMECC) != 0 && features.contains("sram"))
      target->sramecc = setting_in(features, "sramecc");
  }
  return *target;
}

void apply_target(llvm::Module& module, const TargetId& target, const PlanOptions& options) {
  if (options.wave_size && !target.supports_wave_size(*options.wave_size))
    throw OptionError(formatted("{} has no wave{} mode", target.processor, *options.wave_size));
  apply_version(module, target, options.code_object_version);

  FeatureReader reader(target);
  const Request asked = reader.read_option(options.features);
  if (asked.wave_size && options.wave_size && asked.wave_size != options.wave_size)
    throw OptionError("features and wave_size ask for different wave sizes");
  const auto wave_size = options.wave_size ? options.wave_size : asked.wave_size;
  for (llvm::Function& function : module) {
    if (function.isIntrinsic()) continue;
    Request request;
    if (!function.isDeclaration()) request = read_request(function, target, wave_size, reader);
    if (!request.fault.empty()) {
      if (!options.retarget) function.addFnAttr(fault_key, request.fault);
      request = {};
    }
    function.addFnAttr(cpu_key, target.processor);
    // A function's list replaces the target machine's, so it repeats the target id's settings.
    function.addFnAttr(features_key,
                       join_features(join_features(target.features(), request.extra_features),
                                     asked.extra_features));
    if (is_kernel(function) && !request.wave_size)
      request.wave_size = wave_size.value_or(target.default_wave_size());
    if (request.wave_size) set_wave_size(function, *request.wave_size);
  }
}

bool is_foreign(const llvm::Function& function) { return function.hasFnAttribute(fault_key); }

void settle_foreign_functions(llvm::Module& module) {
  if (llvm::none_of(module, is_foreign)) return;
  llvm::SetVector<llvm::GlobalValue*> reached;
  for (llvm::Function& function : module)
    if (is_kernel(function)) reached.insert(&function);
  for (std::size_t i = 0; i < reached.size(); ++i) {
    llvm::GlobalObject* object = reached[i]->getAliaseeObject();
    if (object == nullptr) continue;
    if (const auto* function = llvm::dyn_cast<llvm::Function>(object);
        function != nullptr && is_foreign(*function))
      reject_fault(*function, attribute(*function, fault_key));
    reached.insert_range(globals_used_by(*object));
  }
  for (llvm::Function& function : llvm::make_filter_range(module, is_foreign)) {
    function.removeFnAttr(fault_key);
    function.dropAllReferences();
    llvm::IRBuilder<> builder(llvm::BasicBlock::Create(module.getContext(), "", &function));
    builder.CreateUnreachable();
  }
}

void set_wave_size(llvm::Function& function, unsigned lanes) {
  function.addFnAttr(features_key, join_features(attribute(function, features_key),
                                                 formatted("+wavefrontsize{}", lanes)));
}

bool has_feature(const llvm::Function& function, std::string_view name) {
  return setting_in(attribute(function, features_key), name) == true;
}

std::optional<unsigned> stated_wave_size(const llvm::Function& function) {
  const StringRef features = attribute(function, features_key);
  if (features.contains("+wavefrontsize32")) return 32;
  if (features.contains("+wavefrontsize64")) return 64;
  return std::nullopt;
}

void spread_wave_sizes(llvm::Module& module, const TargetId& target) {
  unsigned lanes = target.default_wave_size();
  std::vector<llvm::Function*> kernels;
  bool mixed = false;
  for (llvm::Function& function : module) {
    const auto stated = stated_wave_size(function);
    if (function.isDeclaration() || !stated) continue;
    mixed = mixed || (!kernels.empty() && stated != lanes);
    lanes = *stated;
    kernels.push_back(&function);
  }
  llvm::erase_if(kernels, [&](const llvm::Function* root) { return !mixed || !is_kernel(*root); });
  for (llvm::Function* kernel : kernels) {
    const unsigned wanted = stated_wave_size(*kernel).value_or(lanes);
    for (llvm::Function* callee : direct_call_tree(*kernel)) {
      const auto stated = stated_wave_size(*callee);
      if (!stated) set_wave_size(*callee, wanted);
      if (stated.value_or(wanted) == wanted) continue;
      reject(*kernel, formatted("is wave{}, but calls {}, which is wave{}", wanted,
                                in_quotes(callee->getName()), stated.value_or(0)));
    }
  }
  for (llvm::Function& function : module)
    if (!function.isIntrinsic() && !stated_wave_size(function)) set_wave_size(function, lanes);
}

}  // namespace wavejit
