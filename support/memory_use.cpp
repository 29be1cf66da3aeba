#include "support/memory_use.h"

#include "support/files.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>

namespace wavejit {

std::optional<MemoryUse> memory_use(pid_t process) {
  std::array<char, 32> path{};  // this serves when memory is short
  static_cast<void>(std::snprintf(path.data(), path.size(), "/proc/%d/statm", process));
  const Descriptor figures(open(path.data(), O_RDONLY | O_CLOEXEC));
  std::array<char, 128> text{};
  if (read(figures.get(), text.data(), text.size() - 1) <= 0) return std::nullopt;
  char* rest = text.data();
  const std::uint64_t mapped = std::strtoull(rest, &rest, 10);
  const std::uint64_t resident = std::strtoull(rest, &rest, 10);
  const std::uint64_t shared = std::strtoull(rest, &rest, 10);
  const std::uint64_t page = getpagesize();
  return MemoryUse{.mapped_bytes = mapped * page, .private_bytes = (resident - shared) * page};
}

std::uint64_t free_address_space() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return UINT64_MAX;
  const std::uint64_t used = memory_use(getpid()).value_or(MemoryUse{}).mapped_bytes;
  return limit.rlim_cur - std::min<std::uint64_t>(used, limit.rlim_cur);
}

}  // namespace wavejit
