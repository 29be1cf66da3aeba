// The host's side of device printf, in each of its forms.
#pragma once

#include "emulator/run/host.h"

#include <cstddef>
#include <cstdint>

#include <map>
#include <span>
#include <string>
#include <vector>

namespace wavejit::emulator {

/// Serves one thread's workgroups. Kernels run on small stacks, so it only collects their text.
class Printer {
public:
  static constexpr std::size_t hostcall_bytes = 256 << 10;
  static constexpr std::size_t buffer_bytes = 16 << 20;

  /// `memory` has room for the hostcall packets, and after them the printf buffer.
  Printer(const std::vector<std::string>& formats, std::byte* memory, bool quiet);

  [[nodiscard]] std::byte* hostcall_buffer() const { return memory_; }
  [[nodiscard]] std::byte* printf_buffer() const { return memory_ + hostcall_bytes; }

  /// Answers the packets that the device library has queued: to print, and to grow its heap.
  /// Returns the number of a service that it cannot give, or 0.
  unsigned serve_hostcalls(Allocations& allocations);
  /// Reads the records in the printf buffer, and empties it.
  void drain_buffer();

  [[nodiscard]] std::size_t unflushed_bytes() const { return text_.size() + error_text_.size(); }
  /// Quotes the latest message, which after a failed assertion tells its cause.
  [[nodiscard]] std::string describe_trap() const;
  void forget_last_message() { last_message_.clear(); }
  void flush(Host& host);

private:
  void take_packet(std::span<std::uint64_t, 8> words);
  std::size_t take_record(std::string_view bytes);
  void add(std::string message, bool to_error);

  const std::vector<std::string>& formats_;
  std::byte* memory_;
  bool quiet_;
  std::map<std::uint64_t, std::string> unfinished_;
  std::uint64_t messages_ = 0;
  std::string text_;
  std::string error_text_;
  std::string last_message_;
};

}  // namespace wavejit::emulator
