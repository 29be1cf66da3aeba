#include "jit/isolation/isolated_stages.h"

namespace wavejit::isolation {

std::string IsolatedStages::ask_a_worker(const Encode& encode,
                                         const std::vector<std::string>& llvm_options) {
  constexpr int most_lost_new_workers = 3;
  for (int lost = 0;;) {
    WorkerPool::Loan loan(workers_, llvm_options);
    const bool is_new = !loan.worker().has_started();
    try {
      std::string reply = loan.worker().exchange(encode(loan.worker()));
      loan.keep();
      return reply;
    } catch (const WorkerError&) {
      if (!workers_.is_closed()) throw;  // else the next loan says why it ended
    } catch (const WorkerLost& fate) {
      if (!is_new || ++lost < most_lost_new_workers) continue;
      if (!loan.worker().has_started()) throw IoError(formatted("wavejit-worker {}", fate.what()));
      throw WorkerError(WorkerFault::crash, formatted("the compile's worker {}.", fate.what()));
    }
  }
}

std::optional<std::string> IsolatedStages::ask(const Encode& encode,
                                               const std::vector<std::string>& llvm_options) {
  const bool required = settings_.required || !llvm_options.empty();
  if (!required && Clock::now() < next_try_.load()) return std::nullopt;
  try {
    return ask_a_worker(encode, llvm_options);
  } catch (const IoError& error) {
    if (required) throw IoError(formatted("cannot isolate: {}", error.what()));
    if (next_try_.exchange(Clock::now() + std::chrono::seconds(1)) == Clock::time_point())
      log_.warn("compiling in this process, since no worker starts: {}", error.what());
    return std::nullopt;
  }
}

template <class Result, class Arguments>
std::optional<Result> IsolatedStages::call(Operation operation, const Arguments& arguments,
                                           const std::vector<std::string>& llvm_options) {
  const auto reply = ask(
      [&](WorkerProcess&) { return wire::encode(std::tie(operation, arguments)); }, llvm_options);
  if (!reply) return std::nullopt;
  return decode_reply<Result>(*reply);
}

Plan IsolatedStages::plan(std::string_view input, const PlanOptions& options,
                          const DeviceLibraries& libraries) {
  const auto reply = ask([&](WorkerProcess& worker) {
    const Operation operation = Operation::plan;
    std::optional<DeviceLibraries> sent;
    if (!std::exchange(worker.has_libraries, true)) sent = libraries;
    return wire::encode(std::tie(operation, input, options, sent));
  });
  return reply ? decode_reply<Plan>(*reply) : Stages::plan(input, options, libraries);
}

UnitResult IsolatedStages::compile(const UnitRequest& request) {
  auto result = call<UnitResult>(Operation::compile, request, request.options.llvm_option);
  return result ? std::move(*result) : Stages::compile(request);
}

emulator::ModulePlan IsolatedStages::translate(const TranslateRequest& request) {
  auto result = call<emulator::ModulePlan>(Operation::translate, request);
  return result ? std::move(*result) : Stages::translate(request);
}

emulator::HostObject IsolatedStages::compile_for_host(const emulator::ModulePlan& module,
                                                      const emulator::HostCodeOptions& options) {
  auto result = call<emulator::HostObject>(Operation::compile_for_host, std::tie(module, options));
  return result ? std::move(*result) : Stages::compile_for_host(module, options);
}

}  // namespace wavejit::isolation
