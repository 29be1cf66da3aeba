#pragma once

#include <wavejit/options.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wavejit::cache {

struct RemoteSettings {
  std::string host;
  std::uint16_t port = 6379;
  std::string user;
  std::string password;
  unsigned database = 0;
  std::string prefix = "wavejit:";
  bool read_only = false;
  std::chrono::milliseconds expiry = std::chrono::days(7);
  std::chrono::milliseconds timeout = std::chrono::seconds(1);
  std::chrono::milliseconds lease = std::chrono::seconds(3);
  std::string secret;

  /// `host:port`: all that a message may say of the server.
  [[nodiscard]] std::string address() const;
};

/// Reads `redis://[[user]:password@]host[:port][/database][?name=value&…]`. Throws an `OptionError`
/// that names `source` and repeats no part of the URL, since any part could be a password.
RemoteSettings parse_remote_url(std::string_view url, std::string_view source);

/// From the options and the environment; nothing if no server is named.
std::optional<RemoteSettings> remote_settings(const CompilerOptions& options);

}  // namespace wavejit::cache
