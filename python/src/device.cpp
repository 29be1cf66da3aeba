#include "python/src/array.h"
#include "python/src/dlpack.h"
#include "python/src/interrupt.h"
#include "python/src/launcher.h"

#include <algorithm>

namespace wavejit::python {
namespace {

using Bound = Launcher::Bound;

std::vector<Argument> arguments_of(const std::vector<Bound>& values) {
  std::vector<Argument> arguments;
  arguments.reserve(values.size());
  for (const Bound& value : values) arguments.push_back(value.argument);
  return arguments;
}

/// A caller expects its NumPy arrays to hold the result when the launch returns.
bool must_wait(const std::vector<Bound>& values) {
  return std::ranges::any_of(values, &Bound::is_host_memory);
}

/// `given` is a tuple of arguments, or else their packed bytes.
std::vector<Bound> bind(const Launcher& launcher, const Object& given, const LaunchConfig& config) {
  if (!PyTuple_Check(given.get())) return launcher.bind_packed(given);
  return launcher.bind_all(given, *config.stream);
}

struct Prepared {
  Launcher launcher;
  Stream stream;
  std::vector<Bound> values;
  PreparedLaunch launch;
};

/// Gives the view, or an `OptionError` that starts with `name`.
template <class Check>
Array checked_array(const Object& object, const std::string& name, const Check& check) {
  try {
    Array array = view_array(object);
    check(array);
    return array;
  } catch (const std::invalid_argument& cause) {
    throw OptionError(name + " " + cause.what());
  }
}

Array host_array(const Object& object, bool is_destination) {
  return checked_array(object, is_destination ? "destination" : "source", [&](const Array& array) {
    if (array.place != Array::Place::host && array.place != Array::Place::pinned)
      throw std::invalid_argument("is not in host memory");
    if (is_destination && array.read_only) throw std::invalid_argument("is read-only");
  });
}

std::uint8_t to_byte(const Object& value) {
  const auto byte = as<unsigned>(value, "byte");
  if (byte > 255) refuse("byte", "from 0 to 255", value);
  return byte;
}

void* to_address(const Object& value, const char* name) {
  return reinterpret_cast<void*>(as<std::uint64_t>(value, name));
}

DeviceOptions to_device_options(const Object& given, const Object& log_level) {
  auto options = to_options<DeviceOptions>(given);
  options.print = print_to_mailbox;
  options.log = log_to_mailbox(log_level);
  return options;
}

void bind_memory(const Object& module) {
  Class<Buffer>(module, "Buffer")
      .def("address", [](const Buffer& buffer) { return buffer.data(); })
      .def("size", [](const Buffer& buffer) { return buffer.size(); })
      .def("to_dlpack",
           [](const Buffer& buffer, const Object& owner, std::pair<int, int> device,
              bool is_versioned) {
             return dlpack::export_bytes(owner, buffer.data(), buffer.size(), device, is_versioned);
           })
      .def("slice",
           [](const Buffer& buffer, const Object& offset, const Object& size) {
             return buffer.slice(as<std::uint64_t>(offset, "offset"),
                                 as<std::uint64_t>(size, "size"));
           })
      .def("strided",
           [](const Buffer& buffer, const std::vector<std::pair<Object, Object>>& pairs,
              const Object& element_bytes) {
             std::vector<Dimension> dimensions;
             dimensions.reserve(pairs.size());
             for (const auto& [size, stride] : pairs)
               dimensions.push_back(
                   {as<std::uint64_t>(size, "a size"), as<std::uint64_t>(stride, "a stride")});
             return buffer.strided(dimensions, as<std::uint64_t>(element_bytes, "element_bytes"));
           })
      .def("write",
           [](const Buffer& buffer, const Object& source) {
             const Array array = host_array(source, false);
             without_gil([&] { buffer.write(array.data, array.size); });
           })
      .def("read",
           [](const Buffer& buffer, const Object& destination) {
             const Array array = host_array(destination, true);
             without_gil([&] { buffer.read(array.data, array.size); });
           })
      .def("fill", [](const Buffer& buffer, const Object& value) {
        without_gil([&, byte = to_byte(value)] { buffer.fill(byte); });
      });
}

void bind_streams(const Object& module) {
  Class<Event>(module, "Event")
      .def("ready", [](const Event& event) { return event.ready(); })
      .def("synchronize", [](const Event& event) { without_gil([&] { event.synchronize(); }); })
      .def("since", [](const Event& event, const Event& start) {
        return without_gil([&] { return event.since(start).count(); });
      });

  // `write` and `read` return what keeps the host memory in place.
  Class<Stream>(module, "Stream")
      .def("write",
           [](const Stream& stream, const Buffer& destination, const Object& source) {
             const Array array = host_array(source, false);
             without_gil([&] { stream.write(destination, array.data, array.size); });
             return array.owner;
           })
      .def("read",
           [](const Stream& stream, const Object& destination, const Buffer& source) {
             const Array array = host_array(destination, true);
             without_gil([&] { stream.read(array.data, source, array.size); });
             return array.owner;
           })
      .def("copy",
           [](const Stream& stream, const Buffer& destination, const Buffer& source) {
             without_gil([&] { stream.copy(destination, source); });
           })
      .def("fill",
           [](const Stream& stream, const Buffer& destination, const Object& value) {
             without_gil([&, byte = to_byte(value)] { stream.fill(destination, byte); });
           })
      .def("allocate",
           [](const Stream& stream, const Object& given) {
             return without_gil(
                 [&, size = as<std::uint64_t>(given, "size")] { return stream.allocate(size); });
           })
      .def("record",
           [](const Stream& stream) { return without_gil([&] { return stream.record(); }); })
      .def("wait", [](const Stream& stream,
                      const Event& event) { without_gil([&] { stream.wait(event); }); })
      .def("synchronize", [](const Stream& stream) { without_gil([&] { stream.synchronize(); }); })
      .def("is_capturing", [](const Stream& stream) { return stream.is_capturing(); })
      .def("handle", [](const Stream& stream) { return stream.native_handle(); });
}

void bind_launches(const Object& module) {
  Class<Prepared>(module, "PreparedLaunch")
      .def("launch",
           [](const Prepared& prepared, const Stream* other) {
             const Stream& stream = other != nullptr ? *other : prepared.stream;
             launch_interruptibly([&, wait = must_wait(prepared.values)] {
               prepared.launch.launch(stream);
               if (wait) stream.synchronize();
             });
           })
      .def("set_argument", [](Prepared& prepared, const Object& index, const Object& value) {
        const auto position = as<unsigned>(index, "position");
        Bound bound = prepared.launcher.bind(position, value, prepared.stream);
        prepared.launch.set_argument(position, bound.argument);
        prepared.values[position] = std::move(bound);
      });

  Class<Launcher>(module, "Launcher",
                  [](const Kernel& kernel, const Device& device,
                     const std::vector<std::pair<std::string, bool>>& entries) {
                    std::vector<Expectation> signature;
                    signature.reserve(entries.size());
                    for (const auto& [dtype, written] : entries)
                      signature.push_back({dtype, written});
                    return Launcher(kernel, device, std::move(signature));
                  })
      .def("launch",
           [](const Launcher& launcher, const Object& given, const Object& settings) {
             const LaunchConfig config = launcher.configure(settings);
             const std::vector<Bound> values = bind(launcher, given, config);
             launch_interruptibly([&] {
               launcher.kernel().launch_with(config, arguments_of(values));
               if (must_wait(values)) config.stream->synchronize();
             });
           })
      .def("resident_workgroups",
           [](const Launcher& launcher, const Object& settings) {
             const LaunchConfig config = launcher.configure(settings);
             return launcher.kernel().resident_workgroups(config.block, config.shared_bytes);
           })
      .def("prepare", [](const Launcher& launcher, const Object& given, const Object& settings) {
        const LaunchConfig config = launcher.configure(settings);
        std::vector<Bound> values = bind(launcher, given, config);
        PreparedLaunch launch = without_gil(
            [&] { return launcher.kernel().prepare_with(config, arguments_of(values)); });
        return Prepared{launcher, *config.stream, std::move(values), std::move(launch)};
      });
}

void bind_modules(const Object& module) {
  Class<Kernel>(module, "Kernel")
      .def("info", [](const Kernel& kernel) { return describe_kernel(kernel.info()); })
      .def("handle", [](const Kernel& kernel) { return kernel.native_handle(); })
      .def("module_handle", [](const Kernel& kernel) { return kernel.native_module(); })
      .def("code", [](const Kernel& kernel) { return kernel.code(); });

  Class<Module>(module, "Module")
      .def("kernel",
           [](const Module& loaded, const Object& given) {
             return without_gil(
                 [&, name = as<std::string>(given, "name")] { return loaded.kernel(name); });
           })
      .def("variable",
           [](const Module& loaded, const Object& given) {
             return without_gil(
                 [&, name = as<std::string>(given, "name")] { return loaded.global(name); });
           })
      .def("kernel_names", [](const Module& loaded) { return loaded.kernel_names(); })
      .def("code", [](const Module& loaded) { return without_gil([&] { return loaded.code(); }); });

  define(module, "load",
         [](const Device& device, const Compiler& compiler, const CompileRequest& request,
            bool lazy, const CodeObject* against) {
           const LoadOptions options{lazy,
                                     against != nullptr ? std::optional(*against) : std::nullopt};
           return without_gil(
               [&] { return Jit(device, compiler).load(request.ir, request.options, options); });
         });
}

}  // namespace

void bind_device(const Object& module) {
  bind_memory(module);
  bind_streams(module);

  Class<Profile>(module, "Profile")
      .def("to_json", [](const Profile& profile) { return profile.to_json(); })
      .def("to_html", [](const Profile& profile) { return profile.to_html(); })
      .def("to_table", [](const Profile& profile) { return profile.to_table(); })
      .def("for_file",
           [](const Profile& profile, const std::string& name) { return profile.for_file(name); });

  define(module, "count_devices", [](const Object& given) {
    return without_gil(
        [options = to_device_options(given, Object::none())] { return Device::count(options); });
  });
  Class<Device>(module, "Device",
                [](const Object& given, const Object& log_level) {
                  return without_gil(
                      [options = to_device_options(given, log_level)] { return Device(options); });
                })
      .def("info",
           [](const Device& device) {
             const DeviceInfo& info = device.info();
             return tuple_of(to_string(info.kind), info.ordinal, info.name, info.arch,
                             info.compute_units, info.lds_bytes, info.fallback_reason,
                             info.host_memory);
           })
      .def("target", [](const Device& device) { return describe_target(device.target()); })
      .def("allocate",
           [](const Device& device, const Object& given) {
             return without_gil(
                 [&, size = as<std::uint64_t>(given, "size")] { return device.allocate(size); });
           })
      .def("allocate_pinned",
           [](const Device& device, const Object& given) {
             return without_gil([&, size = as<std::uint64_t>(given, "size")] {
               return device.allocate_pinned(size);
             });
           })
      .def("upload",
           [](const Device& device, const Object& source) {
             const Array array = host_array(source, false);
             return without_gil([&] {
               return device.upload(std::span(static_cast<const char*>(array.data), array.size));
             });
           })
      .def("adopt_array",
           [](const Device& device, const Object& object) {
             const Array array = checked_array(object, "the array", [&](const Array& view) {
               check_reach(view, device.info());
               if (view.read_only) throw std::invalid_argument("is read-only");
             });
             return tuple_of(device.adopt(array.data, array.size), array.owner);
           })
      .def("adopt",
           [](const Device& device, const Object& address, const Object& size) {
             return device.adopt(to_address(address, "address"), as<std::uint64_t>(size, "size"));
           })
      .def("take_profile", [](const Device& device) { return device.take_profile(); })
      .def("default_stream", [](const Device& device) { return device.default_stream(); })
      .def("create_stream", [](const Device& device) { return device.create_stream(); })
      .def("adopt_stream",
           [](const Device& device, const Object& handle) {
             return device.adopt_stream(to_address(handle, "handle"));
           })
      .def("synchronize", [](const Device& device) { without_gil([&] { device.synchronize(); }); });

  bind_modules(module);
  bind_launches(module);
}

}  // namespace wavejit::python
