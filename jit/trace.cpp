#include "jit/trace.h"

#include "support/files.h"
#include "support/json.h"
#include "support/per_process.h"
#include "support/thread_id.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <set>

namespace wavejit {
namespace {

// Events are added in place, between these two.
constexpr std::string_view opening = R"({"displayTimeUnit":"ms","traceEvents":[)";
constexpr std::string_view closing = "\n]}\n";

/// A process starts the file afresh, but its several compilers share it.
bool is_first_use(const std::filesystem::path& path) {
  struct Opened {
    std::mutex mutex;
    std::set<std::filesystem::path> paths;
  };
  static PerProcess<Opened> instance;
  Opened& opened = instance.get();
  const std::scoped_lock lock(opened.mutex);
  return opened.paths.insert(path).second;
}

/// `events` starts with a comma.
bool append_events(const std::filesystem::path& path, std::string_view events) {
  if (!can_take_trace(path)) {
    errno = EEXIST;
    return false;
  }
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (!file) return false;
  flock(file.get(), LOCK_EX);
  const auto back = -static_cast<off_t>(closing.size());
  std::string text;
  if (is_first_use(path) || lseek(file.get(), back, SEEK_END) < 0) {
    if (ftruncate(file.get(), 0) != 0 && errno != EINVAL) return false;
    text = opening;
    events.remove_prefix(1);
  }
  const bool written = write_all(file.get(), text.append(events).append(closing));
  flock(file.get(), LOCK_UN);  // closing would not do, if a fork has copied the descriptor
  return written;
}

}  // namespace

bool can_take_trace(const std::filesystem::path& path) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return true;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string start(opening.size(), '\0');
  const ssize_t count = read(file.get(), start.data(), start.size());
  return count == 0 || start == opening;
}

void Trace::add(std::string_view stage, std::string_view subject, Clock::time_point start,
                double duration_ms) {
  if (path_.empty()) return;
  const std::chrono::duration<double, std::micro> since_boot = start.time_since_epoch();
  const std::string event =
      ",\n" + json_object([&](JsonWriter& json) {
        json.attribute("name", json_text(stage));
        json.attribute("cat", "wavejit");
        json.attribute("ph", "X");
        write_time(json, "ts", since_boot.count());
        write_time(json, "dur", duration_ms * 1000);
        json.attribute("pid", getpid());
        json.attribute("tid", thread_id());
        json.attributeObject("args", [&] { json.attribute("subject", json_text(subject)); });
      });
  const std::scoped_lock lock(mutex_);
  if (!failed_) events_ += event;
}

void Trace::flush() {
  if (path_.empty()) return;
  const std::scoped_lock lock(mutex_);
  if (events_.empty() || append_events(path_, std::exchange(events_, {}))) return;
  failed_ = true;
  log_.warn("cannot write the trace {} (WAVEJIT_TRACE): {}", in_quotes(path_.string()),
            system_message(errno));
}

}  // namespace wavejit
