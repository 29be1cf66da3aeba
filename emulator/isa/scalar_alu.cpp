#include "emulator/isa/instruction.h"
#include "emulator/ops/scalar_ops.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/MathExtras.h>

namespace wavejit::emulator::isa {
namespace {

using Compute = u64 (*)(u64 a, u64 b, bool& scc);

/// The result's type, a colon, and the sources' types, as in vector_ops.h. `k` and `K` are a 16-bit
/// constant without and with a sign. A `!` in front sets SCC if the result is not zero.
struct ScalarAluOp {
  StringRef signature;
  Compute compute;
};

i64 as_signed(u64 word) { return static_cast<i32>(word); }

u64 carrying(u64 exact, bool& scc) {
  scc = exact >> 32 != 0;
  return exact;
}
u64 overflowing(i64 exact, bool& scc) {
  scc = exact != as_signed(exact);
  return exact;
}
u64 choose(bool first, u64 a, u64 b, bool& scc) { return (scc = first) ? a : b; }

template <class T>
u64 extract_field(u64 bits, u64 control) {
  const auto moved = static_cast<T>(bits) >> control % (8 * sizeof(T));
  const unsigned width = control >> 16 & 0x7f;
  if (width == 0 || width >= 8 * sizeof(T)) return width == 0 ? 0 : moved;
  return std::is_signed_v<T> ? llvm::SignExtend64(moved, width)
                             : moved & llvm::maskTrailingOnes<u64>(width);
}

template <class T>
u64 leading_zeros(u64 bits) {
  return static_cast<T>(bits) == 0 ? ~u64{0} : std::countl_zero(static_cast<T>(bits));
}

u64 shared(std::string_view name, u64 a) { return find_scalar_op(name)(a, 0, 0); }

class ScalarAluOps : public llvm::StringMap<ScalarAluOp> {
public:
  ScalarAluOps() {
    add_arithmetic();
    add_bitwise();
    add_comparisons();
  }

private:
  void add(StringRef names, StringRef signature, Compute compute) {
    for (const StringRef name : llvm::split(names, ' ')) (*this)[name] = {signature, compute};
  }
  /// In both widths.
  void add_logic(StringRef names, Compute compute) {
    for (const StringRef name : llvm::split(names, ' ')) {
      add((name + "_b32").str(), "!u:uu", compute);
      add((name + "_b64").str(), "!U:UU", compute);
    }
  }
  void add_condition(const std::string& name, Compute compute) {
    add("cmp_" + name + "_u32", "-:uu", compute);
    add("cmp_" + name + "_u64", "-:UU", compute);
    add("cmp_" + name + "_i32", "-:ii", compute);
    add("cmpk_" + name + "_u32", "-:uk", compute);
    add("cmpk_" + name + "_i32", "-:iK", compute);
  }

  // clang-format off
#define OF_A [](u64 a, u64, [[maybe_unused]] bool& scc) -> u64
#define OF_AB [](u64 a, u64 b, [[maybe_unused]] bool& scc) -> u64
  void add_arithmetic() {
    add("add_u32 add_co_u32", "u:uu", OF_AB { return carrying(a + b, scc); });
    add("sub_u32 sub_co_u32", "u:uu", OF_AB { return carrying(a - b, scc); });
    add("addc_u32 add_co_ci_u32", "u:uu", OF_AB { return carrying(a + b + scc, scc); });
    add("subb_u32 sub_co_ci_u32", "u:uu", OF_AB { return carrying(a - b - scc, scc); });
    add("add_i32 add_co_i32", "i:ii", OF_AB { return overflowing(a + b, scc); });
    add("sub_i32 sub_co_i32", "i:ii", OF_AB { return overflowing(a - b, scc); });
    add("addk_i32 addk_co_i32", "i:Ki", OF_AB { return overflowing(a + b, scc); });
    add("add_nc_u64", "U:UU", OF_AB { return a + b; });
    add("sub_nc_u64", "U:UU", OF_AB { return a - b; });
    add("lshl1_add_u32", "u:uu", OF_AB { return carrying((a << 1) + b, scc); });
    add("lshl2_add_u32", "u:uu", OF_AB { return carrying((a << 2) + b, scc); });
    add("lshl3_add_u32", "u:uu", OF_AB { return carrying((a << 3) + b, scc); });
    add("lshl4_add_u32", "u:uu", OF_AB { return carrying((a << 4) + b, scc); });
    add("mul_i32", "u:uu", OF_AB { return a * b; });
    add("mulk_i32", "i:Ki", OF_AB { return a * b; });
    add("mul_u64", "U:UU", OF_AB { return a * b; });
    add("mul_hi_u32", "u:uu", OF_AB { return a * b >> 32; });
    add("mul_hi_i32", "i:ii", OF_AB { return a * b >> 32; });
    add("min_u32", "u:uu", OF_AB { return choose(a < b, a, b, scc); });
    add("max_u32", "u:uu", OF_AB { return choose(a >= b, a, b, scc); });
    add("min_i32", "i:ii", OF_AB { return choose(as_signed(a) < as_signed(b), a, b, scc); });
    add("max_i32", "i:ii", OF_AB { return choose(as_signed(a) >= as_signed(b), a, b, scc); });
    add("abs_i32", "!i:i", OF_A { return std::abs(as_signed(a)); });
    add("absdiff_i32", "!i:ii", OF_AB { return std::abs(as_signed(a - b)); });
    add("sext_i32_i8", "i:i", OF_A { return llvm::SignExtend64<8>(a); });
    add("sext_i32_i16", "i:i", OF_A { return llvm::SignExtend64<16>(a); });
  }

  void add_bitwise() {
    add("mov_b32", "u:u", OF_A { return a; });
    add("mov_b64", "U:U", OF_A { return a; });
    add("movk_i32", "i:K", OF_A { return a; });
    add("cselect_b32 cmov_b32", "u:uu", OF_AB { return scc ? a : b; });
    add("cselect_b64 cmov_b64", "U:UU", OF_AB { return scc ? a : b; });
    add("cmovk_i32", "i:Ki", OF_AB { return scc ? a : b; });
    add("not_b32", "!u:u", OF_A { return ~a; });
    add("not_b64", "!U:U", OF_A { return ~a; });
    add_logic("and", OF_AB { return a & b; });
    add_logic("or", OF_AB { return a | b; });
    add_logic("xor", OF_AB { return a ^ b; });
    add_logic("nand", OF_AB { return ~(a & b); });
    add_logic("nor", OF_AB { return ~(a | b); });
    add_logic("xnor", OF_AB { return ~(a ^ b); });
    add_logic("andn1 and_not0", OF_AB { return ~a & b; });
    add_logic("andn2 and_not1", OF_AB { return a & ~b; });
    add_logic("orn1 or_not0", OF_AB { return ~a | b; });
    add_logic("orn2 or_not1", OF_AB { return a | ~b; });
    add("lshl_b32", "!u:uu", OF_AB { return a << b % 32; });
    add("lshl_b64", "!U:Uu", OF_AB { return a << b % 64; });
    add("lshr_b32", "!u:uu", OF_AB { return a >> b % 32; });
    add("lshr_b64", "!U:Uu", OF_AB { return a >> b % 64; });
    add("ashr_i32", "!i:iu", OF_AB { return as_signed(a) >> b % 32; });
    add("ashr_i64", "!I:Iu", OF_AB { return static_cast<i64>(a) >> b % 64; });
    add("bfm_b32", "u:uu", OF_AB { return llvm::maskTrailingOnes<u64>(a % 32) << b % 32; });
    add("bfm_b64", "U:uu", OF_AB { return llvm::maskTrailingOnes<u64>(a % 64) << b % 64; });
    add("bfe_u32", "!u:uu", OF_AB { return extract_field<u32>(a, b); });
    add("bfe_i32", "!i:iu", OF_AB { return extract_field<i32>(a, b); });
    add("bfe_u64", "!U:Uu", OF_AB { return extract_field<u64>(a, b); });
    add("bfe_i64", "!I:Iu", OF_AB { return extract_field<i64>(a, b); });
    add("bitset0_b32", "u:uu", OF_AB { return b & ~(u64{1} << a % 32); });
    add("bitset1_b32", "u:uu", OF_AB { return b | u64{1} << a % 32; });
    add("bitset0_b64", "U:uU", OF_AB { return b & ~(u64{1} << a % 64); });
    add("bitset1_b64", "U:uU", OF_AB { return b | u64{1} << a % 64; });
    add("brev_b32", "u:u", OF_A { return llvm::reverseBits<u32>(a); });
    add("brev_b64", "U:U", OF_A { return llvm::reverseBits(a); });
    add("bcnt0_i32_b32", "!u:u", OF_A { return 32 - std::popcount(a); });
    add("bcnt0_i32_b64", "!u:U", OF_A { return 64 - std::popcount(a); });
    add("bcnt1_i32_b32", "!u:u", OF_A { return std::popcount(a); });
    add("bcnt1_i32_b64", "!u:U", OF_A { return std::popcount(a); });
    add("ff1_i32_b32 ctz_i32_b32", "u:u", OF_A { return a == 0 ? -1 : std::countr_zero(a); });
    add("ff1_i32_b64 ctz_i32_b64", "u:U", OF_A { return a == 0 ? -1 : std::countr_zero(a); });
    add("ff0_i32_b32", "u:u", OF_A { return a == UINT32_MAX ? -1 : std::countr_one(a); });
    add("ff0_i32_b64", "u:U", OF_A { return a == UINT64_MAX ? -1 : std::countr_one(a); });
    add("flbit_i32_b32 clz_i32_u32", "u:u", OF_A { return leading_zeros<u32>(a); });
    add("flbit_i32_b64 clz_i32_u64", "u:U", OF_A { return leading_zeros<u64>(a); });
    add("flbit_i32 cls_i32", "u:i", OF_A { return leading_zeros<u32>(a >> 63 != 0 ? ~a : a); });
    add("flbit_i32_i64 cls_i32_i64", "u:I", OF_A { return leading_zeros<u64>(a >> 63 != 0 ? ~a : a); });
    add("pack_ll_b32_b16", "u:uu", OF_AB { return (a & 0xffff) | b << 16; });
    add("pack_lh_b32_b16", "u:uu", OF_AB { return (a & 0xffff) | (b & 0xffff0000); });
    add("pack_hl_b32_b16", "u:uu", OF_AB { return a >> 16 | b << 16; });
    add("pack_hh_b32_b16", "u:uu", OF_AB { return a >> 16 | (b & 0xffff0000); });
    add("bitreplicate_b64_b32", "U:u", OF_A { return shared("s.bitreplicate", a); });
    add("quadmask_b32", "!u:u", OF_A { return shared("s.quadmask", a); });
    add("quadmask_b64", "!U:U", OF_A { return shared("s.quadmask", a); });
    add("wqm_b32", "!u:u", OF_A { return shared("s.wqm", a); });
    add("wqm_b64", "!U:U", OF_A { return shared("s.wqm", a); });
  }

  // 64-bit values are only ever compared for equality.
  void add_comparisons() {
    add_condition("eq", OF_AB { return scc = a == b; });
    add_condition("lg", OF_AB { return scc = a != b; });
    add_condition("lt", OF_AB { return scc = static_cast<i64>(a) < static_cast<i64>(b); });
    add_condition("le", OF_AB { return scc = static_cast<i64>(a) <= static_cast<i64>(b); });
    add_condition("gt", OF_AB { return scc = static_cast<i64>(a) > static_cast<i64>(b); });
    add_condition("ge", OF_AB { return scc = static_cast<i64>(a) >= static_cast<i64>(b); });
    add("bitcmp0_b32", "-:uu", OF_AB { return scc = (a >> b % 32 & 1) == 0; });
    add("bitcmp1_b32", "-:uu", OF_AB { return scc = (a >> b % 32 & 1) != 0; });
    add("bitcmp0_b64", "-:Uu", OF_AB { return scc = (a >> b % 64 & 1) == 0; });
    add("bitcmp1_b64", "-:Uu", OF_AB { return scc = (a >> b % 64 & 1) != 0; });
  }
#undef OF_A
#undef OF_AB
  // clang-format on
};

/// A source in 64 bits, extended as its type says.
u64 widened(u64 bits, char type) {
  switch (type) {
  case 'u': return static_cast<u32>(bits);
  case 'i': return as_signed(bits);
  case 'k': return bits & 0xffff;
  case 'K': return llvm::SignExtend64<16>(bits);
  default: return bits;
  }
}

}  // namespace

Action bind_scalar_alu(const Binding& binding) {
  static const auto& ops = *new ScalarAluOps;  // never freed: kernels may outlive `main`
  const Statement& statement = binding.statement;
  if (!statement.mnemonic.starts_with("s_")) return {};
  std::string name = statement.mnemonic.drop_front(2).str();
  // These are their operation with EXEC, into EXEC. The destination gets its old or its new value.
  const auto remove = [&](std::string_view part) {
    const auto at = name.find(part);
    if (at != std::string::npos) name.erase(at, part.size());
    return at != std::string::npos;
  };
  const bool saves_exec = remove("_saveexec");
  const bool on_exec = saves_exec || remove("_wrexec");
  const auto found = ops.find(name);
  if (found == ops.end()) return {};

  StringRef signature = found->second.signature;
  const bool tests_result = signature.consume_front("!");
  const char type = signature.front();
  unsigned next = 0;
  const Operand destination = type == '-' ? Operand() : statement.operand(next++);
  const Operand exec = scalar_operand(scalar::exec, type == 'U' ? 2 : 1);
  std::array<Operand, 2> sources{};
  std::array<char, 2> types{};
  for (const auto [index, own] : llvm::enumerate(signature.drop_front(2))) {
    types.at(index) = own;
    sources.at(index) = next < statement.operands.size() ? statement.operands[next++].as(own)
                        : on_exec                        ? exec
                                                         : destination;
  }
  return [=, compute = found->second.compute](Wave& wave) {
    bool scc = wave.scc();
    const u64 second = widened(wave.read(sources[1]), types[1]);
    const u64 result = compute(widened(wave.read(sources[0]), types[0]), second, scc);
    if (on_exec) wave.write(exec, result);
    wave.write(destination, saves_exec ? second : result);
    wave.set_scc(tests_result ? widened(result, type) != 0 : scc);
  };
}

}  // namespace wavejit::emulator::isa
