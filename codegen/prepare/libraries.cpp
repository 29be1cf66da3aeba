#include "codegen/prepare/libraries.h"

#include "codegen/ir/queries.h"
#include "codegen/prepare/c_library.h"
#include "codegen/prepare/library_excerpt.h"
#include "codegen/prepare/library_linking.h"
#include "codegen/read/parse.h"
#include "support/files.h"
#include "support/text.h"
#include "target/hidden_arguments.h"

#include <wavejit/error.h>

#include <llvm/IR/InstrTypes.h>

namespace wavejit {
namespace {

using llvm::StringRef;

// Reserves room in the printf buffer, which starts with the bytes used and the bytes available.
// ROCm keeps its own in the OpenCL library, which is ten times the size of the other two.
constexpr std::string_view printf_library = R"(
define linkonce_odr hidden ptr addrspace(1) @__printf_alloc(i32 %bytes) nounwind {
entry:
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %slot = getelementptr inbounds i8, ptr addrspace(4) %hidden, i64 OFFSET
  %buffer = load ptr addrspace(1), ptr addrspace(4) %slot
  %capacity_field = getelementptr inbounds i8, ptr addrspace(1) %buffer, i64 4
  %capacity = load i32, ptr addrspace(1) %capacity_field
  %first = load atomic i32, ptr addrspace(1) %buffer syncscope("agent") monotonic, align 4
  br label %measure
measure:
  %used = phi i32 [ %first, %entry ], [ %seen, %claim ]
  %after = add i32 %used, %bytes
  %end = add i32 %after, 8
  %fits = icmp ule i32 %end, %capacity
  br i1 %fits, label %claim, label %full
claim:
  %try = cmpxchg ptr addrspace(1) %buffer, i32 %used, i32 %after
             syncscope("agent") monotonic monotonic
  %seen = extractvalue { i32, i1 } %try, 0
  %won = extractvalue { i32, i1 } %try, 1
  br i1 %won, label %done, label %measure
done:
  %records = getelementptr inbounds i8, ptr addrspace(1) %buffer, i64 8
  %index = zext i32 %used to i64
  %record = getelementptr inbounds i8, ptr addrspace(1) %records, i64 %index
  ret ptr addrspace(1) %record
full:
  ret ptr addrspace(1) null
})";

std::string printf_library_for(const llvm::Module& module) {
  const auto [before, after] = StringRef(printf_library).split("OFFSET");
  return (before + llvm::Twine(hidden_layout(abi_version(module) / 100).printf_buffer) + after)
      .str();
}

const llvm::GlobalValue* first_missing(const llvm::Module& module, StringRef prefix) {
  for (const llvm::GlobalValue& value : module.global_values())
    if (is_missing(value) && value.getName().starts_with(prefix)) return &value;
  return nullptr;
}

/// The missing symbols that a device library might define.
std::vector<std::string> wanted_symbols(const llvm::Module& module) {
  std::vector<std::string> names;
  for (const llvm::GlobalValue& value : module.global_values()) {
    const StringRef name = value.getName();
    if (is_missing(value) && !value.hasExternalWeakLinkage() && !name.starts_with("__oclc_") &&
        (llvm::isa<llvm::Function>(value) || name.starts_with("__")))
      names.push_back(name.str());
  }
  return names;
}

/// Returns whether it linked anything.
bool link_from(llvm::Module& module, const std::string& path, StringRef bitcode, Context& context) {
  std::vector<std::string> names = wanted_symbols(module);
  // Bitcode holds its symbols' names as plain text, and a search costs far less than a parse.
  if (is_readable_bitcode(bitcode) || bitcode.empty())
    std::erase_if(names, [&](const std::string& name) { return !bitcode.contains(name); });
  if (names.empty()) return false;
  return in_library(path, [&] {
    const auto excerpt = library_excerpt(bitcode, std::move(names));
    auto library = parse_lazily(*excerpt, context);
    if (!supplies(*library, module)) return false;
    link_needed(module, std::move(library), Origin::device, context);
    return true;
  });
}

void require_library(const llvm::Module& module, StringRef prefix, std::string_view file,
                     std::string_view places) {
  const llvm::GlobalValue* wanted = first_missing(module, prefix);
  if (wanted == nullptr) return;
  throw LinkError(formatted("{} needs {} from the ROCm device libraries, which is not in {}. "
                            "Install them, or name their folder in WAVEJIT_DEVICE_LIBS.",
                            in_quotes(wanted->getName()), file, places),
                  kernel_name_for(*wanted));
}

}  // namespace

bool is_readable(const DeviceLibrarySet& set) {
  return is_readable_bitcode(set.ocml) && is_readable_bitcode(set.ockl);
}

bool knows(const DeviceLibrarySet& set, std::string_view processor) {
  return set.processors.empty() || llvm::is_contained(set.processors, processor);
}

const DeviceLibrarySet* choose_set(const DeviceLibraries& libraries, std::string_view processor) {
  if (libraries.sets.size() == 1) return &libraries.sets.front();
  for (const DeviceLibrarySet& set : libraries.sets)
    if (knows(set, processor) && is_readable(set)) return &set;
  // No set knows so new a GPU, and the one that knows the most is the newest.
  const DeviceLibrarySet* newest = nullptr;
  for (const DeviceLibrarySet& set : libraries.sets)
    if (is_readable(set) &&
        (newest == nullptr || set.processors.size() > newest->processors.size()))
      newest = &set;
  return newest;
}

bool link_device_libraries(llvm::Module& module, const TargetId& target,
                           const DeviceLibraries& libraries, Context& context) {
  if (wanted_symbols(module).empty()) return false;
  link_c_library(module, context);
  const DeviceLibrarySet none{.folder = libraries.searched};
  const DeviceLibrarySet* chosen = choose_set(libraries, target.processor);
  const DeviceLibrarySet& set = chosen != nullptr ? *chosen : none;

  std::optional<std::string> opencl;
  const auto link_opencl = [&] {
    const std::string path = set.folder + "/opencl.bc";
    if (chosen == nullptr || wanted_symbols(module).empty()) return false;
    if (std::error_code error; !opencl)
      opencl = std::filesystem::exists(path, error) ? read_file(path) : "";
    return link_from(module, path, *opencl, context);
  };
  // Each calls the others.
  bool used_opencl = false;
  for (bool linked = true; linked;) {
    if (first_missing(module, "__printf_alloc") != nullptr)
      link_needed(module, parse_module(printf_library_for(module), context), Origin::device,
                  context);
    linked = link_from(module, set.folder + "/ocml.bc", set.ocml, context) ||
             link_from(module, set.folder + "/ockl.bc", set.ockl, context);
    if (!linked && link_opencl()) linked = used_opencl = true;
  }
  if (set.ocml.empty()) require_library(module, "__ocml_", "ocml.bc", set.folder);
  if (set.ockl.empty()) require_library(module, "__ockl_", "ockl.bc", set.folder);

  // Library code names features that it uses only behind a test of the controls.
  for (llvm::Function& function : llvm::make_filter_range(module, is_device_library_code)) {
    function.addFnAttr("target-cpu", target.processor);
    function.addFnAttr("target-features", target.features());
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
    // The frontend could only guess at it.
    for (llvm::User* user : function.users())
      if (auto* call = llvm::dyn_cast<llvm::CallBase>(user);
          call != nullptr && call->getCalledOperand() == &function)
        call->setCallingConv(function.getCallingConv());
  }
  return used_opencl;
}

}  // namespace wavejit
