#pragma once

#include "support/hash.h"
#include "support/log.h"

#include <wavejit/code_object.h>
#include <wavejit/options.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace wavejit {

/// The right to compute one entry while other processes wait for it. Destroying it ends the lease.
class Lease {
public:
  virtual ~Lease() = default;
};

/// Bytes by key: in memory, then on disk, then on a server. Thread-safe. Once made, it never
/// throws: a tier that fails costs one warning and gives misses.
class Cache {
public:
  struct Hit {
    std::shared_ptr<const std::string> value;
    CacheStatus tier;
  };

  /// Reads the cache's options and their environment variables, and throws `OptionError` for an
  /// unusable one. It touches no file and no server until first use.
  Cache(const CompilerOptions& options, const Log& log);
  ~Cache();

  /// A hit is copied into the faster tiers.
  std::optional<Hit> get(const Key& key);
  /// The same, with one round trip to the server for all the keys.
  std::vector<std::optional<Hit>> get_many(std::span<const Key> keys);

  /// Once this returns, other processes can see the entry.
  void put(const Key& key, std::shared_ptr<const std::string> value);

  /// Null while another live process holds the lease. A winner calls `get` once more, since the
  /// last holder may just have published; a loser tries again a little later. A loser's
  /// next `get` spares the server, and after half a minute of losing it wins anyway.
  std::unique_ptr<Lease> try_lease(const Key& key);

private:
  struct Tiers;
  std::unique_ptr<Tiers> tiers_;
};

}  // namespace wavejit
