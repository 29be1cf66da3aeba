#pragma once

namespace llvm {
class Value;
}  // namespace llvm

namespace wavejit::mends {

/// Whether it is a reduction whose result depends on how many lanes there are, or on their values.
bool depends_on_lanes(const llvm::Value* value);

}  // namespace wavejit::mends
