#include "emulator/run/printer.h"

#include "emulator/ops/minifloat.h"
#include "emulator/run/format.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <new>
#include <utility>

namespace wavejit::emulator {
namespace {

/// The memory through which the ROCm device library calls the host. A stack links packets by
/// tagged indices, and 0 ends it.
struct Hostcalls {
  static constexpr std::uint64_t packets = 32;  // one for each wave
  struct Header {
    std::uint64_t next;
    std::uint64_t active_lanes;
    std::uint32_t service;
    std::uint32_t waiting;
  };
  using Payload = std::array<std::array<std::uint64_t, 8>, 64>;

  Header* headers;
  Payload* payloads;
  void* doorbell;
  std::uint64_t free_stack;
  std::uint64_t ready_stack;
  std::uint64_t index_mask;

  std::array<std::uint64_t, 8> signal;
  std::array<Header, packets> header_storage;
  std::array<Payload, packets> payload_storage;
};
static_assert(sizeof(Hostcalls) <= Printer::hostcall_bytes);

constexpr unsigned printf_service = 2;
constexpr unsigned memory_service = 3;

/// The words are an address to free, or else a size. The library tells its slabs from its large
/// blocks by their alignment.
void serve_memory(std::span<std::uint64_t, 8> words, Allocations& allocations) {
  constexpr std::size_t slab_bytes = 2 << 20;
  if (words[0] != 0)
    allocations.release(std::bit_cast<void*>(words[0]));
  else
    words[0] = std::bit_cast<std::uint64_t>(
        allocations.allocate(words[1], words[1] == slab_bytes ? slab_bytes : 4096));
}

struct BufferHeader {
  std::uint32_t used;
  std::uint32_t size;
};

/// Takes up to eight bytes from the front, as a number.
std::optional<std::uint64_t> take_bits(std::string_view& bytes, std::size_t size) {
  if (bytes.size() < size || size == 0) return {};
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), std::min(size, sizeof bits));
  bytes.remove_prefix(size);
  return bits;
}

double to_real(std::uint64_t bits, std::size_t size) {
  if (size == 2) return decode_minifloat(bits, Format::f16);
  return size == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                   : std::bit_cast<double>(bits);
}

/// HIP's form: eight bytes for each number, and strings in place, padded to eight.
class PackedWords : public PrintfArguments {
public:
  explicit PackedWords(std::string_view bytes) : rest_(bytes) {}

  std::optional<std::uint64_t> integer(unsigned) override { return take_bits(rest_, 8); }
  std::optional<double> real(unsigned) override {
    const auto bits = integer(0);
    return bits ? std::optional(to_real(*bits, 8)) : std::nullopt;
  }
  std::optional<std::string> text() override {
    if (rest_.empty()) return {};
    std::string found(rest_.substr(0, rest_.find('\0')));
    rest_.remove_prefix(std::min(rest_.size(), found.size() / 8 * 8 + 8));
    return found;
  }

private:
  std::string_view rest_;
};

/// OpenCL's form, where the format's entry gives each argument's size.
class SizedFields : public PrintfArguments {
public:
  explicit SizedFields(std::vector<std::string_view> fields) : fields_(std::move(fields)) {}

  std::optional<std::uint64_t> integer(unsigned bytes) override {
    return at_ < fields_.size() ? take_bits(fields_[at_], size_of(bytes)) : std::nullopt;
  }
  std::optional<double> real(unsigned bytes) override {
    if (at_ >= fields_.size()) return {};
    const std::size_t size = size_of(bytes);
    const auto bits = integer(bytes);
    return bits ? std::optional(to_real(*bits, size)) : std::nullopt;
  }
  std::optional<std::string> text() override {
    return at_ < fields_.size() ? std::optional(std::string(fields_[at_])) : std::nullopt;
  }
  void next() override { ++at_; }

private:
  [[nodiscard]] std::size_t size_of(unsigned bytes) const {
    return bytes != 0 ? bytes : fields_[at_].size();
  }

  std::vector<std::string_view> fields_;
  std::size_t at_ = 0;
};

/// Takes a number and the mark after it from an entry of `llvm.printf.fmts`.
std::uint64_t take_field(std::string_view& entry, int base = 10) {
  std::uint64_t value = 0;
  const char* end = std::from_chars(entry.data(), entry.data() + entry.size(), value, base).ptr;
  entry.remove_prefix(std::min<std::size_t>(end - entry.data() + 1, entry.size()));
  return value;
}

/// LLVM escapes control characters and colons in OpenCL's formats.
std::string unescape(std::string_view format) {
  std::string plain;
  for (; !format.empty(); format.remove_prefix(1)) {
    const std::size_t control = format.size() > 1 && format[0] == '\\'
                                    ? std::string_view("abfnrv").find(format[1])
                                    : std::string_view::npos;
    if (format.starts_with("\\72")) {
      plain += ':';
      format.remove_prefix(2);
    } else if (control != std::string_view::npos) {
      plain += "\a\b\f\n\r\v"[control];
      format.remove_prefix(1);
    } else {
      plain += format[0];
    }
  }
  return plain;
}

/// The format, then its arguments.
std::string format_message(std::string_view bytes) {
  PackedWords arguments(bytes);
  return format_printf(arguments.text().value_or(""), arguments);
}

}  // namespace

Printer::Printer(const std::vector<std::string>& formats, std::byte* memory, bool quiet)
    : formats_(formats), memory_(memory), quiet_(quiet) {
  auto& calls = *new (memory) Hostcalls;  // the payloads stay untouched
  calls.headers = calls.header_storage.data();
  calls.payloads = calls.payload_storage.data();
  calls.doorbell = calls.signal.data();
  calls.signal = {};
  calls.index_mask = Hostcalls::packets - 1;
  calls.ready_stack = 0;
  calls.free_stack = Hostcalls::packets;
  for (std::uint64_t i = 0; i < Hostcalls::packets; ++i)
    calls.headers[i].next = i + 1 < Hostcalls::packets ? i + 1 : 0;
  new (printf_buffer()) BufferHeader{0, buffer_bytes - sizeof(BufferHeader)};
}

unsigned Printer::serve_hostcalls(Allocations& allocations) {
  auto& calls = *reinterpret_cast<Hostcalls*>(memory_);
  for (std::uint64_t packet = std::exchange(calls.ready_stack, 0); packet != 0;) {
    const std::uint64_t index = packet % Hostcalls::packets;
    Hostcalls::Header& header = calls.header_storage[index];
    if (header.service != printf_service && header.service != memory_service) return header.service;
    for (std::uint64_t lanes = header.active_lanes; lanes != 0; lanes &= lanes - 1) {
      auto& words = calls.payload_storage[index][std::countr_zero(lanes)];
      if (header.service == printf_service)
        take_packet(words);
      else
        serve_memory(words, allocations);
    }
    header.waiting = 0;
    packet = header.next;
  }
  return 0;
}

/// The first word says whether the packet begins or ends a message, how many words follow, and
/// which message it is. The host answers in that word.
void Printer::take_packet(std::span<std::uint64_t, 8> words) {
  constexpr std::uint64_t begins = 1;
  constexpr std::uint64_t ends = 2;
  const std::uint64_t descriptor = words[0];
  const std::uint64_t id = descriptor & begins ? ++messages_ : descriptor >> 8;
  std::string& message = unfinished_[id];
  message.append(reinterpret_cast<const char*>(&words[1]), (descriptor >> 5 & 7) * 8);
  words[0] = id << 8;
  if ((descriptor & ends) == 0) return;
  std::string_view bytes = message;
  const bool to_error = (take_bits(bytes, 8).value_or(0) & 1) != 0;
  add(format_message(bytes), to_error);
  words[0] = last_message_.size();
  unfinished_.erase(id);
}

/// Returns the size of the record at the front of `bytes`, or 0 if it makes no sense.
std::size_t Printer::take_record(std::string_view bytes) {
  const std::size_t whole = bytes.size();
  const std::uint64_t head = take_bits(bytes, 4).value_or(0);
  const bool of_hip = formats_.front().starts_with("0:0:");
  if (of_hip) {  // the head is the size, whether a hash stands for the format, and the stream
    const std::size_t size = head >> 2;
    if (size < 4 || size > whole) return 0;
    bytes = bytes.substr(0, size - 4);
    if ((head & 2) == 0) add(format_message(bytes), head & 1);
    const auto hash = head & 2 ? take_bits(bytes, 8) : std::nullopt;
    for (std::string_view entry : formats_) {
      entry.remove_prefix(std::min<std::size_t>(4, entry.size()));
      if (take_field(entry, 16) != hash) continue;
      PackedWords arguments(bytes);
      add(format_printf(entry, arguments), head & 1);
      break;
    }
    return size;
  }
  for (std::string_view entry : formats_) {
    if (take_field(entry) != head) continue;
    std::vector<std::string_view> fields;
    for (std::uint64_t count = take_field(entry); count > 0 && !entry.empty(); --count) {
      fields.push_back(bytes.substr(0, take_field(entry)));
      bytes.remove_prefix(fields.back().size());
    }
    SizedFields arguments(std::move(fields));
    add(format_printf(unescape(entry), arguments), false);
    return whole - bytes.size();
  }
  return 0;
}

void Printer::drain_buffer() {
  if (formats_.empty()) return;
  auto& header = *reinterpret_cast<BufferHeader*>(printf_buffer());
  std::string_view records(reinterpret_cast<const char*>(&header + 1),
                           std::min<std::size_t>(header.used, buffer_bytes - sizeof header));
  header.used = 0;
  while (!records.empty()) {
    const std::size_t size = take_record(records);
    if (size == 0) break;
    records.remove_prefix(size);
  }
}

std::string Printer::describe_trap() const {
  if (last_message_.empty()) return "the kernel trapped";
  const std::size_t end = std::min<std::size_t>(last_message_.find_last_not_of('\n') + 1, 2000);
  return "the kernel trapped after it printed: " + last_message_.substr(0, end);
}

void Printer::add(std::string message, bool to_error) {
  if (!quiet_) (to_error ? error_text_ : text_) += message;
  last_message_ = std::move(message);
}

void Printer::flush(Host& host) {
  for (const auto& [text, file] : {std::pair(&text_, stdout), std::pair(&error_text_, stderr)}) {
    if (text->empty()) continue;
    const std::string taken = std::exchange(*text, {});
    const std::scoped_lock lock(host.printing);
    if (host.print) {
      host.print(taken);
    } else {
      std::fwrite(taken.data(), 1, taken.size(), file);
      std::fflush(file);
    }
  }
}

}  // namespace wavejit::emulator
