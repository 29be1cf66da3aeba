#include "support/hash.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>

namespace wavejit {

std::string Key::hex() const { return llvm::toHex(digest, /*LowerCase=*/true); }

Key hash_parts(std::initializer_list<std::string_view> parts) {
  llvm::BLAKE3 hasher;
  for (const std::string_view part : parts) {
    const std::uint64_t size = part.size();
    hasher.update({reinterpret_cast<const std::uint8_t*>(&size), sizeof size});
    hasher.update(llvm::StringRef(part));
  }
  return {hasher.final()};
}

}  // namespace wavejit
