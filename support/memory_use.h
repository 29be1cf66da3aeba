#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace wavejit {

struct MemoryUse {
  std::uint64_t mapped_bytes = 0;
  std::uint64_t private_bytes = 0;  ///< Resident, and not a file's.
};

/// Nothing if `/proc` cannot be read.
std::optional<MemoryUse> memory_use(pid_t process);

/// What `ulimit -v` still leaves this process.
std::uint64_t free_address_space();

}  // namespace wavejit
