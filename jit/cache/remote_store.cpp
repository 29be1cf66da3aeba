#include "jit/cache/remote_store.h"

#include "jit/cache/fork_safety.h"
#include "jit/cache/formats.h"
#include "jit/cache/redis_client.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <utility>

namespace wavejit::cache {

/// What belongs to one process: its connection, its leases and the thread that renews them.
///
/// A lease only saves work, and equal keys hold equal values. So a lease has no owner on the
/// server: to renew or end another's by mistake costs at most one repeated compile.
class RemoteStore::Session : public std::enable_shared_from_this<Session> {
public:
  Session(const RemoteSettings& settings, const FailureLog& failures)
      : settings_(settings), client_(settings, failures) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  ~Session() {
    {
      const std::scoped_lock lock(mutex_);
      is_ending_ = true;
    }
    changed_.notify_one();
    if (renewer_.joinable()) renewer_.join();
  }

  /// In a forked child the thread is gone and the mutexes may be held: nothing here can be used.
  [[nodiscard]] bool is_inherited() const { return generation_ != fork_generation(); }

  std::vector<std::optional<std::string>> get_many(std::span<const Key> keys) {
    std::vector<std::optional<std::string>> values(keys.size());
    std::vector<std::size_t> asked;
    Pipeline commands;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (take_early_answer(keys[i], values[i])) continue;
      asked.push_back(i);
      commands.add({"GET", entry_name(keys[i])});
    }
    if (asked.empty()) return values;
    const std::vector<Reply> replies = client_.run(commands);
    for (std::size_t i = 0; i < replies.size(); ++i)
      values[asked[i]] = value_in(replies[i], keys[asked[i]]);
    return values;
  }

  void put(const Key& key, std::string_view value) {
    constexpr std::size_t max_packed_size = std::size_t{64} << 20U;
    if (settings_.read_only || value.size() > max_value_size) return;
    const std::string packed = pack(key, value, settings_.secret);
    if (packed.size() > max_packed_size) return;
    Pipeline commands;
    commands.add({"SET", entry_name(key), packed, "PX", std::to_string(settings_.expiry.count())});
    if (forget_lease(key)) commands.add({"DEL", lease_name(key)});
    client_.run(commands);
  }

  std::unique_ptr<Lease> try_lease(const Key& key) {
    if (settings_.read_only) return std::make_unique<Lease>();
    // In this order: a holder publishes before its lease ends, so a winner cannot miss its value.
    const std::vector<Reply> replies =
        client_.run(Pipeline()
                        .add({"SET", lease_name(key), "1", "NX", "PX", lease_milliseconds()})
                        .add({"GET", entry_name(key)}));
    if (replies.empty()) return std::make_unique<Lease>();
    std::optional<std::string> value = value_in(replies[1], key);
    if (replies[0].kind == Reply::Kind::nil && !value) return nullptr;

    // With the value in hand there is nothing to wait for, whoever holds the lease.
    const bool is_ours = replies[0].kind == Reply::Kind::other;
    auto lease = std::make_unique<Held>(shared_from_this(), key);
    const std::scoped_lock lock(mutex_);
    Claim& claim = claims_[key];
    claim = {claim.is_on_server || is_ours, true, std::move(value)};
    if (is_ours && !renewer_.joinable()) renewer_ = std::thread([this] { renew_leases(); });
    if (is_idle_) changed_.notify_one();
    return lease;
  }

private:
  struct Claim {
    bool is_on_server = false;
    bool has_answer = false;  ///< For the `get` that follows a won lease.
    std::optional<std::string> answer;
  };

  class Held final : public Lease {
  public:
    Held(std::shared_ptr<Session> session, const Key& key)
        : session_(std::move(session)), key_(key) {}
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held() override {
      try {
        if (!session_->is_inherited() && session_->forget_lease(key_))
          session_->client_.run(Pipeline().add({"DEL", session_->lease_name(key_)}));
      } catch (const std::exception&) {  // the lease runs out
      }
    }

  private:
    std::shared_ptr<Session> session_;
    Key key_;
  };

  [[nodiscard]] std::string entry_name(const Key& key) const {
    return settings_.prefix + "v1:" + key.hex();
  }
  [[nodiscard]] std::string lease_name(const Key& key) const { return entry_name(key) + ":lease"; }
  [[nodiscard]] std::string lease_milliseconds() const {
    return std::to_string(settings_.lease.count());
  }

  [[nodiscard]] std::optional<std::string> value_in(const Reply& reply, const Key& key) const {
    if (reply.kind == Reply::Kind::nil || reply.kind == Reply::Kind::error) return std::nullopt;
    std::optional<std::string> value = unpack(key, reply.text, settings_.secret);
    if (!value) client_.report("an entry is damaged, or was not signed with the same secret");
    return value;
  }

  bool take_early_answer(const Key& key, std::optional<std::string>& value) {
    const std::scoped_lock lock(mutex_);
    const auto claim = claims_.find(key);
    if (claim == claims_.end() || !std::exchange(claim->second.has_answer, false)) return false;
    value = std::move(claim->second.answer);
    return true;
  }

  /// Returns whether the server has yet to hear of it.
  bool forget_lease(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto claim = claims_.extract(key);
    return claim && claim.mapped().is_on_server;
  }

  void renew_leases() {
    constexpr int renewals_per_term = 4;
    const auto pause = std::chrono::microseconds(settings_.lease) / renewals_per_term;
    for (std::unique_lock lock(mutex_);;) {
      is_idle_ = true;
      changed_.wait(lock, [&] { return is_ending_ || !claims_.empty(); });
      is_idle_ = false;
      if (changed_.wait_for(lock, pause, [&] { return is_ending_; })) return;
      try {
        Pipeline commands;
        for (const auto& [key, claim] : claims_)
          if (claim.is_on_server) commands.add({"PEXPIRE", lease_name(key), lease_milliseconds()});
        lock.unlock();
        if (commands.size() > 0) client_.run(commands);
      } catch (const std::exception&) {  // the next round may work
      }
      if (!lock) lock.lock();
    }
  }

  const std::uint64_t generation_ = fork_generation();
  const RemoteSettings settings_;
  RedisClient client_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::unordered_map<Key, Claim, KeyHasher> claims_;
  bool is_idle_ = false;
  bool is_ending_ = false;
  std::thread renewer_;
};

RemoteStore::RemoteStore(RemoteSettings settings, FailureLog failures)
    : settings_(std::move(settings)), failures_(std::move(failures)) {}

std::shared_ptr<RemoteStore::Session> RemoteStore::session() {
  const auto lock = lock_state();
  if (!session_ || session_->is_inherited()) {
    session_ =
        std::shared_ptr<Session>(new Session(settings_, failures_), [](const Session* session) {
          if (!session->is_inherited()) delete session;
        });
  }
  return session_;
}

std::vector<std::optional<std::string>> RemoteStore::get_many(std::span<const Key> keys) {
  return session()->get_many(keys);
}

void RemoteStore::put(const Key& key, std::string_view value) { session()->put(key, value); }

std::unique_ptr<Lease> RemoteStore::try_lease(const Key& key) { return session()->try_lease(key); }

}  // namespace wavejit::cache
