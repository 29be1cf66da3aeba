#include "code_object/elf_file.h"
#include "code_object/note.h"
#include "codegen/split/make_plan.h"
#include "jit/isolation/protocol.h"
#include "jit/stages.h"
#include "support/wire.h"
#include "tests/fuzz/targets.h"

#include <wavejit/bundle.h>
#include <wavejit/compiler.h>

#include <llvm/Support/JSON.h>
#include <llvm/Support/MD5.h>
#include <zstd.h>

namespace wavejit::fuzz {
namespace {

constexpr std::string_view module_text = R"(
@total = addrspace(1) externally_initialized global i32 0
@tile = internal addrspace(3) global [64 x i32] poison
define amdgpu_kernel void @add(ptr addrspace(1) %out, i32 %i) !reqd_work_group_size !0 {
  %slot = getelementptr i32, ptr addrspace(3) @tile, i32 %i
  %old = atomicrmw add ptr addrspace(1) @total, i32 %i monotonic
  store volatile i32 %old, ptr addrspace(3) %slot
  ret void
}
define amdgpu_kernel void @nothing() { ret void }
!0 = !{i32 64, i32 1, i32 1}
)";

CodeObject compile(const std::string& arch, unsigned version = 5) {
  return Compiler({.jobs = 1, .cache = false})
      .compile(module_text, {.arch = arch, .code_object_version = version});
}

void code_object(std::string_view input) {
  const CodeObject code = CodeObject::from_bytes(std::string(input));
  auto json = llvm::json::parse(without_refusal([&] { return code.to_json(); }));
  require(static_cast<bool>(json), "whatever the names, the JSON is valid");
  without_refusal([&] { return code.to_table(); });
}

Seeds code_object_seeds() {
  return {std::string(compile("gfx90a:xnack-", 4).bytes()),
          std::string(compile("gfx11-generic", 6).bytes())};
}

void metadata(std::string_view input) {
  const std::string encoded = NoteValue::parse(input).encode();
  require(without_refusal([&] { return NoteValue::parse(encoded).encode(); }) == encoded,
          "a note that we wrote reads back the same");
}

Seeds metadata_seeds() {
  const std::string bytes(compile("gfx942").bytes());
  return {std::string(ElfFile(bytes).metadata_notes().front().metadata)};
}

void bundle(std::string_view input) {
  const Bundle read = Bundle::from_bytes(input);
  static_cast<void>(read.to_bytes());
  static_cast<void>(read.select("gfx942:sramecc+:xnack-"));
}

/// The first version of clang's compressed bundles.
std::string compressed(const std::string& plain) {
  std::string packed(ZSTD_compressBound(plain.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), 1));
  const std::tuple<std::uint16_t, std::uint16_t, std::uint32_t, std::uint64_t> header(
      1, 1, plain.size(), llvm::MD5Hash(plain));
  return "CCOB" + wire::encode(header) + packed;
}

Seeds bundle_seeds() {
  const std::string plain = Bundle({compile("gfx942"), compile("gfx9-4-generic", 6)}).to_bytes();
  return {plain, compressed(plain)};
}

template <class Message>
void round_trip(const Message& message) {
  const std::string encoded = wire::encode(message);
  require(without_refusal([&] { return wire::encode(wire::decode<Message>(encoded)); }) == encoded,
          "a message that we wrote reads back the same");
}

/// The first byte picks the kind of message. The stages themselves are LLVM's, and are not run.
void worker_message(std::string_view input) {
  if (input.empty()) throw ParseError("no message");
  const std::string_view body = input.substr(1);
  switch (static_cast<unsigned char>(input.front()) % 6) {
  case 0: return round_trip(wire::decode<isolation::PlanArguments>(body));
  case 1: return round_trip(wire::decode<UnitRequest>(body));
  case 2: return round_trip(wire::decode<TranslateRequest>(body));
  case 3: return round_trip(isolation::decode_reply<Plan>(body));
  case 4: return round_trip(isolation::decode_reply<UnitResult>(body));
  default: return round_trip(isolation::decode_reply<emulator::HostObject>(body));
  }
}

Seeds worker_message_seeds() {
  const auto message = [](std::uint8_t kind, const auto&... parts) {
    return wire::encode(std::tie(kind, parts...));
  };
  const auto done = isolation::Status::done;
  const PlanOptions options{{.arch = "gfx90a:xnack-", .link = {{"empty", ";"}}}};
  const Plan plan = make_plan(module_text, {{.arch = options.arch}}, {});
  const UnitObject object{.bytes = "code", .kernels = {{"add", {}}}, .warnings = {"careful"}};
  return {message(0, isolation::PlanArguments("ir", options, {})),
          message(1, UnitRequest{.target = plan.target, .text = "ir"}),
          message(2, TranslateRequest{.units = {"bitcode"}, .options = {.kernels = {"add"}}}),
          message(3, done, plan),
          message(4, done, UnitResult{.object = object}),
          message(5, done, emulator::HostObject{.bytes = "code"})};
}

}  // namespace

std::vector<Target> code_targets() {
  return {{"code_object", code_object, code_object_seeds},
          {"metadata", metadata, metadata_seeds},
          {"bundle", bundle, bundle_seeds},
          {"worker_message", worker_message, worker_message_seeds}};
}

}  // namespace wavejit::fuzz
