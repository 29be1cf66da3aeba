#pragma once

#include "jit/cache/failure_log.h"
#include "jit/cache/redis_connection.h"
#include "jit/cache/remote_settings.h"

#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

namespace wavejit::cache {

/// Talks to the server while that is worth it: after a failure, or a run of slow answers, it leaves
/// the server alone for a time that doubles. Thread-safe. All threads share one connection, so that
/// a thousand ranks need only a thousand.
class RedisClient {
public:
  RedisClient(RemoteSettings settings, FailureLog failures);

  /// A reply for each command, or none at all. An error among them has been reported.
  std::vector<Reply> run(const Pipeline& commands);

  void report(std::string_view cause) const;

private:
  using Clock = RedisConnection::Clock;

  std::vector<Reply> exchange(const Pipeline& commands, Clock::time_point deadline);
  void judge_speed(Clock::duration taken, std::uint64_t bytes);

  RemoteSettings settings_;
  FailureLog failures_;
  std::mutex mutex_;
  std::optional<RedisConnection> connection_;
  Clock::duration lateness_{};
  unsigned failures_in_a_row_ = 0;
  Clock::time_point resting_until_;
};

}  // namespace wavejit::cache
