#pragma once

#include "jit/cache/cache.h"
#include "jit/cache/failure_log.h"
#include "jit/cache/remote_settings.h"

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wavejit::cache {

/// The tier on a Redis or Valkey server. Thread-safe. A failure goes to the log, and gives misses
/// and leases for everyone.
///
/// A unit that is compiled here costs two round trips: taking its lease also looks for its value,
/// and publishing the value also ends the lease.
class RemoteStore {
public:
  RemoteStore(RemoteSettings settings, FailureLog failures);

  std::vector<std::optional<std::string>> get_many(std::span<const Key> keys);
  void put(const Key& key, std::string_view value);
  /// Null while another holds it. It is renewed while it lives, and runs out if this process dies.
  std::unique_ptr<Lease> try_lease(const Key& key);

private:
  class Session;
  std::shared_ptr<Session> session();

  RemoteSettings settings_;
  FailureLog failures_;
  std::shared_ptr<Session> session_;
};

}  // namespace wavejit::cache
