#include "codegen/read/intrinsic_signatures.h"

#include "codegen/ir/queries.h"
#include "llvm_host/diagnostics.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <llvm/ADT/StringExtras.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/Support/SourceMgr.h>

namespace wavejit {
namespace {

using llvm::StringRef;
using Descriptor = llvm::Intrinsic::IITDescriptor;

/// Takes one type off the front of an intrinsic's table.
std::string next_type(llvm::ArrayRef<Descriptor>& table) {
  const Descriptor type = table.consume_front();
  switch (type.Kind) {
  case Descriptor::Void: return "void";
  case Descriptor::VarArg: return "...";
  case Descriptor::Token: return "token";
  case Descriptor::Metadata: return "metadata";
  case Descriptor::Half: return "half";
  case Descriptor::BFloat: return "bfloat";
  case Descriptor::Float: return "float";
  case Descriptor::Double: return "double";
  case Descriptor::Integer: return formatted("i{}", type.Integer_Width);
  case Descriptor::Pointer:
    return type.Pointer_AddressSpace == 0
               ? "ptr"
               : formatted("ptr addrspace({})", type.Pointer_AddressSpace);
  case Descriptor::Vector:
    return formatted("<{} x {}>", type.Vector_Width.getKnownMinValue(), next_type(table));
  case Descriptor::Struct: {
    llvm::SmallVector<std::string> members;
    while (members.size() < type.Struct_NumElements) members.push_back(next_type(table));
    return "{ " + llvm::join(members, ", ") + " }";
  }
  case Descriptor::SameVecWidthArgument: return next_type(table) + " or a vector of it";
  case Descriptor::Argument: {
    const char name = static_cast<char>('T' + type.getArgumentNumber());
    switch (type.getArgumentKind()) {
    case Descriptor::AK_AnyInteger: return formatted("{}: integers", name);
    case Descriptor::AK_AnyFloat: return formatted("{}: floats", name);
    case Descriptor::AK_AnyVector: return formatted("{}: a vector", name);
    case Descriptor::AK_AnyPointer: return formatted("{}: a pointer", name);
    default: return {name};
    }
  }
  default: return "a type that follows from the others";
  }
}

std::string wanted_signature(llvm::Intrinsic::ID id, llvm::FunctionType* given) {
  llvm::LLVMContext& context = given->getContext();
  llvm::FunctionType* as_bits =
      with_element(given, llvm::Type::getBFloatTy(context), llvm::Type::getInt16Ty(context));
  if (fits_intrinsic(id, as_bits)) return printed(*as_bits) + ". Bitcast each bfloat to i16";
  llvm::SmallVector<Descriptor> entries;
  llvm::Intrinsic::getIntrinsicInfoTableEntries(id, entries);
  llvm::ArrayRef<Descriptor> table = entries;
  const std::string result = next_type(table);
  llvm::SmallVector<std::string> operands;
  while (!table.empty()) operands.push_back(next_type(table));
  return formatted("{} ({})", result, llvm::join(operands, ", "));
}

/// The type that `text` starts with, as it is written there; empty if there is none.
StringRef leading_type(StringRef text, const llvm::Module& module) {
  const std::string terminated = text.str();
  llvm::SMDiagnostic problem;
  unsigned size = 0;
  if (llvm::parseTypeAtBeginning(terminated, size, problem, module) == nullptr) return {};
  return text.take_front(size).trim();
}

}  // namespace

bool fits_intrinsic(llvm::Intrinsic::ID id, llvm::FunctionType* type) {
  llvm::SmallVector<llvm::Type*> overloads;
  return id != llvm::Intrinsic::not_intrinsic &&
         llvm::Intrinsic::getIntrinsicSignature(id, type, overloads);
}

llvm::FunctionType* with_element(llvm::FunctionType* type, llvm::Type* from, llvm::Type* to) {
  const auto swap = [&](llvm::Type* it) {
    return it->getScalarType() == from ? it->getWithNewType(to) : it;
  };
  return llvm::FunctionType::get(swap(type->getReturnType()),
                                 llvm::to_vector(llvm::map_range(type->params(), swap)),
                                 type->isVarArg());
}

void check_intrinsic_signatures(const llvm::Module& module, bool is_newer) {
  for (const llvm::Function& function : module) {
    const llvm::Intrinsic::ID id = function.getIntrinsicID();
    if (id == llvm::Intrinsic::not_intrinsic || function.use_empty() ||
        fits_intrinsic(id, function.getFunctionType()))
      continue;
    const auto users = functions_using(function);
    throw ParseError(
        formatted("{} calls {} as {}, but in LLVM {} it is {}.{}",
                  users.empty() ? "the module" : describe_place(*users.front()),
                  in_quotes(function.getName()), printed(*function.getFunctionType()),
                  LLVM_VERSION_MAJOR, wanted_signature(id, function.getFunctionType()),
                  is_newer ? formatted(" The IR is newer than LLVM {}.", LLVM_VERSION_MAJOR) : ""),
        0, 0, kernel_name_for(function));
  }
}

std::optional<std::string> implied_declaration(StringRef text, std::size_t callee,
                                               const llvm::Module& module) {
  if (!text.substr(callee).starts_with("@llvm.")) return std::nullopt;
  // Flags and attributes stand between `call` and the result's type.
  StringRef result = text.slice(text.rfind('\n', callee) + 1, callee).rsplit("call ").second.trim();
  while (!result.empty() && result != "void" && leading_type(result, module) != result)
    result = result.split(' ').second.ltrim();
  if (result.empty()) return std::nullopt;

  const auto [name, list] = text.substr(callee).split('(');
  llvm::SmallVector<StringRef> operands;
  int depth = 0;
  for (std::size_t start = 0, i = 0; i < list.size() && depth >= 0; ++i) {
    depth += StringRef("(<[{").contains(list[i]) ? 1 : 0;
    depth -= StringRef(")>]}").contains(list[i]) ? 1 : 0;
    if (depth > 0 || (depth == 0 && list[i] != ',')) continue;
    const StringRef operand = list.slice(std::exchange(start, i + 1), i).trim();
    if (operand.empty()) continue;
    if (operands.emplace_back(leading_type(operand, module)).empty()) return std::nullopt;
  }
  return formatted("\ndeclare {} {}({})\n", result.str(), name.str(), llvm::join(operands, ", "));
}

}  // namespace wavejit
