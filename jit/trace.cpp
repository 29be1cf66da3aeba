#include "jit/trace.h"

#include "support/files.h"
#include "support/per_process.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <set>

namespace wavejit {
namespace {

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

void Trace::add(std::string_view stage, std::string_view subject, Clock::time_point start,
                double duration_ms) {
  if (path_.empty()) return;
  const std::chrono::duration<double, std::micro> since_boot = start.time_since_epoch();
  const std::string event = formatted(
      ",\n"
      R"({{"name":"{}","cat":"wavejit","ph":"X","ts":{:.3f},"dur":{:.3f},"pid":{},"tid":{},)"
      R"("args":{{"subject":{}}}}})",
      stage, since_boot.count(), duration_ms * 1000, getpid(), gettid(), json_string(subject));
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
