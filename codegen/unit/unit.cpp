#include "codegen/unit/unit.h"

#include "code_object/code_image.h"
#include "code_object/elf_file.h"
#include "codegen/hints/loop_hints.h"
#include "codegen/ir/attributes.h"
#include "codegen/ir/queries.h"
#include "codegen/ir/unit_text.h"
#include "codegen/mends/mends.h"
#include "codegen/prepare/targeting.h"
#include "codegen/read/parse.h"
#include "codegen/unit/emit.h"
#include "codegen/unit/kernel_inputs.h"
#include "codegen/unit/optimise.h"
#include "codegen/unit/search.h"
#include "codegen/unit/unit_checks.h"
#include "codegen/unit/unit_errors.h"
#include "llvm_host/assembler.h"
#include "llvm_host/setup.h"
#include "llvm_host/target_machine.h"
#include "support/stop.h"
#include "support/stopwatch.h"

#include <llvm/Bitcode/BitcodeWriter.h>

#include <deque>

namespace wavejit {
namespace {

constexpr unsigned default_interleave = 8;

/// The accelerators were checked with LLVM's register allocator as it ships.
bool may_accelerate(const UnitRequest& request) {
  return !request.stock_llvm && llvm::none_of(request.options.llvm_option, [](llvm::StringRef it) {
    return it.contains("regalloc") || it.contains("interf");
  });
}

/// One compilation of a unit, in a context of its own.
class UnitCompilation {
public:
  UnitCompilation(const UnitRequest& request, std::vector<std::string>& kernel_names)
      : request_(request), machine_(request.target.subtarget(), request.options.opt_level),
        module_(request.form == UnitForm::planned ? parse_own_text(request.text, context_)
                                                  : parse_module(request.text, context_)) {
    context_.llvm().setDiscardValueNames(true);
    kernel_names.clear();
    for (const llvm::Function& function : *module_)
      if (is_kernel(function)) kernel_names.push_back(function.getName().str());
    spread_wave_sizes(*module_, request.target);
  }

  /// Drops the kernels that `choices` does not name, unless it names none.
  void choose(const Choices& choices) {
    if (choices.empty()) return;
    for (llvm::Function& function : llvm::make_early_inc_range(*module_))
      if (is_kernel(function) && function.use_empty() &&
          !choices.contains(function.getName().str()))
        function.eraseFromParent();
    apply_choices(*module_, choices);
  }

  void run_ir_passes() {
    const CompileOptions& options = request_.options;
    if (module_->empty()) return;
    if (request_.form != UnitForm::planned)
      return mends::rewrite({*module_, *machine_, context_.warnings});
    const bool optimises = !options.preoptimized && options.opt_level > 0;
    if (options.spills == SpillPolicy::retry) note_possible_repairs(optimises);
    const unsigned count = options.interleave.value_or(default_interleave);
    const bool hints = count > 0 || llvm::any_of(*module_, has_own_count);
    if (!options.preoptimized) {
      optimise(*module_, *machine_, options, [&](llvm::PassBuilder& builder) {
        if (hints) add_loop_hints(builder, count, hints_, options.interleave.has_value());
      });
    }
    if (!optimises) finish_unoptimised(*module_, *machine_);
    throw_if_stopped();
    mends::rewrite({*module_, *machine_, context_.warnings});
    settle_kernel_inputs(*module_);
    throw_unit_errors(context_, *module_);
    if (hints_.changed) note_hinted_kernels();
  }

  UnitObject generate(Emission kind, bool stops_at_spills = false) {
    check_optimised(*module_, *machine_, request_.target);
    UnitObject object;
    for (const llvm::Function& function : *module_)
      if (is_kernel(function))
        object.kernels[function.getName().str()].least_lds_bytes = least_lds_bytes(function);
    GeneratedCode code =
        emit(*module_, machine_, {kind, may_accelerate(request_), stops_at_spills});
    throw_unit_errors(context_, *module_);
    if (code.verdict) reject_on_estimate(*code.verdict, request_.target);
    object.bytes = std::move(code.bytes);
    object.warnings = std::move(context_.warnings);
    object.notes.remarks = std::move(hints_.remarks);
    return object;
  }

  /// The kernels of `object`, or none if there is nothing to choose between.
  Trial trial_of(const UnitObject& object, bool always) {
    if (!always && trial_.empty()) return {};
    for (KernelInfo& kernel : read_code_image(object.bytes).kernels)
      if (object.kernels.contains(kernel.name)) {
        TrialKernel& entry = trial_[kernel.name];
        entry.figures = std::move(kernel);
      }
    return std::move(trial_);
  }

  /// The choices that take back the hints which are ours to take back; none if there are none.
  [[nodiscard]] Choices without_hints() const {
    Choices choices;
    const auto is_ours = [](const auto& entry) {
      return entry.second.interleave != 0 && !entry.second.interleave_is_explicit;
    };
    if (llvm::any_of(trial_, is_ours))
      for (const auto& entry : trial_) choices[entry.first].interleave_bound = 1;
    return choices;
  }

  [[nodiscard]] std::string text() const { return print_module(*module_); }

  [[nodiscard]] std::string bitcode() const {
    std::string bytes;
    llvm::raw_string_ostream stream(bytes);
    llvm::WriteBitcodeToFile(*module_, stream);
    return bytes;
  }

private:
  static bool has_own_count(const llvm::Function& function) {
    return function.hasFnAttribute(attributes::interleave);
  }

  void note_possible_repairs(bool optimises) {
    for (llvm::Function& function : *module_) {
      if (!is_kernel(function)) continue;
      std::set<Repair>& repairs = trial_[function.getName().str()].possible_repairs;
      repairs = possible_repairs(function);
      if (!optimises) repairs.erase(Repair::less_unrolling);
    }
  }

  void note_hinted_kernels() {
    for (llvm::Function& kernel : *module_) {
      if (!is_kernel(kernel)) continue;
      TrialKernel& entry = trial_[kernel.getName().str()];
      entry.interleave_is_explicit = request_.options.interleave || has_own_count(kernel);
      for (const llvm::Function* function : functions_run_by(kernel))
        if (const auto used = hints_.counts.find(function->getName().str());
            used != hints_.counts.end())
          entry.interleave = std::max(entry.interleave, used->second);
    }
  }

  const UnitRequest& request_;
  BorrowedMachine machine_;
  Context context_;
  std::unique_ptr<llvm::Module> module_;
  LoopHintReport hints_;
  Trial trial_;
};

/// Compiles a unit as often as the guard on hints and spill repair need, and keeps their choice.
class Tuner {
public:
  Tuner(const UnitRequest& request, std::vector<std::string>& kernel_names, UnitResult& result)
      : request_(request), kernel_names_(kernel_names), result_(result) {}

  /// Sets the result's object and timings, and returns the choices that give that object.
  Choices run() {
    Build& first = request_.reject_early ? build_or_reject() : build({});
    if (first.trial.empty()) {
      keep(first);
      return {};
    }
    for (const auto& entry : first.trial) first.choices[entry.first];
    SearchResult found = search(request_.target.processor, first.trial,
                                request_.options.spills == SpillPolicy::retry,
                                [this](const Choices& choices) { return attempt(choices); });
    keep(build(found.choices));
    result_.object.notes.append({std::move(found.remarks), std::move(found.repairs)});
    for (const auto& [name, choice] : found.choices)
      result_.object.kernels[name].block_was_narrowed =
          choice.repairs.contains(Repair::stated_block);
    return std::move(found.choices);
  }

private:
  struct Build {
    Choices choices;
    UnitObject object;
    Trial trial;
    std::string assembly;
  };

  void keep(Build& chosen) {
    result_.object = std::move(chosen.object);
    result_.listings.assembly = std::move(chosen.assembly);
  }

  /// The guard would drop hints that spill, so a verdict stands only if it holds without them.
  Build& build_or_reject() {
    try {
      return build({}, /*stops_at_spills=*/true);
    } catch (const SpillError&) {
      if (without_hints_.empty()) throw;
    }
    build(Choices(without_hints_), /*stops_at_spills=*/true);
    return build({});
  }

  Build& build(const Choices& choices, bool stops_at_spills = false) {
    if (const auto known = std::ranges::find(builds_, choices, &Build::choices);
        known != builds_.end())
      return *known;
    Stopwatch watch;
    UnitCompilation compilation(request_, kernel_names_);
    compilation.choose(choices);
    compilation.run_ir_passes();
    result_.optimise_ms += watch.lap_ms();
    without_hints_ = compilation.without_hints();
    const bool assembles = request_.product == UnitProduct::assembled_listing;
    Build made{.choices = choices,
               .object = compilation.generate(assembles ? Emission::assembly : Emission::object,
                                              stops_at_spills)};
    if (assembles) {
      made.assembly = std::move(made.object.bytes);
      made.object.bytes = assemble(made.assembly, request_.target.subtarget());
    }
    result_.emit_ms += watch.lap_ms();
    made.trial = compilation.trial_of(made.object, /*always=*/!choices.empty());
    if (!choices.empty())
      std::erase_if(made.trial, [&](const auto& entry) { return !choices.contains(entry.first); });
    return builds_.emplace_back(std::move(made));
  }

  Trial attempt(const Choices& choices) {
    Trial trial;
    try {
      guarded([&] { trial = build(choices).trial; });
    } catch (const CompileError&) {
      // A repair that LLVM cannot compile is merely one that did not help.
      if (std::ranges::all_of(choices, [](const auto& it) { return it.second.repairs.empty(); }))
        throw;
    }
    return trial;
  }

  const UnitRequest& request_;
  std::vector<std::string>& kernel_names_;
  UnitResult& result_;
  std::deque<Build> builds_;
  Choices without_hints_;  // for the last build
};

UnitResult compile(const UnitRequest& request, std::vector<std::string>& kernel_names) {
  UnitResult result;
  if (request.form == UnitForm::assembly) {
    result.object.bytes = assemble(request.text, request.target.subtarget());
    result.listings.assembly = request.text;
    return result;
  }
  if (request.product == UnitProduct::bitcode) {
    result.object.bytes = UnitCompilation(request, kernel_names).bitcode();
    return result;
  }

  const Choices choices = Tuner(request, kernel_names, result).run();
  if (request.product == UnitProduct::object || request.product == UnitProduct::assembled_listing)
    return result;

  // Code generation uses a module up, and a clone may order its uses differently. Only the same
  // compilation once more is sure to give the same code.
  UnitCompilation again(request, kernel_names);
  again.choose(choices);
  again.run_ir_passes();
  if (request.product == UnitProduct::optimised_bitcode) {
    result.object.bytes = again.bitcode();
    return result;
  }
  result.listings.remarks = result.object.notes.remarks;
  result.listings.optimised_ir = again.text();
  result.listings.assembly = again.generate(Emission::assembly).bytes;
  return result;
}

}  // namespace

UnitResult compile_unit(const UnitRequest& request) {
  UnitResult result;
  run_unit_work(request.target, [&](std::vector<std::string>& kernel_names) {
    result = compile(request, kernel_names);
  });
  // An edited dump holds whatever block size spill repair chose when it was written.
  if (request.form != UnitForm::planned && request.options.spills == SpillPolicy::retry)
    for (const ElfFile::Symbol& symbol : ElfFile(result.object.bytes).symbols())
      if (symbol.is_function && symbol.is_exported)
        result.object.kernels[std::string(symbol.name)].block_was_narrowed = true;
  return result;
}

}  // namespace wavejit
