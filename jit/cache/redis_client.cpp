#include "jit/cache/redis_client.h"

#include <algorithm>
#include <exception>
#include <string>
#include <utility>

namespace wavejit::cache {

RedisClient::RedisClient(RemoteSettings settings, FailureLog failures)
    : settings_(std::move(settings)), failures_(std::move(failures)) {}

void RedisClient::report(std::string_view cause) const {
  failures_.report(formatted("the remote cache at {} failed: {}", settings_.address(), cause));
}

std::vector<Reply> RedisClient::run(const Pipeline& commands) {
  std::vector<Reply> replies;
  std::unique_lock lock(mutex_);
  const auto start = Clock::now();
  if (start < resting_until_) return replies;
  try {
    replies = exchange(commands, start + settings_.timeout);
    std::uint64_t bytes = commands.bytes().size();
    for (const Reply& reply : replies) bytes += reply.text.size();
    judge_speed(Clock::now() - start, bytes);
  } catch (const std::exception& error) {
    constexpr unsigned first_rest_in_timeouts = 10;
    constexpr unsigned most_doublings = 5;
    connection_.reset();
    lateness_ = {};
    const unsigned doublings = std::min(failures_in_a_row_++, most_doublings);
    const std::chrono::milliseconds rest =
        settings_.timeout * (first_rest_in_timeouts << doublings);
    resting_until_ =
        Clock::now() + std::min<std::chrono::milliseconds>(rest, std::chrono::hours(1));
    lock.unlock();  // the log's sink is the caller's code
    report(error.what());
    return replies;
  }
  lock.unlock();
  const auto refusal = std::ranges::find(replies, Reply::Kind::error, &Reply::kind);
  if (refusal != replies.end()) report(refusal->text);
  return replies;
}

std::vector<Reply> RedisClient::exchange(const Pipeline& commands, Clock::time_point deadline) {
  if (connection_) {
    try {
      return connection_->exchange(commands, deadline);
    } catch (const ConnectionLost&) {
      connection_.reset();  // it sat idle, or the server was restarted: no failure yet
    }
  }
  Pipeline greeting;
  if (!settings_.user.empty()) {
    greeting.add({"AUTH", settings_.user, settings_.password});
  } else if (!settings_.password.empty()) {
    greeting.add({"AUTH", settings_.password});
  }
  if (settings_.database != 0) greeting.add({"SELECT", std::to_string(settings_.database)});

  RedisConnection& connection = connection_.emplace(settings_.host, settings_.port, deadline);
  for (const Reply& reply : connection.exchange(greeting, deadline))
    if (reply.kind == Reply::Kind::error) throw IoError(formatted("{}, at log-in", reply.text));
  return connection.exchange(commands, deadline);
}

/// A server that answers just within the timeout, hundreds of times, costs more than it saves.
/// Late answers add up, and prompt ones make up for them.
void RedisClient::judge_speed(Clock::duration taken, std::uint64_t bytes) {
  constexpr int prompt_answers_per_timeout = 50;
  const Clock::duration timeout = settings_.timeout;
  const auto allowed = timeout / prompt_answers_per_timeout + RedisConnection::transfer_time(bytes);
  lateness_ = std::max(lateness_ + taken - allowed, Clock::duration::zero());
  if (lateness_ > timeout) throw IoError("it is too slow to be of use");
  if (lateness_ == Clock::duration::zero()) failures_in_a_row_ = 0;
}

}  // namespace wavejit::cache
