#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace wavejit {

/// Bitcode of those `names` that `library` defines, with all that they use. A parsed module cannot
/// serve two contexts, so this is what is kept of a library between compiles. Thread-safe.
std::shared_ptr<const std::string> library_excerpt(std::string_view library,
                                                   std::vector<std::string> names);

}  // namespace wavejit
