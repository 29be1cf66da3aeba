#include "runtime/hsa/agent.h"

#include "support/environment.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <algorithm>
#include <array>
#include <optional>
#include <sstream>

namespace wavejit::hsa {
namespace {

constexpr std::uint32_t preferred_queue_size = 4096;

/// A callback for HSA's `iterate` functions, which adds each item to a vector.
template <class Item>
hsa_status_t gather(Item item, void* items) noexcept {
  static_cast<std::vector<Item>*>(items)->push_back(item);
  return HSA_STATUS_SUCCESS;
}

template <class Value>
Value agent_info(const Api& api, hsa_agent_t agent, int attribute) {
  Value value{};
  api.check(api.agent_get_info(agent, attribute, &value), "read an HSA agent's properties");
  return value;
}

struct Pool {
  hsa_amd_memory_pool_t handle{};
  hsa_amd_segment_t segment{};
  std::size_t size = 0;
  bool allows_allocation = false;
  std::uint32_t flags = 0;

  [[nodiscard]] bool offers(std::uint32_t wanted) const {
    return segment == HSA_AMD_SEGMENT_GLOBAL && allows_allocation && size > 0 &&
           (flags & wanted) == wanted;
  }
};

std::vector<Pool> pools_of(const Api& api, hsa_agent_t agent) {
  std::vector<hsa_amd_memory_pool_t> handles;
  api.check(api.amd_agent_iterate_memory_pools(agent, gather, &handles), "list HSA memory pools");
  std::vector<Pool> pools;
  for (const hsa_amd_memory_pool_t handle : handles) {
    Pool& pool = pools.emplace_back(Pool{handle});
    const auto read = [&](hsa_amd_memory_pool_info_t attribute, void* value) {
      api.check(api.amd_memory_pool_get_info(handle, attribute, value), "read an HSA memory pool");
    };
    read(HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &pool.segment);
    read(HSA_AMD_MEMORY_POOL_INFO_SIZE, &pool.size);
    read(HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED, &pool.allows_allocation);
    if (pool.segment == HSA_AMD_SEGMENT_GLOBAL)
      read(HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &pool.flags);
  }
  return pools;
}

hsa_amd_memory_pool_t find_kernarg_pool(const Api& api) {
  for (const hsa_agent_t cpu : agents_of_type(api, HSA_DEVICE_TYPE_CPU))
    for (const Pool& pool : pools_of(api, cpu))
      if (pool.offers(HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT |
                      HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED))
        return pool.handle;
  throw DeviceError("the HSA runtime has no pool for kernel arguments: no CPU agent has one that "
                    "allows allocation, is fine-grained, has KERNARG_INIT and is not empty");
}

hsa_amd_memory_pool_t find_buffer_pool(const std::vector<Pool>& pools) {
  for (const std::uint32_t grain : {HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED,
                                    HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED})
    for (const Pool& pool : pools)
      if (pool.offers(grain)) return pool.handle;
  throw DeviceError("the HSA device has no memory pool that allows allocation");
}

/// The GPU's own instruction set comes first; newer runtimes list its generic family after it.
std::string arch_of(const Api& api, hsa_agent_t gpu) {
  std::vector<hsa_isa_t> isas;
  api.check(api.agent_iterate_isas(gpu, gather, &isas), "list an HSA agent's instruction sets");
  for (const hsa_isa_t isa : isas) {
    std::uint32_t length = 0;
    api.check(api.isa_get_info_alt(isa, HSA_ISA_INFO_NAME_LENGTH, &length), "read an HSA ISA");
    std::vector<char> text(length + 1);
    api.check(api.isa_get_info_alt(isa, HSA_ISA_INFO_NAME, text.data()), "read an HSA ISA");
    const std::string_view name = text.data();
    if (const std::size_t start = name.find("gfx"); start != std::string_view::npos)
      return std::string(name.substr(start));
  }
  throw DeviceError("the HSA device names no AMD instruction set");
}

}  // namespace

std::vector<hsa_agent_t> agents_of_type(const Api& api, hsa_device_type_t type) {
  std::vector<hsa_agent_t> agents;
  api.check(api.iterate_agents(gather, &agents), "list the HSA agents");
  std::erase_if(agents, [&](hsa_agent_t agent) {
    return agent_info<hsa_device_type_t>(api, agent, HSA_AGENT_INFO_DEVICE) != type;
  });
  return agents;
}

std::vector<hsa_agent_t> visible_gpus(const Api& api) {
  std::vector<hsa_agent_t> all = agents_of_type(api, HSA_DEVICE_TYPE_GPU);
  auto list = variable_even_if_empty("HIP_VISIBLE_DEVICES");
  if (!list) list = variable_even_if_empty("CUDA_VISIBLE_DEVICES");
  if (!list) return all;
  const auto is_named = [&](const std::string& entry, std::size_t index) {
    if (!entry.starts_with("GPU-")) return entry == std::to_string(index);
    const auto id = agent_info<std::array<char, 32>>(api, all[index], HSA_AMD_AGENT_INFO_UUID);
    return std::string_view(id.data()).starts_with(entry);
  };
  std::vector<hsa_agent_t> visible;
  std::istringstream entries(*list);
  for (std::string entry; std::getline(entries, entry, ',');) {
    std::size_t index = 0;
    while (index < all.size() && !is_named(entry, index)) ++index;
    if (index == all.size()) break;  // as in HIP, a bad entry ends the list
    if (std::ranges::count(visible, all[index].handle, &hsa_agent_t::handle) == 0)
      visible.push_back(all[index]);
  }
  return visible;
}

void* Agent::allocate(std::size_t size) const {
  void* data = nullptr;
  api->check(api->amd_memory_pool_allocate(buffer_pool, size, 0, &data),
             formatted("allocate {} bytes on HSA device {}", size, info.ordinal));
  return data;
}

void* Agent::allocate_pinned(std::size_t size) const {
  void* data = nullptr;
  api->check(api->amd_memory_pool_allocate(kernarg_pool, size, 0, &data),
             formatted("allocate {} bytes of pinned memory", size));
  const hsa_status_t status = api->amd_agents_allow_access(1, &handle, nullptr, data);
  if (status != HSA_STATUS_SUCCESS) api->amd_memory_pool_free(data);
  api->check(status, "let the GPU reach pinned memory");
  return data;
}

Agent::Agent(std::shared_ptr<const Api> runtime, hsa_agent_t gpu, unsigned ordinal)
    : api(std::move(runtime)), handle(gpu),
      profile(agent_info<hsa_profile_t>(*api, gpu, HSA_AGENT_INFO_PROFILE)),
      queue_size(std::min(preferred_queue_size,
                          agent_info<std::uint32_t>(*api, gpu, HSA_AGENT_INFO_QUEUE_MAX_SIZE))) {
  api->check(api->system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &ticks_per_second),
             "read the HSA clock's frequency");
  const std::vector<Pool> pools = pools_of(*api, gpu);
  buffer_pool = find_buffer_pool(pools);
  kernarg_pool = find_kernarg_pool(*api);

  const auto lds = std::ranges::find(pools, HSA_AMD_SEGMENT_GROUP, &Pool::segment);
  info = {
      .kind = DeviceKind::hsa,
      .ordinal = ordinal,
      .name = agent_info<std::array<char, 65>>(*api, gpu, HSA_AMD_AGENT_INFO_PRODUCT_NAME).data(),
      .arch = arch_of(*api, gpu),
      .compute_units = agent_info<std::uint32_t>(*api, gpu, HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT),
      .lds_bytes = lds == pools.end() ? 0 : static_cast<std::uint32_t>(lds->size),
  };
}

}  // namespace wavejit::hsa
