#include "jit/isolation/channel.h"

#include "jit/isolation/protocol.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

namespace wavejit::isolation {
namespace {

bool send_all(int socket, std::string_view bytes, const Wait& wait) {
  while (!bytes.empty()) {
    const ssize_t count = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count >= 0)
      bytes.remove_prefix(count);
    else if (errno == EAGAIN || errno == EINTR)
      wait(POLLOUT);
    else
      return false;
  }
  return true;
}

/// Grows as the bytes arrive, so that a false length allocates nothing.
std::optional<std::string> receive_exactly(int socket, std::uint64_t size, const Wait& wait) {
  constexpr std::uint64_t step = 1U << 20U;
  std::string bytes;
  for (std::uint64_t used = 0; used < size;) {
    if (used == bytes.size()) bytes.resize(std::min(size, (2 * used) + step));
    errno = 0;
    const ssize_t count = recv(socket, bytes.data() + used, bytes.size() - used, MSG_DONTWAIT);
    if (count > 0)
      used += count;
    else if (count < 0 && (errno == EAGAIN || errno == EINTR))
      wait(POLLIN);
    else
      return std::nullopt;
  }
  return bytes;
}

}  // namespace

bool send_message(int socket, std::string_view message, const Wait& wait) {
  return send_all(socket, wire::encode(message), wait);
}

std::optional<std::string> receive_message(int socket, const Wait& wait) {
  const auto header = receive_exactly(socket, sizeof(std::uint64_t), wait);
  if (!header) return std::nullopt;
  const auto size = wire::decode<std::uint64_t>(*header);
  return size > longest_message ? std::nullopt : receive_exactly(socket, size, wait);
}

}  // namespace wavejit::isolation
