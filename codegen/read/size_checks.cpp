#include "codegen/read/size_checks.h"

#include "codegen/ir/limits.h"
#include "codegen/ir/queries.h"
#include "llvm_host/diagnostics.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace wavejit {
namespace {

using llvm::dyn_cast;

/// Unlike `DataLayout`'s figures, these saturate.
struct Shape {
  unsigned depth = 0;
  std::uint64_t elements = 1;
  std::uint64_t bytes = 0;
};

class SizeChecker {
public:
  void check(const llvm::GlobalVariable& variable) {
    place_ = &variable;
    const Shape shape = shape_of(variable.getValueType(), 0);
    check_attachments(variable);
    check_alignment(variable.getAlign());
    constexpr std::uint64_t address_space_bytes = std::uint64_t{1} << 47U;
    if (shape.bytes > address_space_bytes)
      fail(formatted("is too large for any GPU's {}", is_lds(variable) ? "LDS" : "address space"));
    if (!variable.hasInitializer() || is_lds(variable)) return;
    const llvm::Constant& contents = *variable.getInitializer();
    depth_of(contents, 0);
    if (!variable.isConstant() && (contents.isNullValue() || llvm::isa<llvm::UndefValue>(contents)))
      return;
    stored_bytes_ += shape.bytes;
    if (stored_bytes_ > limits::stored_data_bytes) {
      fail(formatted("is too large: the limit for a module's constant and initialised data is {} "
                     "bytes. Pass it in a buffer.",
                     limits::stored_data_bytes));
    }
  }

  void check(const llvm::GlobalAlias& alias) {
    place_ = &alias;
    shape_of(alias.getValueType(), 0);
    if (alias.getAliasee() != nullptr) depth_of(*alias.getAliasee(), 0);
  }

  void check(const llvm::Function& function) {
    place_ = &function;
    check_value_type(function.getReturnType());
    for (const llvm::Argument& argument : function.args()) {
      check_value_type(argument.getType());
      if (llvm::Type* pointee = argument.getPointeeInMemoryValueType()) shape_of(pointee, 0);
    }
    check_attachments(function);
    check_alignment(function.getAlign());
    for (const llvm::Instruction& instruction : llvm::instructions(function)) check(instruction);
  }

  void check(const llvm::NamedMDNode& list) {
    place_ = nullptr;
    for (const llvm::MDNode* node : list.operands()) check_metadata(node);
  }

private:
  [[noreturn]] void fail(std::string_view fault) const {
    if (place_ == nullptr) throw LimitError(formatted("the module {}", fault));
    throw LimitError(formatted("{} {}", describe_place(*place_), fault), kernel_name_for(*place_));
  }

  void check_depth(unsigned depth, std::string_view what) const {
    if (depth > limits::nesting)
      fail(
          formatted("has {} nested too deeply: the limit is a depth of {}", what, limits::nesting));
  }

  void check(const llvm::Instruction& instruction) {
    check_value_type(instruction.getType());
    for (const llvm::Value* operand : instruction.operands()) {
      if (const auto* constant = dyn_cast<llvm::Constant>(operand)) {
        check_value_type(constant->getType());
        depth_of(*constant, 0);
      } else if (const auto* wrapped = dyn_cast<llvm::MetadataAsValue>(operand)) {
        check_metadata(dyn_cast<llvm::MDNode>(wrapped->getMetadata()));
      }
    }
    if (const auto* address = dyn_cast<llvm::GetElementPtrInst>(&instruction))
      shape_of(address->getSourceElementType(), 0);
    if (const auto* slot = dyn_cast<llvm::AllocaInst>(&instruction)) check_stack_slot(*slot);
    if (const auto* copy = dyn_cast<llvm::MemIntrinsic>(&instruction)) check_inline_copy(*copy);
    if (instruction.hasMetadata()) check_attachments(instruction);
  }

  void check_alignment(llvm::MaybeAlign alignment) const {
    if (alignment.valueOrOne().value() <= limits::alignment_bytes) return;
    fail(formatted("has an alignment of {} bytes, which is too large: the limit is {}",
                   alignment.valueOrOne().value(), limits::alignment_bytes));
  }

  void check_inline_copy(const llvm::MemIntrinsic& copy) const {
    constexpr unsigned length_operand = 2;
    if (!copy.isForceInlined() || copy.arg_size() <= length_operand) return;
    const auto* bytes = dyn_cast<llvm::ConstantInt>(copy.getLength());
    if (bytes == nullptr || bytes->getLimitedValue() <= limits::inline_copy_bytes) return;
    fail(formatted("has an inline copy of {} bytes, which is too large: the limit is {}. Use the "
                   "plain llvm.memcpy or llvm.memset.",
                   bytes->getLimitedValue(), limits::inline_copy_bytes));
  }

  /// The back end diagnoses a large frame itself, but only while its size fits in 32 bits.
  void check_stack_slot(const llvm::AllocaInst& slot) {
    const auto* count = dyn_cast<llvm::ConstantInt>(slot.getArraySize());
    const std::uint64_t bytes = llvm::SaturatingMultiply(shape_of(slot.getAllocatedType(), 0).bytes,
                                                         count ? count->getLimitedValue() : 1);
    constexpr std::uint64_t beyond_any_gpu = std::uint64_t{1} << 24U;
    if (bytes > beyond_any_gpu) {
      reject(*place_, formatted("has a stack slot of {} bytes, far more scratch than a lane can "
                                "have. Move large arrays to global memory.",
                                bytes));
    }
  }

  void check_value_type(llvm::Type* type) {
    if (type->isIntegerTy() || type->getNumContainedTypes() > 0) {
      const std::uint64_t elements = shape_of(type, 0).elements;
      if (elements <= limits::value_elements) return;
      fail(formatted("holds {} of {} elements as one value, which is too large: the limit is {}. "
                     "Use a loop or llvm.memcpy.",
                     type->isVectorTy() ? "a vector" : "an aggregate", elements,
                     limits::value_elements));
    }
  }

  Shape shape_of(llvm::Type* type, unsigned depth) {
    if (type->getNumContainedTypes() == 0) return scalar_shape(*type);
    check_depth(depth, "a type");
    if (const auto known = shapes_.find(type); known != shapes_.end()) return known->second;
    Shape shape{.elements = 0};
    for (llvm::Type* member : type->subtypes()) {
      const Shape inner = shape_of(member, depth + 1);
      shape.depth = std::max(shape.depth, inner.depth + 1);
      shape.elements = llvm::SaturatingAdd(shape.elements, inner.elements);
      shape.bytes = llvm::SaturatingAdd(shape.bytes, inner.bytes);
    }
    check_depth(shape.depth, "a type");
    std::uint64_t repeats = type->isArrayTy() ? type->getArrayNumElements() : 1;
    if (const auto* vector = dyn_cast<llvm::VectorType>(type))
      repeats = vector->getElementCount().getKnownMinValue();
    shape.elements = llvm::SaturatingMultiply(shape.elements, repeats);
    shape.bytes = llvm::SaturatingMultiply(shape.bytes, repeats);
    return shapes_[type] = shape;
  }

  [[nodiscard]] Shape scalar_shape(const llvm::Type& type) const {
    const unsigned bits = type.isPointerTy() ? 32 : type.getScalarSizeInBits();
    if (bits > limits::integer_bits) {
      fail(formatted("has an integer of {} bits, which is too large: the limit is {}", bits,
                     limits::integer_bits));
    }
    return {.bytes = llvm::divideCeil(bits, 8)};
  }

  unsigned depth_of(const llvm::Constant& constant, unsigned depth) {
    if (llvm::isa<llvm::GlobalValue>(constant) || constant.getNumOperands() == 0) return 0;
    check_depth(depth, "a constant");
    if (const auto known = depths_.find(&constant); known != depths_.end()) return known->second;
    unsigned own = 0;
    for (const llvm::Value* operand : constant.operands())
      if (const auto* inner = dyn_cast<llvm::Constant>(operand))
        own = std::max(own, depth_of(*inner, depth + 1) + 1);
    check_depth(own, "a constant");
    return depths_[&constant] = own;
  }

  template <class Holder>
  void check_attachments(const Holder& holder) {
    llvm::SmallVector<std::pair<unsigned, llvm::MDNode*>> attachments;
    holder.getAllMetadata(attachments);
    for (const auto& [kind, node] : attachments) check_metadata(node);
  }

  /// Walks depth first, as the verifier and the printer do by recursion.
  void check_metadata(const llvm::MDNode* root) {
    if (root == nullptr || !seen_.insert(root).second) return;
    llvm::SmallVector<llvm::ArrayRef<llvm::MDOperand>> path{root->operands()};
    while (!path.empty()) {
      if (path.back().empty()) {
        path.pop_back();
        continue;
      }
      const auto* next = llvm::dyn_cast_or_null<llvm::MDNode>(path.back().consume_front().get());
      if (next != nullptr && seen_.insert(next).second) path.push_back(next->operands());
      if (path.size() > limits::metadata_depth) {
        fail(formatted("has metadata nested too deeply: the limit is a depth of {}",
                       limits::metadata_depth));
      }
    }
  }

  const llvm::GlobalValue* place_ = nullptr;
  std::uint64_t stored_bytes_ = 0;
  llvm::DenseMap<llvm::Type*, Shape> shapes_;
  llvm::DenseMap<const llvm::Constant*, unsigned> depths_;
  llvm::DenseSet<const llvm::MDNode*> seen_;
};

}  // namespace

void check_sizes(const llvm::Module& module) {
  const std::size_t kernels = llvm::count_if(module, is_kernel);
  if (kernels > limits::kernels) {
    throw LimitError(formatted("the module has too many kernels ({}): the limit is {}", kernels,
                               limits::kernels));
  }
  SizeChecker checker;
  for (const llvm::GlobalVariable& variable : module.globals()) checker.check(variable);
  for (const llvm::GlobalAlias& alias : module.aliases()) checker.check(alias);
  for (const llvm::Function& function : module) checker.check(function);
  for (const llvm::NamedMDNode& list : module.named_metadata()) checker.check(list);
}

}  // namespace wavejit
