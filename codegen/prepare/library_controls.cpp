#include "codegen/prepare/library_controls.h"

#include "codegen/prepare/libraries.h"
#include "codegen/prepare/targeting.h"
#include "target/intrinsic_features.h"

#include <llvm/IR/Constants.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/TargetParser.h>

#include <array>

namespace wavejit {
namespace {

using llvm::GlobalVariable;
using llvm::StringRef;

constexpr std::array<StringRef, 2> denormal_modes{"denormal-fp-math", "denormal-fp-math-f32"};
constexpr StringRef features = "target-features";

struct Modes {
  unsigned lanes = 0;
  bool flush = false;
  bool fast_math = false;
};

bool is_control(const GlobalVariable& variable) {
  return variable.isDeclaration() && variable.getValueType()->isIntegerTy() &&
         variable.getName().starts_with("__oclc_");
}

std::optional<std::uint64_t> control_value(const GlobalVariable& control, const TargetId& target,
                                           const Modes& modes) {
  if (!is_control(control)) return std::nullopt;
  const StringRef name = control.getName().drop_front(StringRef("__oclc_").size());
  const llvm::AMDGPU::IsaVersion isa = llvm::AMDGPU::getIsaVersion(target.processor);
  if (name == "ISA_version") return (isa.Major * 1000) + (isa.Minor * 100) + isa.Stepping;
  if (name == "ABI_version") return abi_version(*control.getParent());
  if (name == "wavefrontsize64") return modes.lanes == 64;
  if (name == "wavefrontsize_log2") return llvm::Log2_32(modes.lanes);
  if (name == "daz_opt") return modes.flush;
  if (name == "correctly_rounded_sqrt32") return !modes.fast_math;
  if (name == "finite_only_opt" || name == "unsafe_math_opt") return modes.fast_math;
  return std::nullopt;
}

void define(GlobalVariable& control, std::uint64_t value) {
  control.setInitializer(llvm::ConstantInt::get(control.getValueType(), value, false, true));
  control.setConstant(true);
  control.setLinkage(llvm::GlobalValue::PrivateLinkage);
  control.setUnnamedAddr(llvm::GlobalValue::UnnamedAddr::Global);
}

GlobalVariable* make_own(GlobalVariable& control, std::uint64_t value) {
  auto* own = new GlobalVariable(*control.getParent(), control.getValueType(), true,
                                 control.getLinkage(), nullptr, "", &control,
                                 GlobalVariable::NotThreadLocal, control.getAddressSpace());
  own->setAlignment(control.getAlign());
  define(*own, value);
  return own;
}

/// The library keeps its own list of GPUs that lack a dot product instruction, and that list stops
/// at its release. Told of gfx900, it takes its plain code.
void avoid_missing_dot_product(llvm::Function& function, const TargetId& target) {
  StringRef name = function.getName().split('.').first;
  GlobalVariable* control = function.getParent()->getNamedGlobal("__oclc_ISA_version");
  if (!name.consume_front("__ockl_") || !name.drop_front().starts_with("dot") ||
      control == nullptr ||
      !lacks_intrinsic(*BorrowedMachine(target.subtarget(), 3)->getMCSubtargetInfo(),
                       ("llvm.amdgcn." + name).str()))
    return;
  llvm::ValueToValueMapTy controls;
  controls[control] = make_own(*control, 9000);
  remap_globals(function, controls);
}

}  // namespace

bool depends_on_library_modes(const llvm::Module& module) {
  return llvm::any_of(module, is_library_code) || llvm::any_of(module.globals(), is_control);
}

std::string library_modes(const llvm::Function& kernel) {
  std::string modes;
  for (const StringRef name : {denormal_modes[0], denormal_modes[1], features})
    modes += kernel.getFnAttribute(name).getValueAsString().str() + ";";
  return modes;
}

void configure_library_code(const Variant& variant, const TargetId& target, bool fast_math) {
  llvm::Function& kernel = *variant.kernel;
  const Modes modes{*stated_wave_size(kernel),
                    kernel.getDenormalMode(llvm::APFloat::IEEEsingle()).inputsAreZero(), fast_math};
  llvm::Module& module = *kernel.getParent();
  llvm::ValueToValueMapTy controls;
  for (GlobalVariable& control : module.globals()) {
    if (const auto value = control_value(control, target, modes))
      controls[&control] = make_own(control, *value);
  }
  for (llvm::Function* function : variant.functions) {
    if (is_device_library_code(*function)) avoid_missing_dot_product(*function, target);
    if (!controls.empty()) remap_globals(*function, controls);
    // A function is inlined only into a caller with the same modes.
    if (is_device_library_code(*function)) function->addFnAttr(kernel.getFnAttribute(features));
    for (const StringRef mode : denormal_modes)
      if (is_library_code(*function) && kernel.hasFnAttribute(mode))
        function->addFnAttr(kernel.getFnAttribute(mode));
  }
}

void define_unused_controls(llvm::Module& module, const TargetId& target) {
  for (GlobalVariable& control : module.globals())
    if (const auto value = control_value(control, target, {target.default_wave_size()}))
      define(control, *value);
}

}  // namespace wavejit
