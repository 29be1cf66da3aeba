#include "codegen/prepare/user_modules.h"

#include "codegen/ir/queries.h"
#include "codegen/prepare/library_linking.h"
#include "codegen/prepare/targeting.h"
#include "codegen/read/parse.h"

#include <llvm/Linker/Linker.h>

namespace wavejit {
namespace {

struct UserModule {
  std::string name;
  std::unique_ptr<llvm::Module> module;
  bool is_member = false;
};
using UserModules = std::vector<UserModule>;

/// Linking drops a local or linkonce definition that nothing uses yet.
void keep_through_a_link(llvm::GlobalObject& object) {
  if (object.hasLinkOnceLinkage()) object.setLinkage(llvm::GlobalValue::WeakODRLinkage);
  if (is_kernel(object) && object.hasLocalLinkage())
    object.setLinkage(llvm::GlobalValue::ExternalLinkage);
}

void link_whole(llvm::Module& module, UserModule other, Context& context) {
  llvm::Linker::linkModules(module, std::move(other.module));
  in_library(other.name, [&] { context.throw_if_failed(); });
}

/// Drops each member of an archive that neither the module nor a library that stays has a use for.
void drop_unused_members(const llvm::Module& module, UserModules& libraries) {
  std::vector<const llvm::Module*> kept{&module};
  for (const UserModule& library : libraries)
    if (!library.is_member) kept.push_back(library.module.get());
  for (std::size_t visited = 0; visited != kept.size();) {  // which grows meanwhile
    for (const llvm::GlobalValue& wanted : kept[visited++]->global_values()) {
      if (!is_missing(wanted) || offers(module, wanted.getName())) continue;
      const auto first = llvm::find_if(libraries, [&](const UserModule& library) {
        return offers(*library.module, wanted.getName());
      });
      if (first != libraries.end() && !llvm::is_contained(kept, first->module.get()))
        kept.push_back(first->module.get());
    }
  }
  std::erase_if(libraries, [&](const UserModule& library) {
    return !llvm::is_contained(kept, library.module.get());
  });
}

/// So that each has a single copy of its private state, however they call each other. The first
/// definition of a name wins.
std::unique_ptr<llvm::Module> join_libraries(UserModules libraries, Context& context) {
  std::unique_ptr<llvm::Module> joined;
  for (UserModule& library : libraries) {
    if (llvm::NamedMDNode* flags = library.module->getModuleFlagsMetadata())
      flags->eraseFromParent();
    for (llvm::GlobalObject& object : library.module->global_objects()) {
      object.setComdat(nullptr);
      keep_through_a_link(object);
      if (joined && offers(*joined, object.getName()) && !object.isDeclaration() &&
          object.hasExternalLinkage())
        object.setLinkage(llvm::GlobalValue::WeakAnyLinkage);
    }
    if (joined)
      link_whole(*joined, std::move(library), context);
    else
      joined = std::move(library.module);
  }
  return joined;
}

/// Declares the library's kernels for this GPU, so that linking brings them along. Returns whether
/// there are any.
bool ask_for_kernels(llvm::Module& module, llvm::Module& library) {
  bool asked = false;
  for (llvm::Function& kernel : llvm::make_filter_range(library, is_kernel)) {
    if (module.getNamedValue(kernel.getName()) != nullptr || is_foreign(kernel)) continue;
    module.getOrInsertFunction(kernel.getName(), kernel.getFunctionType());
    asked = true;
  }
  return asked;
}

}  // namespace

std::vector<InputPart> unpack_all(const std::vector<Library>& sources, const WantedGpu& gpu) {
  std::vector<InputPart> all;
  for (const Library& source : sources)
    for (InputPart& part :
         in_library(source.name, [&] { return unpack({source.name, source.ir}, gpu); }))
      all.push_back(std::move(part));
  return all;
}

void refuse_mixed_link(std::string_view name) {
  throw LinkError(formatted("{} cannot be linked, since LLVM IR and machine code do not mix. A "
                            "kernel's registers must be counted with all that it calls, so give "
                            "everything as IR.",
                            in_quotes(name)));
}

void link_user_modules(llvm::Module& module, llvm::ArrayRef<InputPart> other_parts,
                       const TargetId& target, const PlanOptions& options, Context& context) {
  if (other_parts.empty() && options.merge.empty() && options.link.empty()) return;
  const WantedGpu gpu{.arch = target.str(), .takes_any = options.retarget};
  const PlanOptions same_target{{.retarget = options.retarget,
                                 .code_object_version = abi_version(module) / 100,
                                 .wave_size = options.wave_size,
                                 .features = options.features}};
  const auto load = [&](const InputPart& part) {
    if (is_relocatable_object(part.bytes)) refuse_mixed_link(part.name);
    return in_library(part.name, [&] {
      UserModule loaded{part.name, parse_module(part.bytes, context), part.is_member};
      apply_target(*loaded.module, target, same_target);
      return loaded;
    });
  };

  const std::vector<InputPart> merged = unpack_all(options.merge, gpu);
  for (const InputPart& part : llvm::concat<const InputPart>(other_parts, merged)) {
    UserModule other = load(part);
    for (llvm::Function& kernel : llvm::make_filter_range(*other.module, is_kernel))
      keep_through_a_link(kernel);
    link_whole(module, std::move(other), context);
  }

  UserModules libraries;
  for (const InputPart& part : unpack_all(options.link, gpu)) libraries.push_back(load(part));
  drop_unused_members(module, libraries);
  auto joined = join_libraries(std::move(libraries), context);
  if (joined && (ask_for_kernels(module, *joined) || supplies(*joined, module)))
    in_library(options.link.front().name,
               [&] { link_needed(module, std::move(joined), Origin::user, context); });
}

}  // namespace wavejit
