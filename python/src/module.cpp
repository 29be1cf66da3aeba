#include "python/src/binding.h"

#include <sys/eventfd.h>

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

py::str readable(std::string_view text) {
  return py::reinterpret_steal<py::str>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

void raise_in_python(const Error& error) {
  py::dict fields;
  if (!error.kernel().empty()) fields["kernel"] = to_python(error.kernel());
  if (const auto* parse = dynamic_cast<const ParseError*>(&error)) {
    fields["line"] = parse->line();
    fields["column"] = parse->column();
  } else if (const auto* spill = dynamic_cast<const SpillError*>(&error)) {
    py::list kernels;
    for (const KernelInfo& kernel : spill->kernels()) kernels.append(to_python(kernel));
    fields["kernels"] = kernels;
  } else if (const auto* worker = dynamic_cast<const WorkerError*>(&error)) {
    fields["reproducer"] = to_python(worker->reproducer().string());
  }
  const py::object exception =
      py::module_::import("wavejit._errors")
          .attr("from_native")(static_cast<int>(error.kind()), readable(error.what()), fields);
  PyErr_SetObject(py::type::handle_of(exception).ptr(), exception.ptr());
}

/// `names` are in the order of the enumerators.
template <class Choice>
Choice choose(py::handle value, std::string_view name,
              std::initializer_list<std::string_view> names) {
  const auto* found = std::ranges::find(names, as<std::string>(value, name));
  if (found != names.end()) return static_cast<Choice>(found - names.begin());
  std::string expected = "one of";
  for (const std::string_view choice : names) (expected += " ") += choice;
  refuse(name, expected, value);
}

template <class Number>
Number to_number(py::handle value, std::string_view name, std::string_view expected) {
  try {
    return value.cast<Number>();
  } catch (const py::cast_error&) {
    refuse(name, expected, value);
  }
}

}  // namespace

py::str to_python(std::string_view text) {
  return py::reinterpret_steal<py::str>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape"));
}

void refuse(std::string_view name, std::string_view expected, py::handle value) {
  const auto shown = py::module_::import("reprlib").attr("repr")(value).cast<std::string>();
  throw OptionError(std::string(name) + " must be " + std::string(expected) + ", not " + shown);
}

void read(py::handle value, std::string_view name, bool& target) {
  target = to_number<bool>(value, name, "True or False");
}

void read(py::handle value, std::string_view name, unsigned& target) {
  if (PyIndex_Check(value.ptr()) == 0) refuse(name, "a whole number", value);
  target = to_number<unsigned>(value, name, "a whole number from 0 to 2**32 - 1");
}

void read(py::handle value, std::string_view name, std::uint64_t& target) {
  if (PyIndex_Check(value.ptr()) == 0) refuse(name, "a whole number", value);
  target = to_number<std::uint64_t>(value, name, "a whole number from 0 to 2**64 - 1");
}

void read(py::handle value, std::string_view name, std::string& target) {
  const auto bytes = py::reinterpret_steal<py::object>(
      PyUnicode_AsEncodedString(value.ptr(), "utf-8", "surrogateescape"));
  if (!bytes) {
    PyErr_Clear();
    refuse(name, "a string", value);
  }
  target = bytes.cast<std::string>();
}

void read(py::handle value, std::string_view name, std::filesystem::path& target) {
  PyObject* bytes = nullptr;
  if (PyUnicode_FSConverter(value.ptr(), static_cast<void*>(&bytes)) == 0) {
    PyErr_Clear();
    refuse(name, "a path", value);
  }
  target = py::reinterpret_steal<py::object>(bytes).cast<std::string>();
}

void read(py::handle value, std::string_view name, std::chrono::milliseconds& target) {
  constexpr std::string_view expected = "a number of seconds above zero";
  const auto seconds = to_number<double>(value, name, expected);
  if (!(seconds > 0 && seconds <= 1e9)) refuse(name, expected, value);
  target = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

void read(py::handle value, std::string_view name, SpillPolicy& target) {
  target = choose<SpillPolicy>(value, name, {"allow", "warn", "reject", "retry"});
}

void read(py::handle value, std::string_view name, DeviceKind& target) {
  target = choose<DeviceKind>(value, name, {"cpu", "hip", "hsa"});
}

void Keywords::expect_no_more() const {
  if (!rest_.empty())
    throw OptionError("unknown option " + py::repr(rest_.begin()->first).cast<std::string>());
}

LogOptions log_to_mailbox(const py::object& level) {
  if (level.is_none()) return {};
  return {.level = static_cast<LogLevel>(level.cast<int>()),
          .sink = [](LogLevel severity, std::string_view text) {
            texts.post({severity, std::string(text)});
          }};
}

void print_to_mailbox(std::string_view text) { texts.post({std::nullopt, std::string(text)}); }

void notify_mailbox_when_ready(const CompileFuture& future, std::uint64_t number, int event_fd) {
  future.on_ready([=] {
    finished_compiles.post(number);
    eventfd_write(event_fd, 1);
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
  module.def("take_finished", [] {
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
      wavejit::python::raise_in_python(error);
    }
  });
  module.attr("version") = wavejit::version();
  module.attr("llvm_version") = wavejit::llvm_version();
  wavejit::python::bind_mailbox(module);
  wavejit::python::bind_compiler(module);
  wavejit::python::bind_device(module);
}
