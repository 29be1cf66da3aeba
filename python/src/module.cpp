#include "python/src/binding.h"

#include <semaphore.h>

#include <algorithm>
#include <atomic>
#include <vector>

namespace wavejit::python {
namespace {

/// Takes no lock, so that a fork at any moment leaves it usable.
template <class Message>
class Mailbox {
public:
  void post(Message message) {
    auto* node = new Node{std::move(message), newest_.load()};
    while (!newest_.compare_exchange_weak(node->older, node)) {
    }
  }

  std::vector<Message> take_all() {
    std::vector<Message> messages;
    for (Node* node = newest_.exchange(nullptr); node != nullptr;) {
      messages.push_back(std::move(node->message));
      delete std::exchange(node, node->older);
    }
    std::ranges::reverse(messages);
    return messages;
  }

private:
  struct Node {
    Message message;
    Node* older;
  };
  std::atomic<Node*> newest_ = nullptr;
};

struct Text {
  std::optional<LogLevel> level;  // unset for what a kernel printed
  std::string text;
};

Mailbox<Text> texts;
Mailbox<std::uint64_t> finished_compiles;
sem_t finished_count;  // no descriptor, which the host could close

py::str readable(std::string_view text) {
  return py::reinterpret_steal<py::str>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

py::tuple to_tuple(const KernelError::Index& index) {
  return py::make_tuple(index[0], index[1], index[2]);
}

}  // namespace

py::object to_python(const Error& error) {
  py::dict fields;
  if (!error.kernel().empty()) fields["kernel"] = to_python(error.kernel());
  if (const auto* parse = dynamic_cast<const ParseError*>(&error)) {
    fields["line"] = parse->line();
    fields["column"] = parse->column();
  } else if (const auto* spill = dynamic_cast<const SpillError*>(&error)) {
    py::list kernels;
    for (const KernelInfo& kernel : spill->kernels()) kernels.append(to_python(kernel));
    fields["kernels"] = kernels;
  } else if (const auto* found = dynamic_cast<const KernelError*>(&error)) {
    fields["finding"] = to_string(found->finding());
    if (const auto index = found->workgroup()) fields["workgroup"] = to_tuple(*index);
    if (const auto index = found->work_item()) fields["work_item"] = to_tuple(*index);
    if (!found->source().empty()) fields["source"] = readable(found->source());
  } else if (const auto* worker = dynamic_cast<const WorkerError*>(&error)) {
    fields["reproducer"] = to_python(worker->reproducer().string());
    fields["fault"] = to_string(worker->fault());
  }
  return py::module_::import("wavejit._errors")
      .attr("from_native")(static_cast<int>(error.kind()), readable(error.what()), fields);
}

py::str to_python(std::string_view text) {
  return py::reinterpret_steal<py::str>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape"));
}

LogOptions log_to_mailbox(const py::object& level) {
  if (level.is_none()) return {};
  return {.level = static_cast<LogLevel>(level.cast<int>()),
          .sink = [](LogLevel severity, std::string_view text) {
            texts.post({severity, std::string(text)});
          }};
}

void print_to_mailbox(std::string_view text) { texts.post({std::nullopt, std::string(text)}); }

void notify_mailbox_when_ready(const CompileFuture& future, std::uint64_t number) {
  future.on_ready([=] {
    finished_compiles.post(number);
    sem_post(&finished_count);
  });
}

void deliver_messages() {
  for (const auto& [level, text] : texts.take_all()) {
    const py::module_ logs = py::module_::import("wavejit._log");
    if (level)
      logs.attr("emit")(static_cast<int>(*level), readable(text));
    else
      py::print(readable(text), py::arg("end") = "");
  }
}

void bind_mailbox(py::module_& module) {
  sem_init(&finished_count, 0, 0);
  module.def("wait_for_finished", [] {
    PyThreadState* thread = PyEval_SaveThread();
    sem_wait(&finished_count);
    PyEval_RestoreThread(thread);
    py::list numbers;
    for (const std::uint64_t number : finished_compiles.take_all()) numbers.append(number);
    return numbers;
  });
  module.def("drop_messages", [] { texts.take_all(); });
}

}  // namespace wavejit::python

PYBIND11_MODULE(_core, module) {
  pybind11::register_local_exception_translator([](std::exception_ptr failure) {
    try {
      if (failure) std::rethrow_exception(std::move(failure));
    } catch (const wavejit::Error& error) {
      const pybind11::object exception = wavejit::python::to_python(error);
      PyErr_SetObject(pybind11::type::handle_of(exception).ptr(), exception.ptr());
    }
  });
  module.attr("version") = wavejit::version();
  module.attr("llvm_version") = wavejit::llvm_version();
  wavejit::python::bind_mailbox(module);
  wavejit::python::bind_options(module);
  wavejit::python::bind_compiler(module);
  wavejit::python::bind_device(module);
}
