// The inline assembly that frontends write in place of an intrinsic. It computes nothing.
#include "emulator/lower/lowering.h"
#include "support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>

namespace wavejit::emulator {
namespace {

using llvm::StringRef;
namespace id = llvm::Intrinsic;

struct Meaning {
  StringRef instruction;                 ///< A `*` at its end stands for any text.
  id::ID intrinsic = id::not_intrinsic;  ///< None for one that only tells the hardware when to act.
  int operand = 0;
};

constexpr auto meanings = std::to_array<Meaning>({
    {"s_endpgm*", id::amdgcn_endpgm},
    {"s_barrier", id::amdgcn_s_barrier},
    {"s_barrier_signal -1", id::amdgcn_s_barrier_signal, -1},
    {"s_barrier_wait -1", id::amdgcn_s_barrier_wait, -1},
    {"s_barrier_wait 0xffff", id::amdgcn_s_barrier_wait, -1},
    {"s_sleep *", id::amdgcn_s_sleep, 1},
    {"s_trap 2", id::trap},
    {"s_wait*"},
    {"s_nop*"},
    {"v_nop"},
    {"s_setprio *"},
    {"s_clause *"},
    {"s_delay_alu *"},
    {"s_dcache_*"},
    {"s_icache_inv"},
    {"buffer_gl0_inv"},
    {"buffer_gl1_inv"},
    {"buffer_inv*"},
    {"buffer_wb*"},
    {"global_inv*"},
    {"global_wb*"},
});

/// Nothing if any line has no meaning here.
std::optional<llvm::SmallVector<Meaning>> read_lines(StringRef text) {
  llvm::SmallVector<Meaning> lines;
  for (const StringRef whole : llvm::split(text, '\n')) {
    llvm::SmallVector<StringRef> words;
    llvm::SplitString(whole.split(';').first.split("//").first, words);
    if (words.empty()) continue;
    const std::string line = StringRef(llvm::join(words, " ")).lower();
    const auto* meaning = llvm::find_if(meanings, [&](Meaning it) {
      return it.instruction.consume_back("*") ? StringRef(line).starts_with(it.instruction)
                                              : line == it.instruction;
    });
    if (meaning == meanings.end()) return std::nullopt;
    lines.push_back(*meaning);
  }
  return lines;
}

/// Its results, if each is tied to an input. Frontends hold the optimiser back that way.
llvm::Value* tied_results(llvm::IRBuilder<>& builder, llvm::CallInst& call) {
  const auto constraints = llvm::cast<llvm::InlineAsm>(call.getCalledOperand())->ParseConstraints();
  const auto* several = llvm::dyn_cast<llvm::StructType>(call.getType());
  const unsigned count = several ? several->getNumElements() : 1;
  llvm::Value* results = llvm::PoisonValue::get(call.getType());
  for (unsigned i = 0; i < count; ++i) {
    if (constraints[i].isIndirect || !constraints[i].hasMatchingInput()) return nullptr;
    llvm::Value* input = call.getArgOperand(constraints[i].MatchingInput - count);
    if (input->getType() != (several ? several->getElementType(i) : call.getType())) return nullptr;
    results = several ? builder.CreateInsertValue(results, input, i) : input;
  }
  return results;
}

/// Whether it asks on which compute unit it runs. Here there is one, numbered 0.
bool reads_hardware_id(const llvm::CallInst& call, StringRef text) {
  return call.getType()->isIntegerTy(32) && !text.trim().contains('\n') &&
         text.consume_front("s_getreg_b32 $0, hwreg(") &&
         llvm::is_contained({"4", "23", "HW_REG_HW_ID", "HW_REG_HW_ID1", "HW_REG_XCC_ID"},
                            text.take_until([](char it) { return it == ',' || it == ')'; }));
}

}  // namespace

void replace_assembly(Lowering& lowering) {
  llvm::IRBuilder<>& builder = lowering.builder;
  for (llvm::Instruction* instruction : lowering.instructions()) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(instruction);
    if (!call || !call->isInlineAsm()) continue;
    const StringRef text = llvm::cast<llvm::InlineAsm>(call->getCalledOperand())->getAsmString();
    const auto lines = read_lines(text);
    lowering.at(call);
    if (reads_hardware_id(*call, text)) lowering.replace(builder.getInt32(0));
    if (!lines) continue;
    llvm::Value* results = call->use_empty() ? nullptr : tied_results(builder, *call);
    if (!results && !call->use_empty()) continue;
    for (const Meaning& line : *lines) {
      if (line.intrinsic == id::not_intrinsic) continue;
      llvm::Function* intrinsic = id::getOrInsertDeclaration(&lowering.module, line.intrinsic);
      llvm::SmallVector<llvm::Value*, 1> operands;
      for (const llvm::Argument& argument : intrinsic->args())
        operands.push_back(llvm::ConstantInt::getSigned(argument.getType(), line.operand));
      builder.CreateCall(intrinsic, operands);
    }
    lowering.replace(results);
  }
}

std::string remaining_assembly(const llvm::Module& module) {
  const auto excerpt = [](StringRef text) { return in_quotes(text.take_front(120)); };
  if (!module.getModuleInlineAsm().empty()) return excerpt(module.getModuleInlineAsm());
  for (const llvm::Function& function : module)
    for (const llvm::Instruction& instruction : llvm::instructions(function))
      if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
          call && call->isInlineAsm())
        return excerpt(llvm::cast<llvm::InlineAsm>(call->getCalledOperand())->getAsmString());
  return {};
}

}  // namespace wavejit::emulator
