#include "emulator/lower/lowering.h"

#include "support/text.h"

#include <wavejit/error.h>

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/TargetParser/TargetParser.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace wavejit::emulator {
namespace {

using llvm::Value;

/// The innermost position, and the kernel's own if that one was inlined.
std::string source_position(const llvm::Instruction& instruction) {
  std::string inner;
  std::string outer;
  for (const llvm::DILocation* at = instruction.getDebugLoc(); at; at = at->getInlinedAt()) {
    if (at->getLine() == 0) continue;
    outer = formatted("{}:{}", at->getFilename().str(), at->getLine());
    if (at->getColumn() != 0) outer += formatted(":{}", at->getColumn());
    if (inner.empty()) inner = outer;
  }
  return inner == outer ? inner : formatted("{} (called from {})", inner, outer);
}

}  // namespace

Lowering::Lowering(llvm::Module& module, const TranslateOptions& options)
    : module(module), options(options), builder(module.getContext()), i32(builder.getInt32Ty()),
      i64(builder.getInt64Ty()), ptr(builder.getPtrTy()),
      trusted_kind_(module.getMDKindID("wavejit.trusted")) {
  const llvm::AMDGPU::IsaVersion version =
      llvm::AMDGPU::getIsaVersion(llvm::StringRef(options.arch).split(':').first);
  plan.places.emplace_back();
  generation = version.Major;
  fnuz = version.Major == 9 && version.Minor == 4;
}

void Lowering::at(llvm::Instruction* instruction) {
  current_ = instruction;
  if (instruction) builder.SetInsertPoint(instruction);
}

void Lowering::replace(Value* value) {
  if (value) current_->replaceAllUsesWith(value);
  current_->eraseFromParent();
  current_ = nullptr;
}

void Lowering::refuse(const llvm::Twine& what) const {
  std::string kernel;
  std::string where;
  if (current_) {
    const llvm::Function& function = *current_->getFunction();
    if (is_kernel(function)) kernel = function.getName();
    where = formatted(", in {} {}", kernel.empty() ? "function" : "kernel",
                      in_quotes(function.getName()));
    if (const std::string position = source_position(*current_); !position.empty())
      where += " at " + position;
  }
  throw CompileError(formatted("the CPU device does not support {}{}", what.str(), where), kernel);
}

void Lowering::refuse_call(const llvm::Twine& detail) const {
  refuse(in_quotes(llvm::cast<llvm::CallInst>(current_)->getCalledOperand()->getName()) + detail);
}

std::uint32_t Lowering::place() {
  std::string position = source_position(*current_);
  if (position.empty()) return 0;
  const auto [entry, added] = places_.try_emplace(position, plan.places.size());
  if (added) plan.places.push_back(std::move(position));
  return entry->second;
}

Value* Lowering::group() {
  return builder.CreateCall(module.getOrInsertFunction(context_names[0], ptr));
}

Value* Lowering::group_address(std::size_t offset) {
  return builder.CreateInBoundsPtrAdd(group(), builder.getInt64(offset));
}

Value* Lowering::group_field(std::size_t offset, llvm::Type* type) {
  llvm::LoadInst* load = trusted(builder.CreateLoad(type, group_address(offset)));
  load->setMetadata(llvm::LLVMContext::MD_invariant_load,
                    llvm::MDNode::get(module.getContext(), {}));
  return load;
}

Value* Lowering::mode() {
  if (!sets_mode) return builder.getInt32(0);
  return trusted(builder.CreateLoad(i32, group_address(offsetof(Group, mode))));
}

Value* Lowering::item_id(unsigned axis) {
  return builder.CreateCall(module.getOrInsertFunction(context_names[1 + axis], i32));
}

Value* Lowering::item() {
  Value* index = item_id(2);
  for (const unsigned axis : {1, 0}) {
    Value* size = group_field(offsetof(Group, block) + 4 * axis, i32);
    Value* before = builder.CreateNSWMul(index, size);
    index = builder.CreateNSWAdd(before, item_id(axis));
  }
  return index;
}

Value* Lowering::lane() { return builder.CreateAnd(item(), wave_size() - 1); }

unsigned Lowering::wave_size() const {
  return builder.GetInsertBlock()->getParent()->getFnAttributeAsParsedInteger(wave_size_attribute,
                                                                              64);
}

llvm::CallInst* Lowering::call(const llvm::Twine& name, llvm::Type* result,
                               llvm::ArrayRef<Value*> arguments) {
  llvm::SmallVector<llvm::Type*> types;
  for (const Value* argument : arguments) types.push_back(argument->getType());
  llvm::FunctionCallee callee = module.getOrInsertFunction(
      ("wavejit." + name).str(), llvm::FunctionType::get(result, types, false));
  llvm::cast<llvm::Function>(callee.getCallee())->setDoesNotThrow();
  return builder.CreateCall(callee, arguments);
}

llvm::CallInst* Lowering::call_pure(const llvm::Twine& name, llvm::Type* result,
                                    llvm::ArrayRef<Value*> arguments) {
  llvm::CallInst* made = call(name, result, arguments);
  made->getCalledFunction()->setDoesNotAccessMemory();
  made->getCalledFunction()->setWillReturn();
  return made;
}

llvm::CallInst* Lowering::call_aside(const llvm::Twine& name, llvm::ArrayRef<Value*> arguments) {
  llvm::CallInst* made = call(name, builder.getVoidTy(), arguments);
  llvm::Function& callee = *made->getCalledFunction();
  if (callee.onlyAccessesInaccessibleMemory()) return made;
  callee.setOnlyAccessesInaccessibleMemory();
  for (llvm::Argument& argument : callee.args())
    if (argument.getType()->isPointerTy())
      argument.addAttr(
          llvm::Attribute::getWithCaptureInfo(module.getContext(), llvm::CaptureInfo::none()));
  return made;
}

Value* Lowering::meet(Site site, llvm::ArrayRef<Value*> operands) {
  if (site.op != WaveOp::converge) site.place = place();
  llvm::SmallVector<Value*> arguments{group(), builder.getInt32(plan.sites.size())};
  plan.sites.push_back(site);
  for (unsigned i = 0; i < 4; ++i) {
    llvm::IntegerType* type = i == 0 ? i64 : i32;
    arguments.push_back(i < operands.size() ? to_bits(operands[i], type->getBitWidth())
                                            : llvm::UndefValue::get(type));
  }
  // Another lane's stack switch returns straight to here, so this must save that lane's context.
  Value* from = call("meet", llvm::StructType::get(ptr, ptr), arguments);
  Value* context = builder.CreateExtractValue(from, 0);
  trusted(builder.CreateStore(context, builder.CreateExtractValue(from, 1)));
  return trusted(builder.CreateLoad(i64, group_address(offsetof(Group, result))));
}

void Lowering::fault(Fault kind) {
  llvm::Function* callee = call("fault", builder.getVoidTy(),
                                {group(), item(), builder.getInt32(static_cast<unsigned>(kind)),
                                 builder.getInt32(place())})
                               ->getCalledFunction();
  callee->setDoesNotReturn();
  callee->addFnAttr(llvm::Attribute::Cold);
}

void Lowering::fault_if(Value* condition, Fault kind) {
  if (condition == builder.getFalse()) return;
  llvm::Instruction* next = &*builder.GetInsertPoint();
  builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(condition, next->getIterator(), true));
  fault(kind);
  builder.SetInsertPoint(next);
}

void Lowering::check_stack(Value* bytes) {
  Value* top = to_bits(trusted(builder.CreateIntrinsic(llvm::Intrinsic::stacksave, {ptr}, {})), 64);
  Value* left = builder.CreateSub(top, group_field(offsetof(Group, stack), i64));
  Value* reserve = to_bits(group_field(offsetof(Group, stack_reserve), i32), 64);
  fault_if(builder.CreateICmpULT(left, builder.CreateAdd(bytes, reserve)), Fault::stack_overflow);
}

Value* Lowering::temporary(std::uint64_t bytes) {
  llvm::Function* function = builder.GetInsertBlock()->getParent();
  Value*& slot = temporaries_[{function, bytes}];
  if (!slot)
    slot =
        trusted(new llvm::AllocaInst(llvm::ArrayType::get(builder.getInt8Ty(), bytes), 0, nullptr,
                                     llvm::Align(16), "", function->getEntryBlock().begin()));
  return slot;
}

unsigned Lowering::bit_size(llvm::Type* type) const {
  if (type->isAggregateType()) refuse_call(" on a struct or an array");
  return module.getDataLayout().getTypeSizeInBits(type);
}

Value* Lowering::to_bits(Value* value, unsigned width) {
  llvm::Type* type = value->getType();
  if (type->isPtrOrPtrVectorTy())
    value = builder.CreatePtrToInt(value, module.getDataLayout().getIntPtrType(type));
  value = builder.CreateBitCast(value, builder.getIntNTy(bit_size(type)));
  return builder.CreateZExtOrTrunc(value, builder.getIntNTy(width));
}

Value* Lowering::from_bits(Value* bits, llvm::Type* type) {
  bits = builder.CreateZExtOrTrunc(bits, builder.getIntNTy(bit_size(type)));
  if (!type->isPtrOrPtrVectorTy()) return builder.CreateBitCast(bits, type);
  return builder.CreateIntToPtr(
      builder.CreateBitCast(bits, module.getDataLayout().getIntPtrType(type)), type);
}

std::vector<llvm::Instruction*> Lowering::instructions() const {
  std::vector<llvm::Instruction*> all;
  for (llvm::Function& function : module)
    for (llvm::Instruction& instruction : llvm::instructions(function)) all.push_back(&instruction);
  return all;
}

}  // namespace wavejit::emulator
