#pragma once

namespace llvm {
class Module;
}  // namespace llvm

namespace wavejit {

/// The back end has buffer loads and stores for some types only, and O3 makes others, such as
/// `<3 x half>` where a fourth element is unused. This moves the same bytes in pieces that it has.
void split_odd_buffer_accesses(llvm::Module& module);

}  // namespace wavejit
