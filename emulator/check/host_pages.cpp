#include "emulator/check/host_pages.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace wavejit::emulator {
namespace {

constexpr std::uintptr_t page_bytes = 4096;  // no host has smaller ones

/// The futex calls fail with EFAULT where the host's own access would crash, and every sandbox
/// allows them. One compares the word. The other adds zero to it atomically, which is safe beside
/// other threads' stores.
bool can_touch(std::uintptr_t word, bool writes) {
  std::uint32_t unwatched = 0;
  const long result =
      writes ? syscall(SYS_futex, &unwatched, FUTEX_WAKE_OP_PRIVATE, 0, nullptr, word,
                       FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 1))
             : syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, nullptr, &unwatched, 0);
  return result >= 0 || errno == EAGAIN;
}

}  // namespace

bool HostPages::allow(std::uintptr_t address, std::uint64_t size, bool writes) {
  if (address + size < address) return false;
  for (std::uintptr_t page = address / page_bytes; page <= (address + size - 1) / page_bytes;
       ++page) {
    Known& known = known_[page % known_.size()];
    if (known.page == page && (known.writable || !writes)) continue;
    if (!can_touch(page * page_bytes, writes)) return false;
    known = {page, writes};
  }
  return true;
}

}  // namespace wavejit::emulator
