#include "c_api/handles.h"
#include "support/seconds.h"

using namespace wavejit::c_api;  // NOLINT(google-build-using-namespace)
using wavejit::Argument;

namespace {

Argument to_argument(const wavejit_argument& argument, std::size_t position) {
  const auto refuse = [&](const char* cause) {
    return wavejit::LaunchError("argument " + std::to_string(position) + cause);
  };
  if (argument.kind == WAVEJIT_POINTER) return {argument.data};
  if (argument.data == nullptr) throw refuse(" is NULL, which only WAVEJIT_POINTER may be");
  switch (argument.kind) {
  case WAVEJIT_VALUE: return Argument::bytes(argument.data, argument.size);
  case WAVEJIT_BUFFER: return {static_cast<const wavejit_buffer*>(argument.data)->buffer};
  case WAVEJIT_HOST: return Argument::host(const_cast<void*>(argument.data), argument.size);
  default: throw refuse(" has an unknown kind");
  }
}

std::vector<Argument> to_arguments(const wavejit_argument* arguments, std::size_t count) {
  if (count != 0) required(arguments, "arguments");
  std::vector<Argument> values;
  values.reserve(count);
  for (std::size_t position = 0; position < count; ++position)
    values.push_back(to_argument(arguments[position], position));
  return values;
}

std::vector<Argument> unpack(const wavejit_kernel* kernel, const void* packed, std::size_t size) {
  return required(kernel, "kernel")
      .kernel.unpack(std::as_bytes(std::span(bytes_at(packed, size, "packed"))));
}

wavejit::Dim3 to_size(std::span<const std::uint32_t, 3> sides) {
  return {sides[0], sides[1], sides[2]};
}

std::optional<std::chrono::milliseconds> to_time_limit(double seconds) {
  if (seconds == 0) return {};
  if (const auto limit = wavejit::from_seconds(seconds)) return limit;
  throw wavejit::OptionError("time_limit must be a number of seconds, or zero for none");
}

wavejit::LaunchConfig to_config(const wavejit_launch_config* given) {
  const wavejit_launch_config& config = required(given, "config");
  return {.grid = to_size(config.grid),
          .block = to_size(config.block),
          .shared_bytes = config.shared_bytes,
          .stream = config.stream != nullptr ? std::optional(config.stream->stream) : std::nullopt,
          .cooperative = config.cooperative != 0,
          .stack_bytes = config.stack_bytes,
          .time_limit = to_time_limit(config.time_limit)};
}

}  // namespace

wavejit_error* wavejit_launch(const wavejit_kernel* kernel, const wavejit_launch_config* config,
                              const wavejit_argument* arguments, size_t count) {
  return attempt([&] {
    required(kernel, "kernel")
        .kernel.launch_with(to_config(config), to_arguments(arguments, count));
  });
}

wavejit_error* wavejit_launch_packed(const wavejit_kernel* kernel,
                                     const wavejit_launch_config* config, const void* packed,
                                     size_t size) {
  return attempt([&] {
    required(kernel, "kernel").kernel.launch_with(to_config(config), unpack(kernel, packed, size));
  });
}

wavejit_error* wavejit_resident_workgroups(const wavejit_kernel* kernel,
                                           const wavejit_launch_config* config, uint64_t* count) {
  return attempt([&] {
    const wavejit::LaunchConfig launch = to_config(config);
    required(count, "count") =
        required(kernel, "kernel").kernel.resident_workgroups(launch.block, launch.shared_bytes);
  });
}

wavejit_error* wavejit_prepare(const wavejit_kernel* kernel, const wavejit_launch_config* config,
                               const wavejit_argument* arguments, size_t count,
                               wavejit_prepared** result) {
  return create(result, [&] {
    return wavejit_prepared{
        required(kernel, "kernel")
            .kernel.prepare_with(to_config(config), to_arguments(arguments, count))};
  });
}

wavejit_error* wavejit_prepare_packed(const wavejit_kernel* kernel,
                                      const wavejit_launch_config* config, const void* packed,
                                      size_t size, wavejit_prepared** result) {
  return create(result, [&] {
    return wavejit_prepared{
        required(kernel, "kernel")
            .kernel.prepare_with(to_config(config), unpack(kernel, packed, size))};
  });
}

wavejit_error* wavejit_prepared_launch(const wavejit_prepared* prepared,
                                       const wavejit_stream* stream) {
  return attempt([&] {
    const wavejit::PreparedLaunch& launch = required(prepared, "prepared").launch;
    if (stream != nullptr)
      launch.launch(stream->stream);
    else
      launch.launch();
  });
}

wavejit_error* wavejit_prepared_set_argument(wavejit_prepared* prepared, size_t position,
                                             const wavejit_argument* argument) {
  return attempt([&] {
    required(prepared, "prepared")
        .launch.set_argument(position, to_argument(required(argument, "argument"), position));
  });
}

void wavejit_prepared_free(wavejit_prepared* prepared) { delete prepared; }
