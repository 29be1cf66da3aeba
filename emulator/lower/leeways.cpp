#include "emulator/lower/leeways.h"

#include "emulator/lower/lowering.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

namespace wavejit::emulator {
namespace {

using llvm::Instruction;
using llvm::StringRef;
using llvm::Value;
using Level = Leeway::Level;

constexpr Leeway unordered{Level::unordered};

std::uint8_t element_of(const llvm::Type* type) {
  type = type->getScalarType();
  if (type->isFloatTy()) return Leeway::bit(Element::f32);
  if (type->isHalfTy()) return Leeway::bit(Element::f16);
  if (type->isBFloatTy()) return Leeway::bit(Element::bf16);
  if (type->isDoubleTy()) return Leeway::bit(Element::f64);
  const unsigned bits = type->isIntegerTy() ? type->getIntegerBitWidth() : 64;
  return Leeway::bit(bits <= 8    ? Element::i8
                     : bits <= 16 ? Element::i16
                     : bits <= 32 ? Element::i32
                                  : Element::i64);
}

Leeway approximate(const llvm::Type* type) {
  type = type->getScalarType();
  return {Level::approximate,
          static_cast<std::uint8_t>(type->isFloatingPointTy()
                                        ? llvm::APFloat::semanticsPrecision(type->getFltSemantics())
                                        : 24)};
}

/// As what a value depends on, and not as its bits.
Leeway influence(Leeway leeway) {
  leeway.elements = 0;
  return leeway;
}

bool starts_with_any(StringRef name, std::initializer_list<StringRef> starts) {
  return llvm::any_of(starts, [&](StringRef start) { return name.starts_with(start); });
}

Leeway leeway_of_call(const llvm::CallInst& call) {
  StringRef name = call.getCalledOperand()->getName();
  if (name == "wavejit.allocate") return unordered;
  if (!name.consume_front("llvm.")) return {};
  name.consume_front("amdgcn.");
  name.consume_front("experimental.constrained.");
  if (starts_with_any(name, {"readcyclecounter", "readsteadycounter", "s.mem", "s.getreg",
                             "s.getpc", "s.sendmsg.rtn", "dispatch.id", "ds.append", "ds.consume",
                             "s.barrier.signal.isfirst"}))
    return unordered;
  if (starts_with_any(name, {"exp",
                             "log",
                             "pow",
                             "sin",
                             "cos",
                             "tan",
                             "asin",
                             "acos",
                             "atan",
                             "rcp",
                             "rsq",
                             "fmuladd",
                             "fmad",
                             "fdiv.fast",
                             "div.",
                             "fdot",
                             "wave.reduce.fadd",
                             "wave.reduce.fsub",
                             "mfma.f",
                             "mfma.scale",
                             "smfmac.f",
                             "wmma.f",
                             "wmma.bf"}) ||
      call.getIntrinsicID() == llvm::Intrinsic::amdgcn_sqrt)
    return approximate(call.getType());
  if (starts_with_any(name, {"minnum", "maxnum", "fmed3", "vector.reduce.fmin.",
                             "vector.reduce.fmax.", "wave.reduce.fm"}))
    return {Level::zero_sign};
  return {};
}

/// What the instruction itself leaves open.
Leeway own_leeway(const Instruction& instruction) {
  if (const auto* cast = llvm::dyn_cast<llvm::PtrToIntInst>(&instruction))
    return llvm::isa<llvm::Argument>(llvm::getUnderlyingObject(cast->getPointerOperand()))
               ? Leeway{}
               : unordered;
  Leeway leeway;
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (call != nullptr) leeway = leeway_of_call(*call);
  const auto* math = llvm::dyn_cast<llvm::FPMathOperator>(&instruction);
  if (math == nullptr || llvm::isa<llvm::FCmpInst>(math)) return leeway;
  if (math->hasNoSignedZeros()) leeway |= {Level::zero_sign};
  const llvm::Type* type = math->getType()->getScalarType();
  if (llvm::isa<llvm::PHINode, llvm::SelectInst, llvm::UnaryOperator>(math) ||
      !type->isFloatingPointTy())
    return leeway;
  // Only the product need be marked, since a contraction needs one.
  const bool contracts =
      math->hasAllowContract() &&
      !llvm::is_contained({Instruction::FAdd, Instruction::FSub}, math->getOpcode());
  if (contracts || math->hasAllowReassoc() || math->hasAllowReciprocal() || math->hasApproxFunc() ||
      math->getFPAccuracy() != 0 || math->getOpcode() == Instruction::FRem ||
      instruction.getFunction()->getDenormalMode(type->getFltSemantics()) !=
          llvm::DenormalMode::getIEEE())
    leeway |= approximate(type);
  return leeway;
}

class Analysis {
public:
  explicit Analysis(llvm::Function& kernel) : kernel_(kernel) {
    result_.arguments.resize(kernel.arg_size());
    functions_.insert(&kernel);
    for (std::size_t visited = 0; visited != functions_.size();)  // which grows meanwhile
      for (Instruction& instruction : llvm::instructions(*functions_[visited++]))
        if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction))
          functions_.insert_range(callees_of(*call));
  }

  Leeways run() {
    while (std::exchange(has_changed_, false))
      for (llvm::Function* function : functions_)
        for (Instruction& instruction : llvm::instructions(*function)) visit(instruction);
    return result_;
  }

private:
  [[nodiscard]] llvm::SmallVector<llvm::Function*> callees_of(const llvm::CallInst& call) const {
    llvm::SmallVector<llvm::Function*> callees;
    if (llvm::Function* callee = call.getCalledFunction()) {
      if (!callee->isDeclaration()) callees.push_back(callee);
      return callees;
    }
    for (llvm::Function& function : *kernel_.getParent())
      if (!function.isDeclaration() && function.hasAddressTaken()) callees.push_back(&function);
    return callees;
  }

  void raise(Leeway& leeway, const Leeway& by) {
    const Leeway old = leeway;
    has_changed_ |= (leeway |= by) != old;
  }

  /// A block's is that of the branches which decide whether it runs. A function's is its result's.
  [[nodiscard]] Leeway of(const Value* value) const { return values_.lookup(value); }
  void raise(const Value* value, Leeway by) { raise(values_[value], by); }

  /// Null stands for memory of unknown origin.
  llvm::SmallVector<Leeway*> cells_of(const Value* pointer) {
    const unsigned where = pointer->getType()->isPtrOrPtrVectorTy()
                               ? pointer->getType()->getPointerAddressSpace()
                               : space::flat;
    if (where == space::lds) return {&lds_};
    if (where == space::stack) return {&stack_};
    llvm::SmallVector<const Value*> objects;
    llvm::getUnderlyingObjects(pointer, objects, nullptr, 32);
    llvm::SmallVector<Leeway*> cells;
    for (const Value* object : objects) {
      const auto* argument = llvm::dyn_cast<llvm::Argument>(object);
      if (argument != nullptr && argument->getParent() == &kernel_ &&
          argument->getType()->isPointerTy())
        cells.push_back(&result_.arguments[argument->getArgNo()]);
      else if (!llvm::isa<llvm::ConstantData>(object))
        cells.push_back(llvm::isa<llvm::GlobalVariable>(object) ? &result_.variables : nullptr);
    }
    return cells;
  }

  Leeway load(const Value* pointer) {
    Leeway leeway = influence(of(pointer));
    if (pointer->getType()->isPointerTy() &&
        pointer->getType()->getPointerAddressSpace() == space::constant)
      return leeway;
    leeway |= result_.anywhere.value_or(Leeway{});
    for (const Leeway* cell : cells_of(pointer)) {
      if (cell != nullptr) {
        leeway |= *cell;
        continue;
      }
      for (const Leeway& any : {lds_, stack_, result_.variables}) leeway |= any;
      for (const Leeway& any : result_.arguments) leeway |= any;
    }
    return leeway;
  }

  void store(const Instruction& at, const Value* pointer, Leeway leeway, const llvm::Type* type) {
    if (type != nullptr && (leeway.elements == 0 || type->isFPOrFPVectorTy()))
      leeway.elements = element_of(type);
    if (type != nullptr && type->isPtrOrPtrVectorTy()) leeway.elements = 0;
    leeway |= influence(of(pointer));
    leeway |= of(at.getParent());
    for (Leeway* cell : cells_of(pointer)) {
      if (cell == nullptr && !result_.anywhere) result_.anywhere.emplace();
      raise(cell != nullptr ? *cell : *result_.anywhere, leeway);
    }
  }

  void update(const Instruction& at, const Value* pointer, const Value* operand, bool commutes) {
    Leeway leeway = commutes ? of(operand) : unordered;
    if (operand->getType()->isFPOrFPVectorTy()) leeway |= approximate(operand->getType());
    store(at, pointer, leeway, operand->getType());
    raise(&at, unordered);
  }

  void visit_branch(Instruction& branch) {
    const Leeway leeway = influence(of(branch.getOperand(0)));
    if (leeway.level < Level::approximate || of(&branch) == leeway) return;
    raise(&branch, leeway);
    llvm::BasicBlock* block = branch.getParent();
    const auto* node = joins_.try_emplace(block->getParent(), *block->getParent())
                           .first->second.getNode(block)
                           ->getIDom();
    llvm::df_iterator_default_set<llvm::BasicBlock*> seen;
    if (llvm::BasicBlock* join = node != nullptr ? node->getBlock() : nullptr) {
      seen.insert(join);
      for (const llvm::PHINode& phi : join->phis()) raise(&phi, leeway);
    }
    for (llvm::BasicBlock* next : llvm::successors(block))
      for (const llvm::BasicBlock* decided : llvm::depth_first_ext(next, seen))
        raise(decided, leeway);
  }

  /// Returns what it reads from memory or gets from its callees.
  Leeway visit_call(const llvm::CallInst& call, const Leeway& operands) {
    Leeway leeway;
    for (const llvm::Function* callee : callees_of(call)) {
      for (const auto& [parameter, argument] : llvm::zip(callee->args(), call.args()))
        raise(&parameter, of(argument));
      for (const llvm::BasicBlock& block : *callee) raise(&block, of(call.getParent()));
      leeway |= of(callee);
    }
    if (!llvm::isa<llvm::IntrinsicInst>(call) || call.onlyAccessesInaccessibleMemory() ||
        call.isLifetimeStartOrEnd())
      return leeway;
    const StringRef name = call.getCalledOperand()->getName();
    llvm::SmallVector<const Value*> written;
    for (const llvm::Use& argument : call.args()) {
      // The older buffer intrinsics take their resource as four integers.
      const bool is_resource = name.contains(".buffer.") && !name.contains(".ptr.") &&
                               argument->getType()->getPrimitiveSizeInBits() == 128;
      if (!argument->getType()->isPtrOrPtrVectorTy() && !is_resource) continue;
      if (!call.onlyWritesMemory(argument.getOperandNo()) && !call.onlyWritesMemory())
        leeway |= load(argument);
      if (!call.onlyReadsMemory(argument.getOperandNo()) && !call.onlyReadsMemory())
        written.push_back(argument);
    }
    for (const Value* pointer : written) {
      const Value* value = call.getArgOperand(call.getArgOperand(0) == pointer ? 1 : 0);
      if (name.contains(".atomic.") && !name.contains(".load."))
        update(call, pointer, value, !name.contains("swap") && !name.contains("sub."));
      else
        store(call, pointer, Leeway(leeway) |= operands,
              name.contains(".store") ? value->getType() : nullptr);
    }
    return leeway;
  }

  void visit(Instruction& instruction) {
    if (const auto* write = llvm::dyn_cast<llvm::StoreInst>(&instruction))
      return store(instruction, write->getPointerOperand(), of(write->getValueOperand()),
                   write->getValueOperand()->getType());
    if (const auto* atomic = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
      using Rmw = llvm::AtomicRMWInst;
      return update(
          instruction, atomic->getPointerOperand(), atomic->getValOperand(),
          !llvm::is_contained({Rmw::Xchg, Rmw::Nand, Rmw::USubCond}, atomic->getOperation()));
    }
    if (const auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction))
      return update(instruction, swap->getPointerOperand(), swap->getNewValOperand(),
                    /*commutes=*/false);
    if (llvm::isa<llvm::BranchInst, llvm::SwitchInst>(instruction)) {
      if (instruction.getNumSuccessors() > 1) visit_branch(instruction);
      return;
    }

    Leeway leeway = own_leeway(instruction);
    for (const Value* operand : instruction.operand_values()) leeway |= of(operand);
    if (llvm::isa<llvm::PHINode, llvm::ReturnInst>(instruction))
      leeway |= of(instruction.getParent());
    if (llvm::isa<llvm::ReturnInst>(instruction)) return raise(instruction.getFunction(), leeway);
    if (const auto* read = llvm::dyn_cast<llvm::LoadInst>(&instruction))
      leeway = load(read->getPointerOperand());
    if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction))
      leeway |= visit_call(*call, leeway);

    // Frontends move floats about as integers, so a value's bits keep the type that they were made
    // in.
    const llvm::Type* type = instruction.getType();
    if (type->isFPOrFPVectorTy() || llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst>(instruction))
      leeway.elements = element_of(type);
    else if (llvm::isa<llvm::CmpInst>(instruction) || type->isPtrOrPtrVectorTy())
      leeway.elements = 0;
    else if (llvm::isa<llvm::TruncInst>(instruction) && leeway.elements != 0)
      leeway.elements |=
          type->getScalarSizeInBits() == 16 ? Leeway::bit(Element::bf16) : element_of(type);
    else if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
             call && call->getCalledOperand()->getName().contains(".cvt."))
      leeway.elements = Leeway::bit(Element::i8);
    raise(&instruction, leeway);
  }

  llvm::Function& kernel_;
  llvm::SetVector<llvm::Function*> functions_;
  llvm::DenseMap<const Value*, Leeway> values_;
  std::map<llvm::Function*, llvm::PostDominatorTree> joins_;
  Leeway lds_;
  Leeway stack_;
  Leeways result_;
  bool has_changed_ = true;
};

}  // namespace

Leeways find_leeways(llvm::Function& kernel) { return Analysis(kernel).run(); }

}  // namespace wavejit::emulator
