// Sorts calls into their families, and lowers those that have none: ids, control and hints.
#include "emulator/lower/lowering.h"
#include "support/text.h"

namespace wavejit::emulator {
namespace {

using llvm::Value;
namespace id = llvm::Intrinsic;

/// These tell the hardware when to do things, and change no result where all is done at once.
bool is_hint(const llvm::IntrinsicInst& call) {
  switch (call.getIntrinsicID()) {
  case id::assume:
  case id::debugtrap:
  case id::donothing:
  case id::experimental_noalias_scope_decl:
  case id::invariant_end:
  case id::lifetime_end:
  case id::lifetime_start:
  case id::prefetch:
  case id::sideeffect:
  case id::var_annotation: return true;
  default: break;
  }
  static constexpr auto prefixes = std::to_array<llvm::StringRef>(
      {"buffer.wbinvl1", "flat.prefetch", "global.prefetch", "iglp.opt", "s.buffer.prefetch",
       "s.dcache.", "s.decperflevel", "s.incperflevel", "s.nop", "s.prefetch", "s.setprio",
       "s.ttracedata", "s.wait", "sched."});
  const llvm::StringRef name = short_name(call);
  return llvm::any_of(prefixes, [&](llvm::StringRef prefix) { return name.starts_with(prefix); });
}

Value* lies_within(Lowering& lowering, Value* pointer, std::size_t start_field, Value* size) {
  Value* start = lowering.group_field(start_field, lowering.i64);
  return lowering.builder.CreateICmpULT(
      lowering.builder.CreateSub(lowering.to_bits(pointer, 64), start), lowering.to_bits(size, 64));
}

/// The value of an intrinsic that only asks something. Null for any other.
Value* answer(Lowering& lowering, llvm::IntrinsicInst& call) {
  llvm::IRBuilder<>& builder = lowering.builder;
  const auto group_id = [&](unsigned axis) {
    return lowering.group_field(offsetof(Group, id) + 4 * axis, lowering.i32);
  };
  const auto in_group = [&](std::size_t offset) {
    return builder.CreateAddrSpaceCast(lowering.group_address(offset), call.getType());
  };
  switch (call.getIntrinsicID()) {
  case id::amdgcn_workitem_id_x: return lowering.item_id(0);
  case id::amdgcn_workitem_id_y: return lowering.item_id(1);
  case id::amdgcn_workitem_id_z: return lowering.item_id(2);
  case id::amdgcn_workgroup_id_x: return group_id(0);
  case id::amdgcn_workgroup_id_y: return group_id(1);
  case id::amdgcn_workgroup_id_z: return group_id(2);
  case id::amdgcn_wave_id:
    return builder.CreateLShr(lowering.item(), llvm::Log2_32(lowering.wave_size()));
  case id::amdgcn_wavefrontsize: return builder.getInt32(lowering.wave_size());
  case id::amdgcn_dispatch_ptr: return in_group(offsetof(Group, dispatch_packet));
  case id::amdgcn_implicitarg_ptr: return in_group(offsetof(Group, hidden_arguments));
  case id::amdgcn_kernarg_segment_ptr: return in_group(sizeof(Group));
  case id::amdgcn_dispatch_id:
    return lowering.group_field(offsetof(Group, dispatch_id), lowering.i64);
  case id::amdgcn_groupstaticsize:
    return lowering.group_field(offsetof(Group, static_lds_bytes), lowering.i32);
  case id::amdgcn_is_shared:
    return lies_within(lowering, call.getArgOperand(0), offsetof(Group, lds),
                       builder.getInt32(lds_window_bytes));
  case id::amdgcn_is_private:
    return lies_within(lowering, call.getArgOperand(0), offsetof(Group, stack),
                       lowering.group_field(offsetof(Group, stack_bytes), lowering.i32));
  case id::amdgcn_addrspacecast_nonnull:
    return builder.Insert(new llvm::AddrSpaceCastInst(call.getArgOperand(0), call.getType()));
  case id::amdgcn_s_sendmsg_rtn: {
    constexpr unsigned get_real_time = 131;
    if (immediate(call, 0) != get_real_time) return nullptr;
    return builder.CreateTrunc(lowering.call("clock", lowering.i64, {}), call.getType());
  }
  case id::amdgcn_s_memrealtime:
  case id::amdgcn_s_memtime:
  case id::readcyclecounter:
  case id::readsteadycounter: return lowering.call("clock", lowering.i64, {});
  case id::ptrmask: {
    llvm::Type* bits = lowering.module.getDataLayout().getIntPtrType(call.getType());
    if (bits != call.getArgOperand(1)->getType()) return nullptr;
    Value* address = builder.CreatePtrToInt(call.getArgOperand(0), bits);
    return builder.CreateIntToPtr(builder.CreateAnd(address, call.getArgOperand(1)),
                                  call.getType());
  }
  case id::launder_invariant_group:
  case id::ptr_annotation:
  case id::strip_invariant_group: return call.getArgOperand(0);
  case id::invariant_start: return llvm::Constant::getNullValue(call.getType());
  // Sites reconverge by the shape of the control flow, which is what these tokens spell out.
  case id::experimental_convergence_anchor:
  case id::experimental_convergence_entry:
  case id::experimental_convergence_loop: return llvm::ConstantTokenNone::get(call.getContext());
  default: return nullptr;
  }
}

void set_register(Lowering& lowering, llvm::IntrinsicInst& call) {
  const std::uint32_t operand = immediate(call, 0);
  const unsigned offset = operand >> 6 & 31;
  const std::uint32_t mask = llvm::maskTrailingOnes<std::uint32_t>((operand >> 11 & 31) + 1)
                             << offset;
  constexpr unsigned mode_register = 1;
  if ((operand & 63) != mode_register || (mask & ~(mode_rounding_bits | mode_saturate_bit)) != 0)
    lowering.refuse_call(" on anything but the rounding and overflow bits of MODE");
  lowering.meet({WaveOp::set_mode, {mask}},
                {lowering.builder.CreateShl(call.getArgOperand(1), offset)});
}

bool is_trap(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call && (call->getIntrinsicID() == id::trap || call->getIntrinsicID() == id::ubsantrap);
}

/// After a failed assertion, Triton's lanes wait at a barrier so that other waves can print too.
bool leads_to_trap(const llvm::Instruction& barrier) {
  return std::any_of(barrier.getIterator(), barrier.getParent()->end(), is_trap);
}

/// Lowers an intrinsic that steers the wave, and says whether it was one.
bool lower_control(Lowering& lowering, llvm::IntrinsicInst& call) {
  const auto workgroup_barrier = [&](WaveOp op) {
    if (!llvm::cast<llvm::ConstantInt>(call.getArgOperand(0))->isMinusOne())
      lowering.refuse_call(" on any barrier but the workgroup's");
    return lowering.meet({op, {leads_to_trap(call)}});
  };
  Value* result = nullptr;
  switch (call.getIntrinsicID()) {

  case id::amdgcn_unreachable: lowering.fault(Fault::unreachable); break;
  case id::amdgcn_endpgm: lowering.meet({WaveOp::end}); break;
  case id::amdgcn_wave_barrier: lowering.meet({WaveOp::converge}); break;
  case id::amdgcn_s_sleep:
  case id::amdgcn_s_sleep_var: lowering.meet({WaveOp::poll}); break;
  case id::amdgcn_s_barrier: lowering.meet({WaveOp::barrier, {leads_to_trap(call)}}); break;
  case id::amdgcn_s_barrier_signal: workgroup_barrier(WaveOp::barrier_signal); break;
  case id::amdgcn_s_barrier_wait: workgroup_barrier(WaveOp::barrier_wait); break;
  case id::amdgcn_s_barrier_signal_isfirst:
    result = lowering.from_bits(workgroup_barrier(WaveOp::barrier_signal), call.getType());
    break;
  case id::amdgcn_s_setreg: set_register(lowering, call); break;
  case id::amdgcn_s_sendmsg:
    // The interrupt that wakes the host after a signal. This host looks whenever a wave sleeps.
    if (immediate(call, 0) != 1) lowering.refuse_call(" with any message but an interrupt");
    break;
  default: return false;
  }
  lowering.replace(result);
  return true;
}

/// Whether the host's back end gives an intrinsic of every target the meaning that it has on a GPU.
bool is_portable(const llvm::IntrinsicInst& call) {
  if (call.getCalledFunction()->isTargetIntrinsic()) return false;
  if (llvm::isa<llvm::MemIntrinsic>(call)) return true;
  if (call.getIntrinsicID() == id::stacksave || call.getIntrinsicID() == id::stackrestore)
    return true;
  const auto is_pointer = [](const Value* value) { return value->getType()->isPtrOrPtrVectorTy(); };
  return call.doesNotAccessMemory() && !is_pointer(&call) && llvm::none_of(call.args(), is_pointer);
}

void lower_intrinsic(Lowering& lowering, llvm::IntrinsicInst& call) {
  if (is_hint(call)) return lowering.replace();
  if (Value* value = answer(lowering, call)) return lowering.replace(value);
  if (lower_control(lowering, call) || lower_cross_lane(lowering, call) ||
      lower_matrix(lowering, call) || lower_buffer_access(lowering, call) ||
      lower_math(lowering, call) || lower_conversion(lowering, call))
    return;
  if (!is_portable(call)) lowering.refuse_call();
}

}  // namespace

void lower_calls(Lowering& lowering) {
  std::vector<llvm::IntrinsicInst*> buffers;
  for (llvm::Instruction* instruction : lowering.instructions()) {
    lowering.at(instruction);
    if (llvm::isa<llvm::InvokeInst, llvm::CallBrInst, llvm::IndirectBrInst, llvm::VAArgInst>(
            instruction))
      lowering.refuse("the instruction " + in_quotes(instruction->getOpcodeName()));
    if (llvm::isa<llvm::UnreachableInst>(instruction)) lowering.fault(Fault::unreachable);
    auto* call = llvm::dyn_cast<llvm::CallInst>(instruction);
    if (!call) continue;
    auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(call);
    const auto* callee = llvm::dyn_cast<llvm::Function>(call->getCalledOperand());
    if (is_trap(*call)) {
      lowering.fault(Fault::trap);
      lowering.replace();
    } else if (call->getIntrinsicID() == id::amdgcn_make_buffer_rsrc) {
      buffers.push_back(intrinsic);
    } else if (call->getIntrinsicID() != id::not_intrinsic) {
      lower_intrinsic(lowering, *intrinsic);
    } else if (callee && callee->isDeclaration() && !callee->getName().starts_with("wavejit.")) {
      lowering.refuse_call(", which is not defined");
    } else if (callee && callee->getFunctionType() != call->getFunctionType()) {
      lowering.refuse_call(" called with other types than it has");
    }
  }
  for (llvm::IntrinsicInst* call : buffers) {
    lowering.at(call);
    lower_make_buffer(lowering, *call);
  }
}

}  // namespace wavejit::emulator
