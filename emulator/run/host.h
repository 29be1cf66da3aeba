#pragma once

#include "emulator/check/allocations.h"
#include "emulator/run/profile_sink.h"

#include <atomic>
#include <functional>
#include <mutex>
#include <string_view>

namespace wavejit::emulator {

/// What all the modules of one device share.
struct Host {
  bool bounds = true;  ///< Accesses are checked for bounds, null and read-only memory.
  bool check = false;  ///< The slower checks run too. It implies `bounds`.
  bool races = false;  ///< It implies `check`.
  bool rough = false;
  unsigned threads = 1;
  Allocations allocations{};
  std::once_flag has_heap{};
  void* heap = nullptr;  ///< The state of the device library's `malloc`.
  std::atomic<std::uint64_t> launches{0};
  std::function<void(std::string_view)> print{};
  std::mutex printing{};
  std::unique_ptr<ProfileSink> profile{};  ///< Null unless one was asked for.
};

}  // namespace wavejit::emulator
