#include "c_api/handles.h"

namespace {

using wavejit::ErrorKind;

/// Reporting this one must allocate nothing.
wavejit_error* out_of_memory() {
  static wavejit_error error{"memory", "out of memory", ""};
  return &error;
}

const char* name_of(ErrorKind kind) {
  switch (kind) {
  case ErrorKind::option: return "option";
  case ErrorKind::parse: return "parse";
  case ErrorKind::compile: return "compile";
  case ErrorKind::link: return "link";
  case ErrorKind::spill: return "spill";
  case ErrorKind::limit: return "limit";
  case ErrorKind::worker: return "worker";
  case ErrorKind::cancelled: return "cancelled";
  case ErrorKind::io: return "io";
  case ErrorKind::device: return "device";
  case ErrorKind::launch: return "launch";
  case ErrorKind::kernel: return "kernel";
  }
  return "internal";
}

}  // namespace

wavejit_error* wavejit::c_api::current_error() noexcept {
  try {
    try {
      throw;
    } catch (const wavejit::KernelError& error) {
      return new wavejit_error{
          name_of(error.kind()),
          error.what(),
          error.kernel(),
          std::string(to_string(error.finding())),
          {error.finding(), error.workgroup(), error.work_item(), error.source()}};
    } catch (const wavejit::ParseError& error) {
      return new wavejit_error{.kind = name_of(error.kind()),
                               .message = error.what(),
                               .kernel = error.kernel(),
                               .line = error.line(),
                               .column = error.column()};
    } catch (const wavejit::WorkerError& error) {
      return new wavejit_error{.kind = name_of(error.kind()),
                               .message = error.what(),
                               .kernel = error.kernel(),
                               .worker_fault = std::string(to_string(error.fault())),
                               .reproducer = error.reproducer()};
    } catch (const wavejit::Error& error) {
      return new wavejit_error{name_of(error.kind()), error.what(), error.kernel()};
    } catch (const std::bad_alloc&) {
      return out_of_memory();
    } catch (const std::exception& error) {
      return new wavejit_error{"internal", error.what(), ""};
    }
  } catch (const std::bad_alloc&) {
    return out_of_memory();
  }
}

const char* wavejit_error_kind(const wavejit_error* error) { return error->kind; }
const char* wavejit_error_message(const wavejit_error* error) { return error->message.c_str(); }
const char* wavejit_error_kernel(const wavejit_error* error) { return error->kernel.c_str(); }
const char* wavejit_error_finding(const wavejit_error* error) { return error->finding.c_str(); }
const char* wavejit_error_source(const wavejit_error* error) {
  return error->details.source.c_str();
}
const uint32_t* wavejit_error_workgroup(const wavejit_error* error) {
  return error->details.workgroup ? error->details.workgroup->data() : nullptr;
}
const uint32_t* wavejit_error_work_item(const wavejit_error* error) {
  return error->details.work_item ? error->details.work_item->data() : nullptr;
}
uint32_t wavejit_error_line(const wavejit_error* error) { return error->line; }
uint32_t wavejit_error_column(const wavejit_error* error) { return error->column; }
const char* wavejit_error_worker_fault(const wavejit_error* error) {
  return error->worker_fault.c_str();
}
const char* wavejit_error_reproducer(const wavejit_error* error) {
  return error->reproducer.c_str();
}
void wavejit_error_free(wavejit_error* error) {
  if (error != out_of_memory()) delete error;
}
