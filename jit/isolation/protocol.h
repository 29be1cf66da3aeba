// What a worker and its parent say to each other over a socket. Each message is its length in eight
// bytes, then that many. The worker opens with its build id; after that each request gets one
// reply.
#pragma once

#include "codegen/prepare/plan.h"
#include "jit/failure.h"

#include <cstdint>
#include <string>
#include <string_view>

namespace wavejit::isolation {

/// A request's first byte, which names a function of `Stages`. Its arguments follow in wire form.
enum class Operation : std::uint8_t { plan, compile, translate, compile_for_host };
/// A worker gets the libraries with its first plan alone.
using PlanArguments = std::tuple<std::string_view, PlanOptions, std::optional<DeviceLibraries>>;

/// A reply's first byte. The result or the `Failure` follows.
enum class Status : std::uint8_t { done, failed };

/// The worker's end of the socket.
inline constexpr int worker_socket = 3;
inline constexpr std::uint64_t longest_message = std::uint64_t{1} << 34U;

/// The result in a reply. Throws the worker's error, or `ParseError` if the reply is damaged.
template <class Result>
Result decode_reply(std::string_view reply) {
  wire::Reader reader(reply);
  if (reader.next<Status>() != Status::done) rethrow(reader.next<Failure>());
  auto result = reader.next<Result>();
  reader.expect_end();
  return result;
}

}  // namespace wavejit::isolation
