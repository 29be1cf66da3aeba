#include "code_object/disassembly.h"
#include "code_object/elf_file.h"
#include "llvm_host/setup.h"
#include "llvm_host/target_machine.h"
#include "support/text.h"
#include "target/occupancy.h"

#include <wavejit/error.h>
#include <wavejit/tuning.h>

#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCAsmInfoELF.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrAnalysis.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>

#include <map>

extern "C" void LLVMInitializeAMDGPUDisassembler();  // NOLINT(readability-identifier-naming)

namespace wavejit {
namespace {

std::vector<ElfFile::Symbol> functions_in(const std::string& image) {
  const ElfFile file(image);
  std::vector<ElfFile::Symbol> symbols = file.symbols(llvm::ELF::SHT_SYMTAB);
  if (symbols.empty()) symbols = file.symbols();  // it has been stripped
  std::erase_if(symbols, [](const ElfFile::Symbol& symbol) { return !symbol.is_function; });
  std::ranges::sort(symbols, {},
                    [](const auto& symbol) { return std::pair(symbol.address, symbol.name); });
  return symbols;
}

const llvm::Target& amdgpu() {
  static const llvm::Target& target = []() -> const llvm::Target& {
    initialize_llvm();
    LLVMInitializeAMDGPUDisassembler();
    std::string error;
    return *llvm::TargetRegistry::lookupTarget(llvm::Triple(amdgpu_triple), error);
  }();
  return target;
}

/// LLVM crashes if a bad instruction's literal lies past the bytes that it was shown, and it cuts
/// those to the GPU's longest valid instruction. So it is always shown more than that.
constexpr unsigned window_bytes = 32;
struct WideWindow : llvm::MCAsmInfoELF {
  WideWindow() { MaxInstLength = window_bytes; }
};

/// LLVM decodes an SDWA instruction with a reserved selector, and then crashes in printing it.
bool can_print(llvm::StringRef opcode, llvm::ArrayRef<std::uint8_t> bytes) {
  if (!opcode.contains("_sdwa") || bytes.size() < 8) return true;
  const auto is_reserved = [](std::uint8_t field) { return (field & 7U) == 7; };
  if (is_reserved(bytes[6]) || is_reserved(bytes[7])) return false;
  // A comparison has no destination selector.
  return opcode.starts_with("V_CMP") || (!is_reserved(bytes[5]) && (bytes[5] >> 3U & 3U) != 3);
}

class Decoder {
public:
  Decoder(std::string_view processor, unsigned wave_size, std::string_view features = "")
      : registers_(amdgpu().createMCRegInfo(triple_)),
        syntax_(amdgpu().createMCAsmInfo(*registers_, triple_, options_)),
        subtarget_(amdgpu().createMCSubtargetInfo(
            triple_, processor, formatted("+wavefrontsize{}{}", wave_size, features))),
        opcodes_(amdgpu().createMCInstrInfo()),
        context_(triple_, &wide_window_, registers_.get(), subtarget_.get()),
        disassembler_(amdgpu().createMCDisassembler(*subtarget_, context_)),
        analysis_(amdgpu().createMCInstrAnalysis(opcodes_.get())),
        printer_(amdgpu().createMCInstPrinter(triple_, 0, *syntax_, *opcodes_, *registers_)) {}

  [[nodiscard]] std::vector<MachineInstruction> decode(std::uint64_t address,
                                                       std::string_view bytes) const {
    std::vector<MachineInstruction> instructions;
    llvm::raw_null_ostream comments;
    const std::string padded = std::string(bytes) + std::string(window_bytes, 0);
    for (std::uint64_t offset = 0; offset < bytes.size();) {
      const auto rest = llvm::arrayRefFromStringRef(bytes.substr(offset));
      MachineInstruction& decoded = instructions.emplace_back();
      decoded.address = address + offset;
      llvm::MCInst instruction;
      std::uint64_t size = 0;
      const auto window = llvm::arrayRefFromStringRef(padded).slice(offset, window_bytes);
      if (disassembler_->getInstruction(instruction, size, window, decoded.address, comments) ==
              llvm::MCDisassembler::Success &&
          size <= rest.size() && can_print(opcodes_->getName(instruction.getOpcode()), rest)) {
        std::string text;
        llvm::raw_string_ostream stream(text);
        printer_->printInst(&instruction, decoded.address, "", *subtarget_, stream);
        decoded.text = llvm::StringRef(text).trim();
        if (std::uint64_t target = 0;
            analysis_->evaluateBranch(instruction, decoded.address, size, target))
          decoded.branch_target = target;
      } else {
        size = std::min<std::uint64_t>(4, rest.size());
        for (const std::uint8_t byte : rest.take_front(size))
          decoded.text += formatted("{}{:#04x}", decoded.text.empty() ? ".byte " : ", ", byte);
      }
      decoded.size = size;
      offset += size;
    }
    return instructions;
  }

private:
  llvm::Triple triple_{amdgpu_triple};
  llvm::MCTargetOptions options_;
  std::unique_ptr<llvm::MCRegisterInfo> registers_;
  std::unique_ptr<llvm::MCAsmInfo> syntax_;
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget_;
  std::unique_ptr<llvm::MCInstrInfo> opcodes_;
  WideWindow wide_window_;
  llvm::MCContext context_;
  std::unique_ptr<llvm::MCDisassembler> disassembler_;
  std::unique_ptr<llvm::MCInstrAnalysis> analysis_;
  std::unique_ptr<llvm::MCInstPrinter> printer_;
};

std::string listing(const MachineFunction& function) {
  std::map<std::uint64_t, std::string> labels;
  for (const MachineInstruction& instruction : function.instructions)
    if (instruction.branch_target) labels[*instruction.branch_target];
  std::erase_if(labels, [&](const auto& label) {
    return !std::ranges::binary_search(function.instructions, label.first, {},
                                       &MachineInstruction::address);
  });
  for (unsigned number = 0; auto& label : labels) label.second = formatted(".L{}", number++);

  const std::string name = in_quotes(function.name);
  std::string text = name.substr(1, name.size() - 2) + ":\n";
  for (const MachineInstruction& instruction : function.instructions) {
    if (const auto label = labels.find(instruction.address); label != labels.end())
      text += label->second + ":\n";
    std::string line = instruction.text;
    if (instruction.branch_target && labels.contains(*instruction.branch_target))
      line = line.substr(0, line.rfind(' ') + 1) + labels[*instruction.branch_target];
    text += formatted("  {:<66} ; {:06x}\n", line, instruction.address);
  }
  return text;
}

}  // namespace

bool can_disassemble(std::string_view arch) {
  return compute_unit(arch, 64, false).value_or(ComputeUnit{}).generation >= 8;
}

std::vector<MachineFunction> decode_functions(const CodeObject& code, std::string_view kernel) {
  if (!kernel.empty()) static_cast<void>(code.kernel(kernel));  // throws for an unknown name
  if (!can_disassemble(code.arch()))
    throw OptionError(formatted("LLVM has no disassembler for {}", in_quotes(code.arch())));
  std::map<std::string_view, unsigned> wave_sizes;
  for (const KernelInfo& info : code.kernels()) wave_sizes[info.name] = info.wave_size;
  const unsigned usual = code.kernels().empty() ? 64 : code.kernels().front().wave_size;

  const std::string image(code.bytes());
  const std::vector<ElfFile::Symbol> functions = functions_in(image);
  std::vector<MachineFunction> decoded;
  guarded([&] {
    const std::string processor = code.arch().substr(0, code.arch().find(':'));
    std::map<unsigned, Decoder> decoders;
    for (const ElfFile::Symbol& function : functions) {
      if (!kernel.empty() && function.name != kernel) continue;
      const auto own = wave_sizes.find(function.name);
      const unsigned lanes = (own != wave_sizes.end() ? own->second : usual) == 32 ? 32 : 64;
      const Decoder& decoder = decoders.try_emplace(lanes, processor, lanes).first->second;
      decoded.push_back(
          {std::string(function.name), decoder.decode(function.address, function.contents)});
    }
  });
  return decoded;
}

std::vector<MachineInstruction> decode_instructions(std::string_view processor, unsigned wave_size,
                                                    std::uint64_t address, std::string_view bytes) {
  const bool has_halves =
      compute_unit(processor, wave_size, false).value_or(ComputeUnit{}).generation >= 11;
  std::vector<MachineInstruction> decoded;
  guarded([&] {
    decoded =
        Decoder(processor, wave_size, has_halves ? ",+real-true16" : "").decode(address, bytes);
  });
  return decoded;
}

std::string disassemble(const CodeObject& code, std::string_view kernel) {
  std::string text;
  for (const MachineFunction& function : decode_functions(code, kernel))
    text += (text.empty() ? "" : "\n") + listing(function);
  return text;
}

}  // namespace wavejit
