// Branches, calls, waits, barriers, and the wave's own state.
#include "emulator/isa/instruction.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MathExtras.h>

#include <atomic>
#include <chrono>

namespace wavejit::emulator::isa {
namespace {

/// They tell the hardware when to act, or what to keep in a cache that this device does not have.
constexpr StringRef hints =
    "s_nop v_nop ds_nop s_clause s_delay_alu s_setprio s_wakeup s_waitcnt_depctr s_wait_alu "
    "s_waitcnt_vscnt "
    "s_waitcnt_expcnt s_wait_expcnt s_wait_storecnt s_wait_samplecnt s_wait_bvhcnt "
    "s_set_inst_prefetch_distance "
    "s_prefetch_data s_prefetch_inst s_buffer_prefetch_data s_icache_inv s_dcache_wb "
    "s_dcache_wb_vol s_gl1_inv "
    "s_incperflevel s_decperflevel s_ttracedata s_ttracedata_imm s_version v_pipeflush global_wb";

Action asking(Request request) {
  return [request](Wave& wave) { wave.request = request; };
}

Action bind_branch(StringRef name) {
  const auto when = [](auto holds) -> Action {
    return [holds](Wave& wave) { wave.request = holds(wave) ? Request::branch : Request::none; };
  };
  const auto vcc = [](const Wave& wave) { return wave.pair(scalar::vcc) & wave.all_lanes(); };
  if (name == "s_branch") return asking(Request::branch);
  if (name == "s_cbranch_scc0") return when([](const Wave& wave) { return !wave.scc(); });
  if (name == "s_cbranch_scc1") return when([](const Wave& wave) { return wave.scc(); });
  if (name == "s_cbranch_vccz") return when([=](const Wave& wave) { return vcc(wave) == 0; });
  if (name == "s_cbranch_vccnz") return when([=](const Wave& wave) { return vcc(wave) != 0; });
  if (name == "s_cbranch_execz") return when([](const Wave& wave) { return wave.exec() == 0; });
  if (name == "s_cbranch_execnz") return when([](const Wave& wave) { return wave.exec() != 0; });
  return {};
}

Action bind_call(const Binding& binding, StringRef name) {
  if (!is_among(name, "s_getpc_b64 s_setpc_b64 s_swappc_b64 s_call_b64")) return {};
  const Operand link = name == "s_setpc_b64" ? Operand() : binding.statement.operand(0);
  const Request request = name == "s_getpc_b64"  ? Request::none
                          : name == "s_call_b64" ? Request::branch
                                                 : Request::jump;
  binding.instruction.calls = request != Request::none;
  return [=, target = binding.statement.operands.back(), next = binding.next_address](Wave& wave) {
    wave.target = wave.read(target);
    wave.write(link, next);
    wave.request = request;
  };
}

Action bind_wait(const Binding& binding, StringRef name) {
  constexpr u64 any = UINT32_MAX;
  const u64 count = binding.word & 0xffff;
  std::array<u64, 3> left{any, any, any};  // in the order of `Counter`
  if (name == "s_waitcnt") {
    const u64 others = binding.statement.take_number("lgkmcnt", any);
    left = {static_cast<u64>(binding.statement.take_number("vmcnt", any)), others, others};
    binding.statement.take("expcnt");
  } else if (name == "s_waitcnt_vmcnt" || name == "s_wait_loadcnt") {
    left[0] = count;
  } else if (name == "s_waitcnt_lgkmcnt") {
    left = {any, count, count};
  } else if (name == "s_wait_dscnt" || name == "s_wait_storecnt_dscnt") {
    left[1] = count & 0x3f;
  } else if (name == "s_wait_loadcnt_dscnt") {
    left = {count >> 8, count & 0x3f, any};
  } else if (name == "s_wait_kmcnt") {
    left[2] = count;
  } else if (name == "s_wait_idle") {
    left = {};
  } else {
    return {};
  }
  return [left](Wave& wave) {
    for (const Counter counter : {Counter::memory, Counter::lds, Counter::scalar})
      wave.waits.wait(counter, left[static_cast<unsigned>(counter)]);
  };
}

Action bind_cache_control(const Binding& binding, StringRef name) {
  if (is_among(name, "s_dcache_inv s_dcache_inv_vol"))
    return [](Wave& wave) { wave.has_acquired = false; };
  const bool acquires = is_among(name, "buffer_inv buffer_invl2 buffer_wbinvl1 buffer_wbinvl1_vol "
                                       "buffer_gl0_inv buffer_gl1_inv global_inv global_wbinv");
  if (!acquires && name != "buffer_wbl2") return {};
  binding.statement.take_all();
  binding.instruction.acquires = acquires;
  return [acquires, counts = binding.gpu.generation != 11](Wave& wave) {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    wave.has_acquired |= acquires;
    if (counts) wave.waits.issue(Counter::memory);
  };
}

Action bind_barrier(const Binding& binding, StringRef name) {
  if (name == "s_barrier") return asking(Request::barrier);
  if (!is_among(name, "s_barrier_signal s_barrier_signal_isfirst s_barrier_wait")) return {};
  if ((binding.statement.operand(0).bits & 0xffff) != 0xffff) throw Unsupported("a named barrier");
  if (name == "s_barrier_wait") return asking(Request::wait_for_signals);
  return asking(name == "s_barrier_signal" ? Request::signal : Request::signal_and_ask);
}

Action setting_mode(Operand value, unsigned first, unsigned width) {
  return [=, field = llvm::maskTrailingOnes<u32>(width) << first](Wave& wave) {
    wave.mode ^= (wave.mode ^ static_cast<u32>(wave.read(value)) << first) & field;
  };
}

/// At the 100 MHz of a GPU's real-time counter.
u64 clock() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count() / 10;
}

Action reading_clock(Operand result) {
  return [result](Wave& wave) {
    wave.write(result, clock());
    wave.waits.issue(Counter::scalar);
  };
}

Action bind_hardware_register(const Binding& binding, StringRef name) {
  Statement& statement = binding.statement;
  if (name == "s_round_mode") return setting_mode(statement.operand(0), 0, 4);
  if (name == "s_denorm_mode") return setting_mode(statement.operand(0), 4, 4);
  if (!is_among(name, "s_getreg_b32 s_setreg_b32 s_setreg_imm32_b32")) return {};
  const StringRef which = statement.take("hwreg").value_or("").split(',').first;
  const unsigned first = binding.word >> 6 & 31;
  const unsigned width = (binding.word >> 11 & 31) + 1;
  const bool is_mode = which.ends_with("_MODE") && !which.contains("SCHED");
  const Operand operand = statement.operand(0).as('u');
  if (name != "s_getreg_b32") {
    if (!is_mode) throw Unsupported("a write of " + which.str());
    return setting_mode(operand, first, width);
  }
  // There is one compute unit here, numbered 0, and no exception is ever raised.
  const bool is_clock = which.contains("SHADER_CYCLES");
  if (!is_mode && !is_clock && !which.contains("_ID") && !which.contains("TRAPSTS") &&
      !which.contains("EXCP"))
    throw Unsupported("a read of " + which.str());
  return [=, shift = which.ends_with("_HI") ? 32 : 0](Wave& wave) {
    const u64 whole = is_mode ? wave.mode : is_clock ? clock() >> shift : 0;
    wave.write(operand, whole >> first & llvm::maskTrailingOnes<u32>(width));
  };
}

/// The registers that M0 numbers.
Action bind_indexing(const Binding& binding, StringRef name) {
  const Statement& statement = binding.statement;
  if (name == "s_set_gpr_idx_off") return setting_mode({}, 27, 1);
  if (name == "s_set_gpr_idx_on") {
    binding.statement.take_all();
    return [index = statement.operand(0), operands = binding.word >> 8 & 15](Wave& wave) {
      u32& m0 = wave.scalars[scalar::m0];
      m0 = (m0 & ~0xf0ffU) | (wave.read(index) & 0xff) | operands << 12;
      wave.mode |= mode::indexes_registers;
    };
  }
  if (!is_among(name, "s_movrels_b32 s_movrels_b64 s_movreld_b32 s_movreld_b64")) return {};
  return [operands = std::array{statement.operand(0),
                                statement.operand(1).as(name.ends_with("64") ? 'U' : 'u')},
          relative = name.starts_with("s_movrels") ? 1 : 0](Wave& wave) {
    auto own = operands;
    const u64 number = u64{own[relative].first} + wave.scalars[scalar::m0];
    if (number >= scalar::vcc && relative == 0) return;  // out of range, a write is dropped
    own[relative].first = number < scalar::vcc ? number : 0;
    wave.write(own[0], wave.read(own[1]));
  };
}

Action bind_message(const Binding& binding, StringRef name) {
  Statement& statement = binding.statement;
  if (name == "s_memtime" || name == "s_memrealtime") return reading_clock(statement.operand(0));
  if (!name.starts_with("s_sendmsg")) return {};
  const StringRef message = statement.take("sendmsg").value_or("");
  if (message == "MSG_RTN_GET_REALTIME") return reading_clock(statement.operand(0));
  // The workgroup looks for calls of the host whenever a wave waits.
  if (is_among(message, "MSG_DEALLOC_VGPRS MSG_INTERRUPT")) return [](Wave&) {};
  throw Unsupported("this message");
}

}  // namespace

bool is_among(StringRef name, StringRef names) {
  return llvm::is_contained(llvm::split(names, ' '), name);
}

Action bind_control(const Binding& binding) {
  const StringRef name = binding.statement.mnemonic;
  if (name.starts_with("v_") && name != "v_nop" && name != "v_pipeflush") return {};
  // The debugger's trap does nothing when there is no debugger.
  if (is_among(name, hints) || (name == "s_trap" && binding.statement.operand(0).bits == 3)) {
    binding.statement.take_all();
    return [](Wave&) {};
  }
  if (name == "s_endpgm") return asking(Request::end);
  if (name == "s_trap") return asking(Request::trap);
  if (name == "s_sleep" || name == "s_sleep_var") {
    binding.instruction.watches = true;
    return asking(Request::sleep);
  }
  if (Action action = bind_branch(name)) return action;
  for (const auto bind : {bind_wait, bind_call, bind_cache_control, bind_barrier,
                          bind_hardware_register, bind_indexing, bind_message})
    if (Action action = bind(binding, name)) return action;
  return {};
}

}  // namespace wavejit::emulator::isa
