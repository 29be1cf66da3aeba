#include "codegen/prepare/library_excerpt.h"

#include "codegen/read/parse.h"
#include "support/lru_cache.h"
#include "support/per_process.h"
#include "support/wire.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Linker/Linker.h>

namespace wavejit {
namespace {

std::string cut_excerpt(std::string_view bitcode, const std::vector<std::string>& names) {
  Context context;
  auto library = parse_lazily(bitcode, context);
  llvm::Module excerpt("", context.llvm());
  for (const std::string& name : names) {
    const llvm::GlobalValue* value = library->getNamedValue(name);
    if (value == nullptr) continue;
    if (auto* signature = llvm::dyn_cast<llvm::FunctionType>(value->getValueType()))
      excerpt.getOrInsertFunction(name, signature);
    else
      excerpt.getOrInsertGlobal(name, value->getValueType());
  }
  llvm::Linker::linkModules(excerpt, std::move(library), llvm::Linker::LinkOnlyNeeded);
  context.throw_if_failed();
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  llvm::WriteBitcodeToFile(excerpt, stream);
  return bytes;
}

}  // namespace

std::shared_ptr<const std::string> library_excerpt(std::string_view library,
                                                   std::vector<std::string> names) {
  constexpr std::uint64_t most_kept_bytes = 8U << 20U;
  static PerProcess<LruCache<std::string>> instance;
  LruCache<std::string>& excerpts = instance.get(most_kept_bytes);
  llvm::sort(names);
  const Key key = hash_parts({library, wire::encode(names)});
  auto excerpt = excerpts.get(key);
  if (!excerpt) excerpt = std::make_shared<const std::string>(cut_excerpt(library, names));
  excerpts.put(key, excerpt, excerpt->size());
  return excerpt;
}

}  // namespace wavejit
