#pragma once

#include "jit/failure.h"
#include "jit/request.h"
#include "jit/settings.h"

#include <filesystem>
#include <mutex>
#include <string>

namespace wavejit {

/// Saves what it takes to repeat a worker's failure: the input, its libraries and a script that
/// compiles them. The same compile always gets the same private folder. Thread-safe.
class Reproducers {
public:
  explicit Reproducers(const Settings& settings) : settings_(settings) {}

  /// Names the folder in `failure`, or says in its message why there is none. `arch` is the target
  /// that the plan chose, or empty if planning failed.
  void attach(Failure& failure, std::string_view input, const Request& request,
              const std::string& arch);

private:
  std::filesystem::path save(const Failure& failure, std::string_view input, const Request& request,
                             const std::string& arch);

  const Settings& settings_;
  std::mutex mutex_;
  unsigned saved_ = 0;
};

}  // namespace wavejit
