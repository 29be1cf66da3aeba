// Inputs that hold other inputs: offload bundles, the objects of `-fgpu-rdc`, and archives.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wavejit {

/// LLVM IR, GCN or a relocatable object.
struct InputPart {
  std::string name;  ///< For messages. That of an archive's member is `archive(member)`.
  std::string bytes;
  bool is_member = false;
};

/// Which entry to take from a container that serves several GPUs.
struct WantedGpu {
  std::string arch;      ///< Empty: the only one, or else that for `fallback`.
  std::string fallback;  ///< May be empty.
  bool takes_any = false;
};

bool is_container(std::string_view bytes);
bool is_relocatable_object(std::string_view bytes);
/// Whether it is an HSACO or a bundle of them, which needs no compile. Throws `ParseError`.
bool is_linked_code(std::string_view bytes);

/// At least one part. What is no container is its own. Throws `ParseError` or `CompileError`.
std::vector<InputPart> unpack(InputPart whole, const WantedGpu& gpu);

}  // namespace wavejit
