// Rewrites of the IR that keep it from faults of LLVM's back end. Each has a file that opens with
// its fault, a row in mends.cpp, and a row in docs/mends.md.
#pragma once

#include <string>
#include <vector>

namespace llvm {
class Function;
class Module;
class TargetMachine;
class Type;
}  // namespace llvm

namespace wavejit::mends {

struct Unit {
  llvm::Module& module;
  llvm::TargetMachine& machine;
  std::vector<std::string>& warnings;
};

/// Runs them all. It comes after the IR passes, which could undo them.
void rewrite(const Unit& unit);

void split_odd_buffer_accesses(const Unit& unit);
void trap_at_unreachable_ends(const Unit& unit);
void mask_workgroup_y(const Unit& unit);
void give_powers_their_signs(const Unit& unit);
void supply_missing_lowerings(const Unit& unit);
void scalarise_odd_elements(const Unit& unit);
void narrow_exec_reads(const Unit& unit);
void loosen_tail_calls(const Unit& unit);
void pass_scalars_plainly(const Unit& unit);
/// A vector such as `<3 x i48>`.
bool has_odd_elements(const llvm::Type* type);
/// Spells out bit casts to and from such vectors. Returns whether the function has any of them.
bool expand_odd_casts(llvm::Function& function);
/// Whoever lowers buffer fat pointers needs this one.
void prepare_fat_pointers(llvm::Module& module);

/// The CPU device needs this too.
void round_integers_once(llvm::Function& function);

}  // namespace wavejit::mends
