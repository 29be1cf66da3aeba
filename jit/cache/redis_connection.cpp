#include "jit/cache/redis_connection.h"

#include "support/files.h"
#include "support/text.h"

#include <hiredis/hiredis.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <future>
#include <new>
#include <thread>
#include <utility>

namespace wavejit::cache {
namespace {

using Clock = RedisConnection::Clock;
using Addresses = std::shared_ptr<const addrinfo>;

constexpr const char* too_slow = "it did not answer in time";
constexpr const char* other_protocol = "it does not answer as Redis does";

std::string explain(std::string_view error) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 11> meanings{{
      {"NOAUTH", "it needs a password"},
      {"WRONGPASS", "it refused the user or password"},
      {"NOPERM", "this user lacks a permission"},
      {"DENIED", "it is in protected mode"},
      {"OOM", "it is full"},
      {"READONLY", "it is a read-only replica"},
      {"MISCONF", "it cannot save to its disk"},
      {"LOADING", "it is still starting"},
      {"MOVED", "it is part of a Redis Cluster, which needs a proxy"},
      {"WRONGTYPE", "another program uses the same keys"},
      {"ERR max number of clients", "it has too many clients"},
  }};
  for (const auto& [code, meaning] : meanings)
    if (error.starts_with(code)) return std::string(meaning);
  return "it refused a command";
}

Reply to_reply(const redisReply& reply) {
  switch (reply.type) {
  case REDIS_REPLY_NIL: return {};
  case REDIS_REPLY_STRING: return {Reply::Kind::text, {reply.str, reply.len}};
  case REDIS_REPLY_ERROR: return {Reply::Kind::error, explain({reply.str, reply.len})};
  default: return {Reply::Kind::other, {}};
  }
}

Addresses look_up(const std::string& host, std::uint16_t port, int flags) {
  addrinfo hints{};
  hints.ai_flags = flags | AI_NUMERICSERV;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) return nullptr;
  return {found, freeaddrinfo};
}

Addresses resolve(const std::string& host, std::uint16_t port, Clock::time_point deadline) {
  if (Addresses numeric = look_up(host, port, AI_NUMERICHOST)) return numeric;
  // The resolver has no timeout, so it gets a thread that can be left behind.
  std::packaged_task<Addresses()> task([=] { return look_up(host, port, 0); });
  std::future<Addresses> result = task.get_future();
  std::thread(std::move(task)).detach();
  if (result.wait_until(deadline) != std::future_status::ready)
    throw IoError("its name was not resolved in time");
  if (Addresses named = result.get()) return named;
  throw IoError("its name is unknown");
}

/// Looks once even past the deadline: it may be this process that was held up.
bool wait_until_ready(int socket, short events, Clock::time_point deadline) {
  constexpr std::int64_t longest_poll_ms = 60'000;
  for (pollfd watched{socket, events, 0};;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    if (poll(&watched, 1, static_cast<int>(std::clamp<std::int64_t>(left, 0, longest_poll_ms))) > 0)
      return true;
    if (left <= 0) return false;
  }
}

/// Returns 0 or the cause of failure.
int connect_to(int socket, const addrinfo& address, Clock::time_point deadline) {
  if (connect(socket, address.ai_addr, address.ai_addrlen) == 0) return 0;
  if (errno != EINPROGRESS) return errno;
  if (!wait_until_ready(socket, POLLOUT, deadline)) return ETIMEDOUT;
  int cause = 0;
  socklen_t size = sizeof cause;
  return getsockopt(socket, SOL_SOCKET, SO_ERROR, &cause, &size) == 0 ? cause : errno;
}

/// The count from `send` or `recv`; 0 if the call would have had to wait.
std::size_t bytes_moved(ssize_t result) {
  if (result > 0) return result;
  if (result == 0) throw ConnectionLost("it closed the connection");
  if (errno == EAGAIN || errno == EINTR) return 0;
  throw ConnectionLost(system_message(errno));
}

}  // namespace

Pipeline& Pipeline::add(std::initializer_list<std::string_view> command) {
  std::vector<const char*> words;
  std::vector<std::size_t> sizes;
  for (const std::string_view word : command) {
    words.push_back(word.data());
    sizes.push_back(word.size());
  }
  char* text = nullptr;
  const auto size =
      redisFormatCommandArgv(&text, static_cast<int>(words.size()), words.data(), sizes.data());
  if (size < 0) throw std::bad_alloc();
  const std::unique_ptr<char, void (*)(char*)> owner(text, redisFreeCommand);
  bytes_.append(text, size);
  ++size_;
  return *this;
}

ReplyParser::ReplyParser() : reader_(redisReaderCreate(), redisReaderFree) {
  if (!reader_) throw std::bad_alloc();
  // No command of ours gives an array, and hiredis would allocate whatever length one claims.
  functions_ = std::make_unique<redisReplyObjectFunctions>(*reader_->fn);
  functions_->createArray = [](const redisReadTask*, auto) -> void* { return nullptr; };
  reader_->fn = functions_.get();
}

ReplyParser::~ReplyParser() = default;

void ReplyParser::feed(std::string_view bytes, std::vector<Reply>& replies) {
  if (redisReaderFeed(reader_.get(), bytes.data(), bytes.size()) != REDIS_OK)
    throw IoError(other_protocol);
  for (;;) {
    void* reply = nullptr;
    if (redisReaderGetReply(reader_.get(), &reply) != REDIS_OK) throw IoError(other_protocol);
    if (reply == nullptr) return;
    const std::unique_ptr<void, void (*)(void*)> owner(reply, freeReplyObject);
    replies.push_back(to_reply(*static_cast<const redisReply*>(reply)));
  }
}

RedisConnection::RedisConnection(const std::string& host, std::uint16_t port,
                                 Clock::time_point deadline) {
  const Addresses addresses = resolve(host, port, deadline);
  int cause = 0;
  for (const addrinfo* address = addresses.get(); address != nullptr; address = address->ai_next) {
    socket_ = UninheritedDescriptor(
        [&] { return socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0); });
    // An address that is silent must leave time for the next.
    const auto share = (deadline - Clock::now()) / (address->ai_next != nullptr ? 2 : 1);
    cause = socket_ ? connect_to(socket_.get(), *address, Clock::now() + share) : errno;
    if (cause == 0) break;
  }
  if (cause != 0) throw IoError(system_message(cause));
  const int on = 1;
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

std::chrono::nanoseconds RedisConnection::transfer_time(std::uint64_t bytes) {
  constexpr std::chrono::nanoseconds per_byte(50);  // 20 MB/s
  return per_byte * static_cast<std::int64_t>(bytes);
}

std::vector<Reply> RedisConnection::exchange(const Pipeline& commands, Clock::time_point deadline) {
  constexpr std::size_t most_received = std::size_t{256} << 20U;
  constexpr std::size_t chunk_size = std::size_t{64} << 10U;
  const auto chunk = std::make_unique_for_overwrite<char[]>(chunk_size);
  std::string_view unsent = commands.bytes();
  std::size_t received = 0;
  std::vector<Reply> replies;
  while (replies.size() < commands.size()) {
    std::size_t sent = 0;
    if (!unsent.empty())
      sent = bytes_moved(send(socket_.get(), unsent.data(), unsent.size(), MSG_NOSIGNAL));
    unsent.remove_prefix(sent);
    deadline += transfer_time(sent);
    if (!wait_until_ready(socket_.get(), unsent.empty() ? POLLIN : POLLIN | POLLOUT, deadline))
      throw IoError(too_slow);

    const std::size_t count = bytes_moved(recv(socket_.get(), chunk.get(), chunk_size, 0));
    received += count;
    deadline += transfer_time(count);
    if (received > most_received) throw IoError("its answer is too large");
    parser_.feed({chunk.get(), count}, replies);
  }
  if (replies.size() > commands.size() || !unsent.empty()) throw IoError(other_protocol);
  return replies;
}

}  // namespace wavejit::cache
