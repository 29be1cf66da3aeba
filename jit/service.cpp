#include "jit/service.h"

#include "jit/module_job.h"
#include "support/memory_use.h"
#include "support/stop.h"

#include <thread>

namespace wavejit::detail {
namespace {

bool is_full_hit(CacheStatus status) {
  return status == CacheStatus::memory || status == CacheStatus::disk ||
         status == CacheStatus::remote;
}

/// One caller's side of a compile.
struct Call {
  Engine* engine;
  std::shared_ptr<const Request> request;
  std::shared_ptr<Ticket> ticket;
  Stopwatch watch;
  double lookup_ms = 0;
  std::optional<CacheStatus> module_hit;  ///< If there was one, but the dumps need more.

  [[nodiscard]] CodeObject apply_policy_and_report(const ModuleOutcome& outcome, bool first) const {
    const LinkedModule& module = *outcome.module;
    CompileReport report{.key = request->module_key.hex(),
                         .cache = module_hit.value_or(first ? outcome.cache : CacheStatus::memory),
                         .partitions = module.partitions,
                         .timings_ms = outcome.timings_ms,
                         .warnings = module.warnings,
                         .remarks = module.notes.remarks,
                         .repairs = module.notes.repairs,
                         .listing = module.listing};
    if (!engine->settings.cache) report.cache = CacheStatus::off;
    if (!is_full_hit(report.cache)) report.compiled_kernels = outcome.compiled_kernels;
    engine->dumps.hsaco(*request, module.image->bytes);
    for (const KernelInfo& kernel : module.image->kernels) {
      engine->log.info("{}: {} VGPRs, {} AGPRs, {} SGPRs, {} bytes of scratch, {} of LDS",
                       engine->log.enabled(LogLevel::info) ? in_quotes(kernel.name) : "",
                       kernel.vgprs, kernel.agprs, kernel.sgprs, kernel.scratch_bytes,
                       kernel.lds_bytes);
    }
    for (std::string& warning :
         apply_spill_policy(request->options.spills, {module.image, nullptr}))
      report.warnings.push_back(std::move(warning));
    for (const std::string& warning : report.warnings)
      engine->log.write(LogLevel::warn, named(warning));
    report.timings_ms["lookup"] += lookup_ms;
    report.timings_ms["total"] = watch.elapsed_ms();
    return {module.image, std::make_shared<const CompileReport>(std::move(report))};
  }

  [[nodiscard]] std::string named(std::string_view message) const {
    return request->options.name.empty() ? std::string(message)
                                         : formatted("{}: {}", request->options.name, message);
  }

  void deliver(const ModuleOutcome& outcome, bool first) const {
    if (ticket->settled()) return;
    Ticket::Result result;
    try {
      if (outcome.failure)
        result = to_exception(*outcome.failure, request->options.name);
      else
        result = apply_policy_and_report(outcome, first);
    } catch (const SpillError& error) {
      result = std::make_exception_ptr(SpillError(named(error.what()), error.kernels()));
    } catch (const std::exception&) {
      result = to_exception(current_failure(), request->options.name);
    }
    engine->trace.flush();
    ticket->settle(std::move(result));
  }

  /// Answers from the cache or joins a compile under way. Otherwise returns the job to start.
  std::shared_ptr<ModuleJob> begin(std::string_view ir, bool caller_waits) {
    const Stopwatch looking;
    const Settings& settings = engine->settings;
    engine->dumps.input(*request, ir);
    // Only a plan tells whether an edited dump applies.
    const ModuleOutcome found =
        settings.override_dir.empty() ? engine->find_module(request->module_key) : ModuleOutcome();
    lookup_ms = looking.elapsed_ms();
    engine->trace.add("lookup", request->options.name, looking.start(), lookup_ms);
    const bool dumps_need_more = settings.dumps.wants_listings() || settings.dumps.split;
    if (found.module && (!dumps_need_more || request->options.cache_only)) {
      deliver(found, /*first=*/true);
      return nullptr;
    }
    if (found.module) module_hit = found.cache;
    auto flight = engine->module_flights.join(
        request->flight_key(request->module_key),
        {.wants = [ticket = ticket] { return !ticket->settled(); },
         .receive = [call = *this](const auto& outcome,
                                   bool first) { call.deliver(outcome, first); }});
    if (!flight) return nullptr;
    return std::make_shared<ModuleJob>(*engine, std::string(ir), request, std::move(flight),
                                       caller_waits);
  }
};

CompilerOptions with_cache_share(CompilerOptions options) {
  options.memory_cache_max_size = bytes_tier_share(options.memory_cache_max_size);
  return options;
}

}  // namespace

Service::Service(const CompilerOptions& options)
    : settings_(resolve_settings(options)), log_(options.log),
      cache_(with_cache_share(options), log_) {
  if (!settings_.isolation.enabled || memory_use(getpid())) return;
  constexpr std::string_view fault = "memory_limit cannot be enforced, since /proc cannot be read";
  if (options.memory_limit) throw OptionError(formatted("{}. Mount it, or set no limit.", fault));
  log_.warn("the default {}", fault);
}

std::shared_ptr<Service> Service::create(const CompilerOptions& options) {
  return {new Service(options), [](Service* service) {
            // A callback may drop the last copy, and a pool's thread cannot wait for itself.
            if (ThreadPool::on_pool_thread())
              std::thread([service] { delete service; }).detach();
            else
              delete service;
          }};
}

std::shared_ptr<const Request> Service::request_for(std::string_view ir,
                                                    const CompileOptions& options,
                                                    std::string_view default_arch) {
  try {
    return std::make_shared<const Request>(
        make_request(ir, options, default_arch, settings_, engine().libraries_key));
  } catch (const std::exception&) {
    std::rethrow_exception(to_exception(current_failure(), options.name));
  }
}

void Service::start_urgently(std::string_view ir, const std::shared_ptr<const Request>& request,
                             const std::shared_ptr<Ticket>& ticket) {
  Call call{&engine(), request, ticket};
  const auto job = call.begin(ir, /*caller_waits=*/true);
  if (!job) return;
  try {
    call.engine->pool.submit(priority_of(Step::plan, true, ir.size()), [job] { job->start(); });
  } catch (const std::exception&) {
    job->fail(current_failure());
  }
}

CodeObject Service::compile(std::string_view ir, const std::shared_ptr<const Request>& request) {
  const auto ticket = std::make_shared<Ticket>();
  start_urgently(ir, request, ticket);
  while (!ticket->wait_for(stop_poll_interval))
    if (should_stop()) CompileFuture(ticket).cancel();
  return ticket->get();
}

std::vector<CompileFuture> Service::compile_many(std::vector<CompileRequest> batch) {
  std::vector<CompileFuture> futures;
  std::vector<std::pair<ThreadPool::Priority, ThreadPool::Task>> tasks;
  for (CompileRequest& item : batch) {
    Call call{&engine(), nullptr, std::make_shared<Ticket>()};
    futures.emplace_back(call.ticket);
    const ThreadPool::Priority priority = priority_of(Step::plan, false, item.ir.size());
    tasks.emplace_back(priority, [call, item = std::move(item)]() mutable {
      if (call.ticket->settled()) return;
      try {
        Engine& engine = *call.engine;
        call.request = std::make_shared<const Request>(
            make_request(item.ir, item.options, {}, engine.settings, engine.libraries_key));
        if (const auto job = call.begin(item.ir, /*caller_waits=*/false)) job->start();
      } catch (const std::exception&) {
        call.ticket->settle(to_exception(current_failure(), item.options.name));
      }
    });
  }
  engine().pool.submit(std::move(tasks));
  return futures;
}

std::vector<std::string> Service::kernel_names(std::string_view ir, const CompileOptions& options,
                                               std::string_view default_arch) {
  const auto request = request_for(ir, options, default_arch);
  std::vector<std::string> names;
  run_now(options.name,
          [&] { names = engine().plan(ir, *request, /*keep=*/true)->kernel_names(); });
  return names;
}

void Service::run_now(std::string_view name, const std::function<void()>& work) {
  if (ThreadPool::on_pool_thread()) name = {};  // the outer call adds it
  try {
    const auto hold = engine().workers.hold();
    engine().pool.run(priority_of(Step::plan, true, UINT64_MAX), work);
  } catch (const Error& error) {
    if (error.kind() >= ErrorKind::device) throw;
    std::rethrow_exception(to_exception(current_failure(), name));
  } catch (const std::bad_alloc&) {
    std::rethrow_exception(to_exception(current_failure(), name));
  }
}

}  // namespace wavejit::detail
