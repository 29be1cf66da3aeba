#include "codegen/unit.h"

#include "codegen/emit.h"
#include "codegen/ir_queries.h"
#include "codegen/libraries.h"
#include "codegen/optimise.h"
#include "codegen/parse.h"
#include "codegen/target_machine.h"
#include "codegen/targeting.h"
#include "codegen/tuning/loop_hints.h"
#include "codegen/unit_checks.h"
#include "codegen/unit_errors.h"
#include "codegen/unit_text.h"
#include "support/stopwatch.h"

#include <llvm/Bitcode/BitcodeWriter.h>

namespace wavejit {
namespace {

constexpr unsigned default_interleave = 8;

/// One trip of a unit through LLVM, in a context of its own.
class Trip {
public:
  Trip(const UnitRequest& request, std::vector<std::string>& kernel_names)
      : request_(request), machine_(request.target, request.options.opt_level),
        module_(request.form == UnitForm::planned ? parse_own_text(request.text, context_)
                                                  : parse_module(request.text, context_)) {
    context_.llvm().setDiscardValueNames(true);
    kernel_names.clear();
    for (const llvm::Function& function : *module_)
      if (is_kernel(function)) kernel_names.push_back(function.getName().str());
    spread_wave_sizes(*module_, request.target);
    configure_library_code(*module_, request.target);
  }

  /// Returns the remarks.
  std::vector<std::string> run_ir_passes() {
    const UnitOptions& options = request_.options;
    if (request_.form != UnitForm::planned || module_->empty()) return {};
    LoopHintReport hints;
    const unsigned count = options.interleave.value_or(default_interleave);
    if (!options.preoptimized) {
      optimise(*module_, *machine_, options.opt_level, [&](llvm::PassBuilder& builder) {
        if (count > 0) add_loop_hints(builder, count, hints, options.interleave.has_value());
      });
    }
    if (options.preoptimized || options.opt_level == 0) finish_unoptimised(*module_, *machine_);
    throw_unit_errors(context_, *module_);
    return std::move(hints.remarks);
  }

  UnitObject generate(Emission kind) {
    check_optimised(*module_, *machine_, request_.target);
    UnitObject object;
    for (const llvm::Function& function : *module_)
      if (is_kernel(function))
        object.kernels[function.getName().str()].least_lds_bytes = least_lds_bytes(function);
    object.bytes = emit(*module_, machine_, kind);
    throw_unit_errors(context_, *module_);
    object.warnings = std::move(context_.warnings);
    return object;
  }

  [[nodiscard]] std::string text() const { return print_module(*module_); }

  [[nodiscard]] std::string bitcode() const {
    std::string bytes;
    llvm::raw_string_ostream stream(bytes);
    llvm::WriteBitcodeToFile(*module_, stream);
    return bytes;
  }

private:
  const UnitRequest& request_;
  BorrowedMachine machine_;
  Context context_;
  std::unique_ptr<llvm::Module> module_;
};

UnitResult compile(const UnitRequest& request, std::vector<std::string>& kernel_names) {
  UnitResult result;
  Stopwatch watch;
  if (request.form == UnitForm::assembly) {
    result.object.bytes = assemble(request.text, *BorrowedMachine(request.target, 3));
    result.listings.assembly = request.text;
    return result;
  }

  Trip trip(request, kernel_names);
  if (request.product != UnitProduct::bitcode) result.listings.remarks = trip.run_ir_passes();
  if (request.product >= UnitProduct::bitcode) {
    result.object.bytes = trip.bitcode();
    return result;
  }
  const bool listings = request.product == UnitProduct::object_and_listings;
  if (listings) result.listings.optimised_ir = trip.text();
  result.optimise_ms = watch.lap_ms();
  result.object = trip.generate(Emission::object);
  result.emit_ms = watch.lap_ms();

  if (listings) {
    // Code generation uses a module up, and a clone may order its uses differently. Only the same
    // trip once more is sure to give the same code.
    Trip again(request, kernel_names);
    again.run_ir_passes();
    result.listings.assembly = again.generate(Emission::assembly).bytes;
  }
  return result;
}

}  // namespace

UnitResult compile_unit(const UnitRequest& request) {
  UnitResult result;
  run_unit_work(request.target, [&](std::vector<std::string>& kernel_names) {
    result = compile(request, kernel_names);
  });
  return result;
}

}  // namespace wavejit
