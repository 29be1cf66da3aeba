#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace wavejit::isolation {

/// Blocks until the socket is ready for `events`, as `poll` names them. It may throw to give up.
using Wait = std::function<void(short events)>;

/// Returns false if the other end has gone. Never raises SIGPIPE.
bool send_message(int socket, std::string_view message, const Wait& wait);
/// Returns nothing if the other end has gone. `errno` is then `ECONNRESET` if it left bytes unread.
std::optional<std::string> receive_message(int socket, const Wait& wait);

}  // namespace wavejit::isolation
