#pragma once

#include <map>
#include <string>
#include <vector>

namespace llvm {
class PassBuilder;
}  // namespace llvm

namespace wavejit {

struct LoopHintReport {
  /// False means that the code is what the pipeline gives without hints.
  bool changed = false;
  /// For each loop: whether it was interleaved and by how much, or why not.
  std::vector<std::string> remarks;
  /// The functions that hints changed, each with the largest count that it was given.
  std::map<std::string, unsigned> counts;
};

/// Adds the hint passes to the default pipelines that `builder` makes. `report` must outlive their
/// run. Unless `obey` is set, a loop with a large body gets less than `count`.
void add_loop_hints(llvm::PassBuilder& builder, unsigned count, LoopHintReport& report,
                    bool obey = false);

}  // namespace wavejit
