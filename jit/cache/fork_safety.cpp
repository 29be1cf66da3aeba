#include "jit/cache/fork_safety.h"

#include "support/thread_id.h"
#include "support/wire.h"

#include <pthread.h>
#include <sys/random.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <utility>
#include <vector>

namespace wavejit::cache {
namespace {

struct Process {
  ForkSafeMutex state_mutex;
  ForkSafeMutex descriptors_mutex;  // apart, since it is held over calls to a slow file system
  std::vector<int> descriptors;
  std::atomic<std::uint64_t> generation = 1;
};

Process& process();

void after_fork_in_child() {
  for (const int number : process().descriptors) close(number);
  process().descriptors.clear();
  ++process().generation;
}

Process& process() {
  static auto* const instance = new Process;  // never freed: compiles may outlive `main`
  return *instance;
}

// At load time, since a fork in the middle of a lazy set-up would leave it half done for ever.
[[gnu::constructor]] void watch_forks() {
  process();
  pthread_atfork(nullptr, nullptr, after_fork_in_child);
}

}  // namespace

std::unique_lock<ForkSafeMutex> lock_state() { return std::unique_lock(process().state_mutex); }

std::uint64_t fork_generation() { return process().generation; }

Key unique_key() {
  Key key;
  if (getrandom(key.digest.data(), key.digest.size(), GRND_NONBLOCK) > 0) return key;
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return hash_parts({wire::encode(now), wire::encode(thread_id())});
}

UninheritedDescriptor::UninheritedDescriptor(const std::function<int()>& open)
    : generation_(fork_generation()) {
  int cause = 0;
  {
    const std::scoped_lock lock(process().descriptors_mutex);
    process().descriptors.reserve(process().descriptors.size() + 1);
    number_ = open();
    cause = errno;
    if (number_ >= 0) process().descriptors.push_back(number_);
  }
  errno = cause;
}

UninheritedDescriptor::UninheritedDescriptor(UninheritedDescriptor&& other) noexcept
    : number_(std::exchange(other.number_, -1)), generation_(other.generation_) {}

UninheritedDescriptor& UninheritedDescriptor::operator=(UninheritedDescriptor&& other) noexcept {
  std::swap(number_, other.number_);
  std::swap(generation_, other.generation_);
  return *this;
}

UninheritedDescriptor::~UninheritedDescriptor() {
  if (!*this) return;
  const std::scoped_lock lock(process().descriptors_mutex);
  std::erase(process().descriptors, number_);
  close(number_);
}

}  // namespace wavejit::cache
