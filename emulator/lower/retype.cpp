// The last step: global, constant and flat pointers become the host's, and every other pointer an
// integer of its size. All types then have the same size under both data layouts.
#include "emulator/lower/lowering.h"
#include "support/text.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/DebugInfo.h>

namespace wavejit::emulator {
namespace {

using llvm::Constant;
using llvm::Function;
using llvm::GlobalValue;
using llvm::Instruction;
using llvm::Type;
using llvm::Value;

class Retyper {
public:
  Retyper(Lowering& lowering, const llvm::DataLayout& host)
      : lowering_(lowering), module_(lowering.module), builder_(lowering.builder),
        gpu_(module_.getDataLayout()), host_(host) {}

  void run() {
    for (Instruction* instruction : lowering_.instructions()) {
      if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction)) continue;
      lowering_.at(instruction);
      require_same_size(llvm::getLoadStoreType(instruction));
    }
    lowering_.at(nullptr);
    llvm::StripDebugInfo(module_);
    std::vector<GlobalValue*> old;
    for (llvm::GlobalVariable& global : module_.globals()) old.push_back(&global);
    for (Function& function : module_)
      if (!function.isDeclaration()) old.push_back(&function);
    for (GlobalValue* value : old) declare(*value);
    for (GlobalValue* value : old) define(*value);
    for (Instruction* instruction : lowering_.instructions()) mend(*instruction);
    for (Kernel& kernel : lowering_.kernels) {
      kernel.function = llvm::cast<Function>(values_[kernel.function]);
      kernel.loop_form = llvm::cast_if_present<Function>(values_.lookup(kernel.loop_form));
    }
    for (GlobalValue* value : old) {
      value->replaceAllUsesWith(llvm::PoisonValue::get(value->getType()));
      value->eraseFromParent();
    }
    for (Function& function : llvm::make_early_inc_range(module_))
      if (function.isDeclaration() && function.use_empty()) function.eraseFromParent();
    module_.setDataLayout(host_);
  }

private:
  Type* map(Type* type) {
    if (type->isPointerTy())
      return space::is_host(type->getPointerAddressSpace())
                 ? static_cast<Type*>(lowering_.ptr)
                 : builder_.getIntNTy(gpu_.getPointerTypeSizeInBits(type));
    llvm::SmallVector<Type*> parts;
    for (Type* part : type->subtypes()) parts.push_back(map(part));
    if (llvm::equal(parts, type->subtypes())) return type;
    if (type->isVectorTy()) return type->getWithNewType(parts[0]);
    if (type->isArrayTy()) return llvm::ArrayType::get(parts[0], type->getArrayNumElements());
    return llvm::StructType::get(type->getContext(), parts,
                                 llvm::cast<llvm::StructType>(type)->isPacked());
  }

  llvm::FunctionType* with_context(const llvm::FunctionType* type) {
    llvm::SmallVector<Type*> parameters{lowering_.ptr, lowering_.i32, lowering_.i32, lowering_.i32};
    for (Type* parameter : type->params()) parameters.push_back(map(parameter));
    return llvm::FunctionType::get(map(type->getReturnType()), parameters, false);
  }

  /// Only integers of more than 64 bits are aligned differently.
  void require_same_size(Type* type) {
    if (type->isAggregateType() && gpu_.getTypeAllocSize(type) != host_.getTypeAllocSize(map(type)))
      lowering_.refuse("a struct that holds an integer of more than 64 bits without padding");
  }

  Constant* map_expression(llvm::ConstantExpr& expression, llvm::ArrayRef<Constant*> operands) {
    Type* type = map(expression.getType());
    if (auto* gep = llvm::dyn_cast<llvm::GEPOperator>(&expression)) {
      llvm::APInt offset(gpu_.getIndexTypeSizeInBits(gep->getType()), 0);
      if (gep->accumulateConstantOffset(gpu_, offset)) {
        if (type->isPointerTy())
          return llvm::ConstantExpr::getGetElementPtr(builder_.getInt8Ty(), operands[0],
                                                      builder_.getInt(offset));
        return llvm::ConstantExpr::getAdd(
            operands[0], llvm::ConstantInt::get(type, offset.sext(type->getScalarSizeInBits())));
      }
    } else if (expression.getOpcode() == Instruction::AddrSpaceCast) {
      if (type == operands[0]->getType()) return operands[0];
      if (type->isIntegerTy(32) && operands[0]->isNullValue())
        return Constant::getAllOnesValue(type);
    } else if (expression.isCast() && type->isIntOrIntVectorTy() &&
               operands[0]->getType()->isIntOrIntVectorTy() &&
               expression.getOpcode() != Instruction::BitCast) {
      if (Constant* folded = llvm::ConstantFoldIntegerCast(operands[0], type, false, host_))
        return folded;
    } else {
      return expression.getWithOperands(operands, type);
    }
    lowering_.refuse("a constant " + in_quotes(expression.getOpcodeName()) + " of this kind");
  }

  Constant* map(Constant* constant) {
    if (Value* known = values_.lookup(constant)) return llvm::cast<Constant>(known);
    Type* type = map(constant->getType());
    if (llvm::isa<llvm::PoisonValue>(constant)) return llvm::PoisonValue::get(type);
    if (llvm::isa<llvm::UndefValue>(constant)) return llvm::UndefValue::get(type);
    if (type != constant->getType() && constant->isNullValue()) return Constant::getNullValue(type);
    if (!llvm::isa<llvm::ConstantExpr, llvm::ConstantAggregate>(constant)) return constant;
    llvm::SmallVector<Constant*> operands;
    for (Value* operand : constant->operand_values())
      operands.push_back(map(llvm::cast<Constant>(operand)));
    Constant* mapped = nullptr;
    if (auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(constant))
      mapped = map_expression(*expression, operands);
    else if (auto* array = llvm::dyn_cast<llvm::ArrayType>(type))
      mapped = llvm::ConstantArray::get(array, operands);
    else if (auto* record = llvm::dyn_cast<llvm::StructType>(type))
      mapped = llvm::ConstantStruct::get(record, operands);
    else
      mapped = llvm::ConstantVector::get(operands);
    values_[constant] = mapped;
    return mapped;
  }

  /// The new names cannot clash with the C library's. What all kernels must share is external.
  void declare(GlobalValue& old) {
    const std::string name = formatted("wavejit.symbol.{}", values_.size());
    if (auto* function = llvm::dyn_cast<Function>(&old)) {
      const bool shared = function->hasAddressTaken() && !is_kernel(*function);
      Function* made = Function::Create(
          with_context(function->getFunctionType()),
          shared ? GlobalValue::ExternalLinkage : GlobalValue::InternalLinkage, 0, name, &module_);
      made->setDoesNotThrow();
      made->addFnAttr(llvm::Attribute::NullPointerIsValid);
      if (function->hasFnAttribute(llvm::Attribute::StrictFP))
        made->addFnAttr(llvm::Attribute::StrictFP);
      if (function->hasFnAttribute("disable-tail-calls"))
        made->addFnAttr("disable-tail-calls", "true");
      lowering_.plan.has_shared_code |= shared;
      values_[&old] = made;
      return;
    }
    auto& global = llvm::cast<llvm::GlobalVariable>(old);
    if (global.isDeclaration() || !space::is_host(global.getAddressSpace()))
      lowering_.refuse(
          "the variable " + in_quotes(global.getName()) +
          (global.isDeclaration() ? ", which is not defined" : " in its address space"));
    require_same_size(global.getValueType());
    auto* made = new llvm::GlobalVariable(module_, map(global.getValueType()),
                                          global.isConstant() && !global.isExternallyInitialized(),
                                          GlobalValue::ExternalLinkage, nullptr, name, nullptr,
                                          GlobalValue::NotThreadLocal, 0);
    made->setAlignment(gpu_.getPreferredAlign(&global));
    lowering_.plan.has_shared_code = true;
    const std::string known_as = global.hasName() ? global.getName().str() : name;
    const std::uint64_t size = gpu_.getTypeAllocSize(global.getValueType());
    for (const auto& [alias, variable, offset] : lowering_.aliases)
      if (variable == &global) lowering_.plan.globals[alias] = {name, offset, size - offset};
    lowering_.plan.globals[known_as] = {name, 0, size};
    values_[&old] = made;
  }

  void define(GlobalValue& old) {
    if (auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&old)) {
      Constant* contents = map(global->getInitializer());
      llvm::cast<llvm::GlobalVariable>(values_[global])->setInitializer(contents);
      return;
    }
    auto& function = llvm::cast<Function>(old);
    auto& made = *llvm::cast<Function>(values_[&function]);
    made.splice(made.end(), &function);
    for (llvm::BasicBlock& block : made) {
      for (Instruction& instruction : block) {
        instruction.mutateType(map(instruction.getType()));
        for (llvm::Use& operand : instruction.operands()) {
          if (auto* argument = llvm::dyn_cast<llvm::Argument>(operand))
            operand.set(made.getArg(context_names.size() + argument->getArgNo()));
          else if (auto* constant = llvm::dyn_cast<Constant>(operand))
            operand.set(map(constant));
        }
      }
    }
  }

  /// Null if the call may stay as it is.
  Value* mend_call(llvm::CallInst& call) {
    Function& caller = *call.getFunction();
    auto* callee = llvm::dyn_cast<Function>(call.getCalledOperand());
    const auto* context = llvm::find(context_names, call.getCalledOperand()->getName());
    if (context != context_names.end()) return caller.getArg(context - context_names.begin());
    if (callee && callee->isDeclaration()) {
      if (!call.hasOperandBundles()) return nullptr;
      return builder_.CreateCall(callee, llvm::SmallVector<Value*>(call.args()));
    }
    llvm::SmallVector<Value*> arguments;
    for (unsigned i = 0; i < context_names.size(); ++i) arguments.push_back(caller.getArg(i));
    llvm::append_range(arguments, call.args());
    return builder_.CreateCall(with_context(call.getFunctionType()), call.getCalledOperand(),
                               arguments);
  }

  /// Replaces an instruction that its new types no longer suit.
  void mend(Instruction& instruction) {
    lowering_.at(&instruction);
    Type* type = instruction.getType();
    Value* mended = nullptr;
    if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
      mended = mend_call(*call);
    } else if (llvm::isa<llvm::AddrSpaceCastInst>(instruction)) {
      mended = instruction.getOperand(0);
    } else if (!type->isIntOrIntVectorTy()) {
      return;
    } else if (llvm::isa<llvm::PtrToIntInst, llvm::PtrToAddrInst, llvm::IntToPtrInst>(
                   instruction) &&
               instruction.getOperand(0)->getType()->isIntOrIntVectorTy()) {
      mended = builder_.CreateZExtOrTrunc(instruction.getOperand(0), type);
    } else if (llvm::isa<llvm::GetElementPtrInst>(instruction)) {
      Value* base = instruction.getOperand(0);
      if (base->getType() != type)
        base =
            builder_.CreateVectorSplat(llvm::cast<llvm::VectorType>(type)->getElementCount(), base);
      mended =
          builder_.CreateAdd(base, builder_.CreateSExtOrTrunc(instruction.getOperand(1), type));
    }
    if (mended) lowering_.replace(mended);
  }

  Lowering& lowering_;
  llvm::Module& module_;
  llvm::IRBuilder<>& builder_;
  const llvm::DataLayout gpu_;
  const llvm::DataLayout& host_;
  llvm::DenseMap<const Value*, Value*> values_;
};

}  // namespace

void retype(Lowering& lowering, const llvm::DataLayout& host) { Retyper(lowering, host).run(); }

}  // namespace wavejit::emulator
