#include "codegen/prepare/c_library.h"

#include "codegen/ir/queries.h"
#include "codegen/prepare/library_linking.h"
#include "codegen/read/parse.h"

#include <llvm/ADT/StringExtras.h>

#include <array>

namespace wavejit {
namespace {

using llvm::StringRef;

/// Functions that share one definition. In it, {0} is the C name, {1} the real type, {2} the device
/// library's function, and {3} the caller's type of pointer. Its first line is the heading.
struct CFamily {
  std::string_view names;
  std::string_view definition;
};

constexpr std::array math_families{
    CFamily{"acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erf "
            "erfc erfcinv erfcx erfinv exp exp10 exp2 expm1 fabs floor j0 j1 lgamma log log10 "
            "log1p log2 logb nearbyint rint round rsqrt sin sinh sinpi sqrt tan tanh tanpi tgamma "
            "trunc y0 y1",
            R"({1} @{0}({1} %x)
  %r = call {1} @{2}({1} %x)
  ret {1} %r)"},
    CFamily{"atan2 atan2pi copysign fdim fmax fmin fmod hypot nextafter pow remainder",
            R"({1} @{0}({1} %x, {1} %y)
  %r = call {1} @{2}({1} %x, {1} %y)
  ret {1} %r)"},
    CFamily{"fma", R"({1} @{0}({1} %x, {1} %y, {1} %z)
  %r = call {1} @{2}({1} %x, {1} %y, {1} %z)
  ret {1} %r)"},
    CFamily{"ldexp scalbn", R"({1} @{0}({1} %x, i32 %n)
  %r = call {1} @{2}({1} %x, i32 %n)
  ret {1} %r)"},
    CFamily{"ilogb", R"(i32 @{0}({1} %x)
  %r = call i32 @{2}({1} %x)
  ret i32 %r)"},
    CFamily{"roundeven", R"({1} @{0}({1} %x)
  %r = call {1} @llvm.roundeven({1} %x)
  ret {1} %r)"},
    CFamily{"lrint llrint", R"(i64 @{0}({1} %x)
  %whole = call {1} @llvm.rint({1} %x)
  %r = call i64 @llvm.fptosi.sat({1} %whole)
  ret i64 %r)"},
    CFamily{"lround llround", R"(i64 @{0}({1} %x)
  %whole = call {1} @llvm.round({1} %x)
  %r = call i64 @llvm.fptosi.sat({1} %whole)
  ret i64 %r)"},
    // The device library gives a second result only in private memory.
    CFamily{"frexp", R"({1} @{0}({1} %x, {3} %out)
  %slot = alloca i32, addrspace(5)
  %r = call {1} @{2}({1} %x, ptr addrspace(5) %slot)
  %second = load i32, ptr addrspace(5) %slot
  store i32 %second, {3} %out
  ret {1} %r)"},
    CFamily{"modf", R"({1} @{0}({1} %x, {3} %out)
  %slot = alloca {1}, addrspace(5)
  %r = call {1} @{2}({1} %x, ptr addrspace(5) %slot)
  %second = load {1}, ptr addrspace(5) %slot
  store {1} %second, {3} %out
  ret {1} %r)"},
    CFamily{"remquo", R"({1} @{0}({1} %x, {1} %y, {3} %out)
  %slot = alloca i32, addrspace(5)
  %r = call {1} @{2}({1} %x, {1} %y, ptr addrspace(5) %slot)
  %second = load i32, ptr addrspace(5) %slot
  store i32 %second, {3} %out
  ret {1} %r)"},
    CFamily{"sincos sincospi", R"(void @{0}({1} %x, {3} %sine, {3} %cosine)
  %slot = alloca {1}, addrspace(5)
  %r = call {1} @{2}({1} %x, ptr addrspace(5) %slot)
  %second = load {1}, ptr addrspace(5) %slot
  store {1} %r, {3} %sine
  store {1} %second, {3} %cosine
  ret void)"},
};

constexpr std::array runtime_families{
    CFamily{"malloc", R"({3} @{0}(i64 %size)
  %block = call ptr addrspace(1) @__ockl_dm_alloc(i64 %size)
  %address = ptrtoint ptr addrspace(1) %block to i64
  %r = inttoptr i64 %address to {3}
  ret {3} %r)"},
    CFamily{"free", R"(void @{0}({3} %block)
  %address = ptrtoint {3} %block to i64
  call void @__ockl_dm_dealloc(i64 %address)
  ret void)"},
    CFamily{"abort", R"(void @{0}()
  call void @llvm.trap()
  unreachable)"},
    // Through hostcall, since a runtime reads no printf buffer after a trap.
    CFamily{"__assert_fail", R"(void @{0}({3} %condition, {3} %file, i32 %line, {3} %function)
  %format = addrspacecast ptr addrspace(4) @assertion.format to ptr
  %m0 = call i64 @__ockl_fprintf_stderr_begin()
  %m1 = call i64 @assertion.append(i64 %m0, ptr %format, i32 0)
  %file.address = ptrtoint {3} %file to i64
  %file.text = inttoptr i64 %file.address to ptr
  %m2 = call i64 @assertion.append(i64 %m1, ptr %file.text, i32 0)
  %number = zext i32 %line to i64
  %m3 = call i64 @__ockl_fprintf_append_args(i64 %m2, i32 1, i64 %number, i64 0, i64 0, i64 0,
                                             i64 0, i64 0, i64 0, i32 0)
  %function.address = ptrtoint {3} %function to i64
  %function.text = inttoptr i64 %function.address to ptr
  %m4 = call i64 @assertion.append(i64 %m3, ptr %function.text, i32 0)
  %condition.address = ptrtoint {3} %condition to i64
  %condition.text = inttoptr i64 %condition.address to ptr
  %m5 = call i64 @assertion.append(i64 %m4, ptr %condition.text, i32 1)
  call void @llvm.trap()
  unreachable)"},
};

constexpr std::string_view assertion_support = R"(
@assertion.format = private addrspace(4) constant [35 x i8]
    c"%s:%u: %s: Assertion `%s' failed.\0A\00"
define internal i64 @assertion.append(i64 %message, ptr %text, i32 %is_last) convergent nounwind {
entry:
  %is_null = icmp eq ptr %text, null
  br i1 %is_null, label %send, label %count
count:
  %index = phi i64 [ 0, %entry ], [ %next, %count ]
  %place = getelementptr inbounds i8, ptr %text, i64 %index
  %letter = load i8, ptr %place
  %next = add i64 %index, 1
  %ended = icmp eq i8 %letter, 0
  br i1 %ended, label %send, label %count
send:
  %size = phi i64 [ 0, %entry ], [ %next, %count ]
  %r = call i64 @__ockl_fprintf_append_string_n(i64 %message, ptr %text, i64 %size, i32 %is_last)
  ret i64 %r
}
declare i64 @__ockl_fprintf_stderr_begin()
declare i64 @__ockl_fprintf_append_args(i64, i32, i64, i64, i64, i64, i64, i64, i64, i32)
declare i64 @__ockl_fprintf_append_string_n(i64, ptr, i64, i32)
declare ptr addrspace(1) @__ockl_dm_alloc(i64)
declare void @__ockl_dm_dealloc(i64)
)";

const CFamily* family_of(llvm::ArrayRef<CFamily> families, StringRef name) {
  const auto* found = llvm::find_if(families, [&](const CFamily& family) {
    return llvm::is_contained(llvm::split(family.names, ' '), name);
  });
  return found != families.end() ? found : nullptr;
}

std::string pointer_type_in(const llvm::FunctionType& signature) {
  for (const llvm::Type* type : signature.subtypes())
    if (type->isPointerTy()) return printed(*type);
  return "ptr";
}

/// Empty if the C library has no such function.
std::string definition_of(const llvm::Function& declared) {
  StringRef stem = declared.getName();
  const CFamily* family = family_of(runtime_families, stem);
  if (family == nullptr) family = family_of(math_families, stem);
  const bool is_single = family == nullptr && stem.consume_back("f");
  if (is_single) family = family_of(math_families, stem);
  if (family == nullptr) return {};

  const std::string name = declared.getName().str();
  const std::string_view real = is_single ? "float" : "double";
  const std::string callee = formatted("__ocml_{}_f{}", stem.str(), is_single ? 32 : 64);
  const std::string pointer = pointer_type_in(*declared.getFunctionType());
  const std::string text =
      format_arguments(family->definition, fmt::make_format_args(name, real, callee, pointer));
  const auto [heading, body] = StringRef(text).split('\n');
  std::string definition =
      formatted("define {} convergent nounwind {{\n{}\n}}\n", heading.str(), body.str());
  // The one call of the math library spells out its signature.
  if (const std::size_t at = body.find("@" + callee); at != StringRef::npos) {
    const StringRef call = body.substr(body.rfind('=', at)).split('\n').first;
    definition += formatted("declare {}\n", call.split("call ").second.str());
  }
  return definition;
}

}  // namespace

void link_c_library(llvm::Module& module, Context& context) {
  std::string text;
  for (const llvm::Function& function : module) {
    if (!is_missing(function)) continue;
    const std::string definition = definition_of(function);
    if (!definition.empty() && kernel_reaching(function) != nullptr) text += definition;
  }
  if (text.empty()) return;
  auto library = parse_module(text.append(assertion_support), context);
  for (const llvm::Function& defined : *library) {
    const llvm::Function* declared = module.getFunction(defined.getName());
    if (declared == nullptr || !offers(*library, defined.getName()) ||
        declared->getFunctionType() == defined.getFunctionType())
      continue;
    throw LinkError(formatted("the module declares {} as {}, but in the C library it is {}",
                              in_quotes(defined.getName()), printed(*declared->getFunctionType()),
                              printed(*defined.getFunctionType())),
                    kernel_name_for(*declared));
  }
  link_needed(module, std::move(library), Origin::device, context);
}

}  // namespace wavejit
