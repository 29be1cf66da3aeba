#include "codegen/split/make_plan.h"

#include "codegen/ir/attributes.h"
#include "codegen/ir/queries.h"
#include "codegen/prepare/apply_options.h"
#include "codegen/prepare/assembly_input.h"
#include "codegen/prepare/kernels.h"
#include "codegen/prepare/libraries.h"
#include "codegen/prepare/math_calls.h"
#include "codegen/prepare/printf_calls.h"
#include "codegen/prepare/strict_floats.h"
#include "codegen/prepare/targeting.h"
#include "codegen/prepare/user_modules.h"
#include "codegen/read/input_checks.h"
#include "codegen/read/parse.h"
#include "codegen/split/split.h"
#include "llvm_host/bitcode.h"
#include "llvm_host/run_passes.h"
#include "llvm_host/setup.h"
#include "llvm_host/target_machine.h"
#include "support/stop.h"
#include "support/text.h"

namespace wavejit {
namespace {

/// The note lists the formats of the whole module, so this cannot wait for the units' own O3.
std::vector<std::string> bind_printf(llvm::Module& module, const TargetId& target) {
  if (calls_printf(module)) {
    // These show which arguments are constant strings.
    run_passes(module, *BorrowedMachine(target.subtarget(), 3), "function(sroa,early-cse)");
    lower_printf_calls(module);
  }
  return printf_formats(module);
}

/// Lets O3 drop and specialise what the host has no reason to look up.
void internalise_support_code(llvm::Module& module) {
  for (llvm::Function& function : module)
    if (is_library_code(function) && !is_kernel(function) && !function.isDeclaration())
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
  for (llvm::GlobalVariable& variable : module.globals())
    if (variable.getName().starts_with("__oclc_") && variable.hasInitializer())
      variable.setLinkage(llvm::GlobalValue::InternalLinkage);
}

/// Code addresses a `dso_local` symbol directly, which the linker allows only if it is protected.
void protect_local_symbols(llvm::Module& module) {
  for (llvm::GlobalValue& value : module.global_values())
    if (value.isDSOLocal() && value.hasDefaultVisibility() && !value.hasLocalLinkage())
      value.setVisibility(llvm::GlobalValue::ProtectedVisibility);
}

/// Marks the variables that nothing defines, before the split makes declarations of others.
void mark_undefined_variables(llvm::Module& module) {
  for (llvm::GlobalVariable& variable : module.globals())
    if (variable.isDeclaration() && !is_lds(variable)) variable.addAttribute(attributes::undefined);
}

Plan plan_objects(std::vector<InputPart> parts, const PlanOptions& options) {
  if (!options.kernel_options.empty())
    throw OptionError("kernel options need LLVM IR, but the input is a relocatable object");
  for (const auto* sources : {&options.merge, &options.link})
    for (InputPart& part : unpack_all(*sources, {options.arch, options.default_arch}))
      parts.push_back(std::move(part));
  Plan plan;
  for (InputPart& part : parts) {
    if (!is_relocatable_object(part.bytes)) refuse_mixed_link(part.name);
    plan.objects.push_back(std::move(part.bytes));
  }
  return plan;
}

Plan plan_module(std::string_view input, const PlanOptions& options,
                 const DeviceLibraries& libraries, bool& parsed) {
  std::vector<InputPart> parts;  // all of an input that has several; else none, which saves a copy
  if (is_container(input) || is_relocatable_object(input)) {
    parts = unpack({"input", std::string(input)},
                   {options.arch, options.default_arch, options.retarget});
    input = parts.front().bytes;
  }
  if (is_relocatable_object(input)) return plan_objects(std::move(parts), options);
  if (parts.size() <= 1 && is_assembly(input)) return plan_assembly(input, options);
  Context context;
  const auto module = parse_module(input, context);
  parsed = true;
  throw_if_stopped();
  Plan plan{.target = choose_target(*module, options)};
  apply_target(*module, plan.target, options);
  const auto other_parts = llvm::ArrayRef(parts).drop_front(parts.empty() ? 0 : 1);
  link_user_modules(*module, other_parts, plan.target, options, context);
  settle_foreign_functions(*module);
  plan.kernels = export_kernels(*module);
  relax_strict_floats(*module);
  lower_math_intrinsics(*module);
  plan.printf_formats = bind_printf(*module, plan.target);
  plan.used_opencl = link_device_libraries(*module, plan.target, libraries, context);
  check_input(*module);
  internalise_support_code(*module);
  apply_kernel_options(*module, plan.target, options.kernel_options, plan.kernels);
  if (!options.only.empty()) drop_other_kernels(*module, options.only, plan.kernels);
  apply_code_options(*module, plan.target, options, context.warnings);
  protect_local_symbols(*module);
  mark_undefined_variables(*module);
  plan.units = make_units(*module, options);
  throw_if_stopped();
  plan.warnings = std::move(context.warnings);
  return plan;
}

}  // namespace

Plan make_plan(std::string_view input, const PlanOptions& options,
               const DeviceLibraries& libraries) {
  Plan plan;
  bool parsed = false;
  try {
    guarded([&] { plan = plan_module(input, options, libraries, parsed); });
  } catch (const FatalError& error) {
    if (parsed) throw CompileError(formatted("LLVM gave up on the module: {}", error.what()));
    throw ParseError(
        formatted("the {} is damaged: {}", is_bitcode(input) ? "bitcode" : "IR", error.what()));
  }
  return plan;
}

}  // namespace wavejit
