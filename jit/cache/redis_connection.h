#pragma once

#include "jit/cache/fork_safety.h"

#include <wavejit/error.h>

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct redisReader;
struct redisReplyObjectFunctions;

namespace wavejit::cache {

/// Commands that go to the server together.
class Pipeline {
public:
  Pipeline& add(std::initializer_list<std::string_view> command);

  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  [[nodiscard]] std::size_t size() const { return size_; }

private:
  std::string bytes_;
  std::size_t size_ = 0;
};

struct Reply {
  enum class Kind { nil, text, other, error };
  Kind kind = Kind::nil;
  /// For an error, our own words: the server's may repeat the password.
  std::string text;
};

/// hiredis's parser, held to the replies that our commands can have.
class ReplyParser {
public:
  ReplyParser();
  ~ReplyParser();

  /// Appends the replies that `bytes` completes. Throws `IoError` for another protocol.
  void feed(std::string_view bytes, std::vector<Reply>& replies);

private:
  std::unique_ptr<redisReplyObjectFunctions> functions_;
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
};

/// The other end closed the connection, as servers do with idle ones.
class ConnectionLost : public IoError {
public:
  using IoError::IoError;
};

/// One socket to the server. hiredis speaks the protocol, but the socket is ours: its own would
/// raise SIGPIPE, pass to child processes, and wait without bound on a name or a trickle of bytes.
/// Every failure is an `IoError`, after which the connection is of no use.
class RedisConnection {
public:
  using Clock = std::chrono::steady_clock;

  RedisConnection(const std::string& host, std::uint16_t port, Clock::time_point deadline);

  /// One round trip, and a reply for each command. Bytes that move put the deadline back by their
  /// `transfer_time`.
  std::vector<Reply> exchange(const Pipeline& commands, Clock::time_point deadline);

  /// How long a slow but healthy network takes over this much.
  static std::chrono::nanoseconds transfer_time(std::uint64_t bytes);

private:
  UninheritedDescriptor socket_;
  ReplyParser parser_;
};

}  // namespace wavejit::cache
