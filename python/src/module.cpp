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

Object readable(std::string_view text) { return Object::text(text, "replace"); }

}  // namespace

Object exception_for(const Error& error) {
  const Object fields = dict_of({});
  const auto set = [&](const char* name, const auto& value) { set_field(fields, {name, value}); };
  if (!error.kernel().empty()) set("kernel", error.kernel());
  if (const auto* parse = dynamic_cast<const ParseError*>(&error)) {
    set("line", parse->line());
    set("column", parse->column());
  } else if (const auto* spill = dynamic_cast<const SpillError*>(&error)) {
    set("kernels", tuple_from(spill->kernels(), describe_kernel));
  } else if (const auto* found = dynamic_cast<const KernelError*>(&error)) {
    set("finding", to_string(found->finding()));
    if (const auto index = found->workgroup()) set("workgroup", *index);
    if (const auto index = found->work_item()) set("work_item", *index);
    if (!found->source().empty()) set("source", readable(found->source()));
  } else if (const auto* worker = dynamic_cast<const WorkerError*>(&error)) {
    set("reproducer", worker->reproducer().string());
    set("fault", to_string(worker->fault()));
  }
  return call(Object::import_module("wavejit._errors").attr("from_native"),
              static_cast<int>(error.kind()), readable(error.what()), fields);
}

LogOptions log_to_mailbox(const Object& level) {
  if (level.is_none()) return {};
  return {.level = static_cast<LogLevel>(from_python<int>(level)),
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
    const Object logs = Object::import_module("wavejit._log");
    if (level)
      call(logs.attr("emit"), static_cast<int>(*level), readable(text));
    else
      call(logs.attr("show"), readable(text));
  }
}

void bind_mailbox(const Object& module) {
  sem_init(&finished_count, 0, 0);
  define(module, "wait_for_finished", [] {
    PyThreadState* thread = PyEval_SaveThread();
    sem_wait(&finished_count);
    PyEval_RestoreThread(thread);
    return finished_compiles.take_all();
  });
  define(module, "drop_messages", [] { texts.take_all(); });
}

}  // namespace wavejit::python

PyMODINIT_FUNC PyInit__core() {
  namespace python = wavejit::python;
  return python::enter_from_python([] {
    static PyModuleDef definition{PyModuleDef_HEAD_INIT, "wavejit._core", nullptr, -1};
    python::Object module = python::Object::steal(PyModule_Create(&definition));
    const python::Object names = module.attr("__dict__");
    python::set_field(names, {"version", wavejit::version()});
    python::set_field(names, {"llvm_version", wavejit::llvm_version()});
    python::bind_mailbox(module);
    python::bind_options(module);
    python::bind_compiler(module);
    python::bind_device(module);
    return module;
  });
}
