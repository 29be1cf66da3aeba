// AMD's rules for which code runs on which GPU. Target ids are as in `gfx90a:sramecc+:xnack-`.
#pragma once

#include <string_view>

namespace wavejit {

/// How narrowly code is aimed: a generic target ranks below any real processor, and each feature
/// that is set adds one.
unsigned target_rank(std::string_view code_arch);

/// Whether the code runs on the GPU: it is for that processor or for its generic family, and each
/// feature that it sets has the same setting there.
bool target_fits(std::string_view code_arch, std::string_view gpu_arch);

/// Whether code for the first serves a caller who asks for the second. Unlike in `target_fits`, a
/// setting that the caller leaves out may be either.
bool targets_agree(std::string_view code_arch, std::string_view asked_arch);

/// Throws the `CompileError` for machine code, such as "an object", that is for another GPU.
[[noreturn]] void refuse_other_target(std::string_view code, std::string_view code_arch,
                                      std::string_view asked_arch);

}  // namespace wavejit
