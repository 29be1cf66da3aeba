#include "codegen/prepare/printf_calls.h"

#include "codegen/ir/queries.h"
#include "llvm_host/diagnostics.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>
#include <llvm/Transforms/Utils/AMDGPUEmitPrintf.h>

namespace wavejit {
namespace {

using llvm::StringRef;
using llvm::Value;
using Values = llvm::SmallVector<Value*>;

/// HIP knows nothing of OpenCL's vectors, so `%v2hld` becomes `%d,%d`, with an argument for each.
void spell_out_vectors(llvm::IRBuilder<>& builder, Values& arguments) {
  StringRef format;
  if (!llvm::getConstantStringInfo(arguments.front(), format) || !format.contains('v')) return;
  const llvm::Regex conversion("(%[-+ #0-9.*]*)(v[0-9]+)?(hh|hl|h|ll|l|z|j|t)?(.)");
  std::string spelt;
  Values spread{nullptr};
  llvm::ArrayRef<Value*> rest = llvm::ArrayRef(arguments).drop_front();
  bool has_vectors = false;
  for (llvm::SmallVector<StringRef> parts; conversion.match(format, &parts);) {
    const std::size_t start = parts[0].data() - format.data();
    spelt += format.take_front(start);
    format = format.drop_front(start + parts[0].size());
    const auto taken = rest.take_front(parts[1].count('*') + (parts[4] == "%" ? 0 : 1));
    rest = rest.drop_front(taken.size());
    const auto* vector = taken.size() == 1 && !parts[2].empty()
                             ? llvm::dyn_cast<llvm::FixedVectorType>(taken[0]->getType())
                             : nullptr;
    if (vector == nullptr) {
      spelt += parts[0];
      llvm::append_range(spread, taken);
      continue;
    }
    has_vectors = true;
    const StringRef length = parts[3] == "hl" || vector->isFPOrFPVectorTy() ? "" : parts[3];
    for (unsigned i = 0; i < vector->getNumElements(); ++i) {
      spelt += (llvm::Twine(i == 0 ? "" : ",") + parts[1] + length + parts[4]).str();
      spread.push_back(builder.CreateExtractElement(taken[0], i));
    }
  }
  if (!has_vectors) return;
  spread.front() = builder.CreateGlobalString(spelt + format.str(), "", /*AddressSpace=*/4);
  arguments = std::move(spread);
}

/// LLVM reads through whatever stands for a `%s`.
void make_strings_pointers(llvm::IRBuilder<>& builder, Values& arguments) {
  StringRef format;
  if (!llvm::getConstantStringInfo(arguments.front(), format)) return;
  const llvm::Regex conversion("%(%|[^%aAcdeEfFgGinopsuxX][^aAcdeEfFgGinopsuxX]*.|.)");
  std::size_t index = 0;
  for (llvm::SmallVector<StringRef> parts; conversion.match(format, &parts);) {
    format = format.drop_front(parts[0].end() - format.begin());
    if (parts[1] == "%") continue;
    index += 1 + parts[1].count('*');
    if (!parts[1].ends_with("s") || index >= arguments.size()) continue;
    Value*& text = arguments[index];
    if (text->getType()->isIntegerTy(64)) text = builder.CreateIntToPtr(text, builder.getPtrTy());
    if (!text->getType()->isPointerTy()) {
      reject(*builder.GetInsertBlock()->getParent(),
             formatted("gives printf a value of type {} for {}, which needs a pointer",
                       printed(*text->getType()), parts[0].str()));
    }
  }
}

void lower(llvm::CallInst& call) {
  llvm::BasicBlock* block = call.getParent();
  llvm::BasicBlock* after = block->splitBasicBlock(&call);
  block->getTerminator()->eraseFromParent();
  llvm::IRBuilder<> builder(block);
  builder.SetCurrentDebugLocation(call.getDebugLoc());
  Values arguments(call.args());
  spell_out_vectors(builder, arguments);
  make_strings_pointers(builder, arguments);
  for (Value*& argument : arguments)
    if (argument->getType()->isPointerTy())
      argument = builder.CreateAddrSpaceCast(argument, builder.getPtrTy());
  Value* result = llvm::emitAMDGPUPrintfCall(builder, arguments, /*IsBuffered=*/true);
  if (!call.use_empty()) call.replaceAllUsesWith(builder.CreateSExtOrTrunc(result, call.getType()));
  builder.CreateBr(after);
  call.eraseFromParent();
}

}  // namespace

bool calls_printf(const llvm::Module& module) {
  const llvm::Function* printf = module.getFunction("printf");
  return printf != nullptr && printf->isDeclaration() && !printf->use_empty();
}

void lower_printf_calls(llvm::Module& module) {
  llvm::Function* printf = module.getFunction("printf");
  std::vector<llvm::CallInst*> calls;
  for (const llvm::Use& use : printf->uses()) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(use.getUser());
    if (call != nullptr && call->isCallee(&use) && call->arg_size() > 0 &&
        call->getArgOperand(0)->getType()->isPointerTy() &&
        (call->use_empty() || call->getType()->isIntegerTy()))
      calls.push_back(call);
  }
  for (llvm::CallInst* call : llvm::reverse(calls)) lower(*call);
}

void check_printf_numbers(const std::vector<std::string>& formats) {
  llvm::StringMap<StringRef> by_number;
  for (const StringRef format : formats) {
    const StringRef number = format.split(':').first;  // 0 for HIP's, which go by a hash
    if (number != "0" && by_number.try_emplace(number, format).first->second != format)
      throw LinkError("the printf formats of two modules are numbered already, and clash");
  }
}

std::vector<std::string> printf_formats(const llvm::Module& module) {
  llvm::SetVector<StringRef> formats;
  if (const llvm::NamedMDNode* list = module.getNamedMetadata("llvm.printf.fmts")) {
    for (const llvm::MDNode* node : list->operands()) {
      if (node->getNumOperands() == 0) continue;
      const auto* format = llvm::dyn_cast_or_null<llvm::MDString>(node->getOperand(0));
      if (format == nullptr) throw ParseError("llvm.printf.fmts must list strings");
      formats.insert(format->getString());
    }
  }
  std::vector<std::string> listed(formats.begin(), formats.end());
  check_printf_numbers(listed);
  return listed;
}

}  // namespace wavejit
