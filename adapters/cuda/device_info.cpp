// What a GPU says of itself. Only the query for free memory needs the device's context.
#include <string>

#include "device.hpp"
#include "loader/reply.hpp"

namespace usmarray::cuda {
namespace {

using std::size_t, std::uint32_t, std::uint64_t;

constexpr uint32_t nvidia_pci_vendor = 0x10de;

constexpr ur_device_fp_capability_flags_t ieee_arithmetic =
    UR_DEVICE_FP_CAPABILITY_FLAG_CORRECTLY_ROUNDED_DIVIDE_SQRT |
    UR_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_NEAREST | UR_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_ZERO |
    UR_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_INF | UR_DEVICE_FP_CAPABILITY_FLAG_INF_NAN |
    UR_DEVICE_FP_CAPABILITY_FLAG_DENORM | UR_DEVICE_FP_CAPABILITY_FLAG_FMA;

constexpr ur_memory_scope_capability_flags_t all_scopes =
    UR_MEMORY_SCOPE_CAPABILITY_FLAG_WORK_ITEM | UR_MEMORY_SCOPE_CAPABILITY_FLAG_SUB_GROUP |
    UR_MEMORY_SCOPE_CAPABILITY_FLAG_WORK_GROUP | UR_MEMORY_SCOPE_CAPABILITY_FLAG_DEVICE |
    UR_MEMORY_SCOPE_CAPABILITY_FLAG_SYSTEM;

// PTX has ordered atomics from compute capability 7.0.
ur_memory_order_capability_flags_t memory_orders(const Device& device) {
  if (device.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) < 7)
    return UR_MEMORY_ORDER_CAPABILITY_FLAG_RELAXED;
  return UR_MEMORY_ORDER_CAPABILITY_FLAG_RELAXED | UR_MEMORY_ORDER_CAPABILITY_FLAG_ACQUIRE |
         UR_MEMORY_ORDER_CAPABILITY_FLAG_RELEASE | UR_MEMORY_ORDER_CAPABILITY_FLAG_ACQ_REL;
}

ur_device_usm_access_capability_flags_t usm_access(bool possible, bool concurrent = false) {
  if (!possible) return 0;
  return UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ACCESS |
         (concurrent ? UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_CONCURRENT_ACCESS : 0);
}

template <class Function>
std::string driver_text(const Function& function, const Device& device) {
  char text[256] = {};
  function(text, sizeof text - 1, device.native);
  return text;
}

std::string compute_capability(const Device& device) {
  return std::to_string(device.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)) + "." +
         std::to_string(device.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
}

CUuuid uuid(const Device& device) {
  CUuuid id{};
  driver().cuDeviceGetUuid(&id, device.native);
  return id;
}

size_t total_memory(const Device& device) {
  size_t bytes = 0;
  driver().cuDeviceTotalMem(&bytes, device.native);
  return bytes;
}

size_t free_memory(Device& device) {
  const ContextScope scope(device);
  size_t free = 0;
  size_t total = 0;
  driver().cuMemGetInfo(&free, &total);
  return free;
}

void get_info(Device* handle, ur_device_info_t query, size_t capacity, void* out, size_t* size_out) {
  Device& device = *handle;
  const Reply reply{capacity, out, size_out};
  const auto attribute = [&](CUdevice_attribute which) { return device.attribute(which); };
  const auto has = [&](CUdevice_attribute which) { return device.attribute(which) != 0; };

  // Cases are grouped by subject, so equal answers recur.
  // NOLINTBEGIN(bugprone-branch-clone)
  switch (query) {
    // Identity
    case UR_DEVICE_INFO_TYPE: return reply.value<ur_device_type_t>(UR_DEVICE_TYPE_GPU);
    case UR_DEVICE_INFO_PLATFORM: return reply.value<ur_platform_handle_t>(platform());
    case UR_DEVICE_INFO_NAME: return reply.text(driver_text(driver().cuDeviceGetName, device));
    case UR_DEVICE_INFO_VENDOR: return reply.text("NVIDIA Corporation");
    case UR_DEVICE_INFO_VENDOR_ID: return reply.value<uint32_t>(nvidia_pci_vendor);
    case UR_DEVICE_INFO_UUID: return reply.value<CUuuid>(uuid(device));
    case UR_DEVICE_INFO_PCI_ADDRESS: return reply.text(driver_text(driver().cuDeviceGetPCIBusId, device));
    case UR_DEVICE_INFO_VERSION:
    case UR_DEVICE_INFO_BACKEND_RUNTIME_VERSION: return reply.text(compute_capability(device));
    case UR_DEVICE_INFO_DRIVER_VERSION: return reply.text(driver_version());
    case UR_DEVICE_INFO_PROFILE: return reply.text("FULL_PROFILE");
    case UR_DEVICE_INFO_REFERENCE_COUNT: return reply.value<uint32_t>(1);

    // Execution
    case UR_DEVICE_INFO_MAX_COMPUTE_UNITS:
    case UR_DEVICE_INFO_NUM_COMPUTE_UNITS:
      return reply.value<uint32_t>(attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
    case UR_DEVICE_INFO_MAX_CLOCK_FREQUENCY:
      return reply.value<uint32_t>(attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000);
    case UR_DEVICE_INFO_MAX_WORK_ITEM_DIMENSIONS: return reply.value<uint32_t>(3);
    case UR_DEVICE_INFO_MAX_WORK_ITEM_SIZES: return reply.value<Extent>(device.max_block);
    case UR_DEVICE_INFO_MAX_WORK_GROUPS_3D: return reply.value<Extent>(device.max_grid);
    case UR_DEVICE_INFO_MAX_WORK_GROUP_SIZE:
      return reply.value<size_t>(attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK));
    case UR_DEVICE_INFO_MAX_NUM_SUB_GROUPS:
      return reply.value<uint32_t>(attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK) / warp_size);
    case UR_DEVICE_INFO_SUB_GROUP_SIZES_INTEL: return reply.value<uint32_t>(warp_size);
    case UR_DEVICE_INFO_MAX_PARAMETER_SIZE: return reply.value<size_t>(4096);
    case UR_DEVICE_INFO_QUEUE_PROPERTIES:
    case UR_DEVICE_INFO_QUEUE_ON_HOST_PROPERTIES:
      return reply.value<ur_queue_flags_t>(UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    case UR_DEVICE_INFO_KERNEL_LAUNCH_CAPABILITIES: return reply.value<uint32_t>(0);

    // Arithmetic. SYCL derives the fp16 and fp64 aspects from the extensions.
    case UR_DEVICE_INFO_EXTENSIONS: return reply.text("cl_khr_fp16 cl_khr_fp64");
    case UR_DEVICE_INFO_HALF_FP_CONFIG:
    case UR_DEVICE_INFO_SINGLE_FP_CONFIG:
    case UR_DEVICE_INFO_DOUBLE_FP_CONFIG:
      return reply.value<ur_device_fp_capability_flags_t>(ieee_arithmetic);
    case UR_DEVICE_INFO_ATOMIC_MEMORY_ORDER_CAPABILITIES:
    case UR_DEVICE_INFO_ATOMIC_FENCE_ORDER_CAPABILITIES:
      return reply.value<ur_memory_order_capability_flags_t>(memory_orders(device));
    case UR_DEVICE_INFO_ATOMIC_MEMORY_SCOPE_CAPABILITIES:
    case UR_DEVICE_INFO_ATOMIC_FENCE_SCOPE_CAPABILITIES:
      return reply.value<ur_memory_scope_capability_flags_t>(all_scopes);

    // Memory
    case UR_DEVICE_INFO_ADDRESS_BITS: return reply.value<uint32_t>(64);
    case UR_DEVICE_INFO_GLOBAL_MEM_SIZE:
    case UR_DEVICE_INFO_MAX_MEM_ALLOC_SIZE: return reply.value<uint64_t>(total_memory(device));
    case UR_DEVICE_INFO_GLOBAL_MEM_FREE: return reply.value<uint64_t>(free_memory(device));
    case UR_DEVICE_INFO_GLOBAL_MEM_CACHE_SIZE:
      return reply.value<uint64_t>(attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE));
    case UR_DEVICE_INFO_GLOBAL_MEM_CACHELINE_SIZE: return reply.value<uint32_t>(128);
    // In bits. A sub-buffer may start anywhere, but SYCL allows no answer below its widest vector.
    case UR_DEVICE_INFO_MEM_BASE_ADDR_ALIGN: return reply.value<uint32_t>(1024);
    case UR_DEVICE_INFO_LOCAL_MEM_TYPE:
      return reply.value<ur_device_local_mem_type_t>(UR_DEVICE_LOCAL_MEM_TYPE_LOCAL);
    case UR_DEVICE_INFO_LOCAL_MEM_SIZE:
      return reply.value<uint64_t>(attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
    case UR_DEVICE_INFO_HOST_UNIFIED_MEMORY:
      return reply.value<ur_bool_t>(has(CU_DEVICE_ATTRIBUTE_INTEGRATED));
    case UR_DEVICE_INFO_USM_DEVICE_SUPPORT:
      return reply.value<uint32_t>(usm_access(true) | UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ATOMIC_ACCESS);
    case UR_DEVICE_INFO_USM_HOST_SUPPORT:
      return reply.value<uint32_t>(usm_access(has(CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY), true));
    case UR_DEVICE_INFO_USM_SINGLE_SHARED_SUPPORT:
    case UR_DEVICE_INFO_USM_CROSS_SHARED_SUPPORT:
      return reply.value<uint32_t>(has(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)
                                       ? usm_access(true, true) |
                                             UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ATOMIC_CONCURRENT_ACCESS
                                       : usm_access(true));
    case UR_DEVICE_INFO_USM_SYSTEM_SHARED_SUPPORT:
      return reply.value<uint32_t>(usm_access(has(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS)));

    // A GPU is neither a part nor divisible.
    case UR_DEVICE_INFO_PARENT_DEVICE:
    case UR_DEVICE_INFO_COMPOSITE_DEVICE: return reply.value<Device*>(nullptr);
    case UR_DEVICE_INFO_COMPONENT_DEVICES:
    case UR_DEVICE_INFO_SUPPORTED_PARTITIONS:
    case UR_DEVICE_INFO_PARTITION_TYPE: return reply.array<char>({});
    case UR_DEVICE_INFO_PARTITION_MAX_SUB_DEVICES:
    case UR_DEVICE_INFO_PARTITION_AFFINITY_DOMAIN: return reply.value<uint32_t>(0);

    // Features
    case UR_DEVICE_INFO_BUILT_IN_KERNELS:
    case UR_DEVICE_INFO_IL_VERSION: return reply.text("");
    case UR_DEVICE_INFO_ATOMIC_64:
    case UR_DEVICE_INFO_AVAILABLE:
    case UR_DEVICE_INFO_BUILD_ON_SUBDEVICE:
    case UR_DEVICE_INFO_COMPILER_AVAILABLE:
    case UR_DEVICE_INFO_ENDIAN_LITTLE:
    case UR_DEVICE_INFO_ENQUEUE_NATIVE_COMMAND_SUPPORT_EXP:
    case UR_DEVICE_INFO_USE_NATIVE_ASSERT: return reply.value<ur_bool_t>(true);
    case UR_DEVICE_INFO_ASYNC_USM_ALLOCATIONS_SUPPORT_EXP:
    case UR_DEVICE_INFO_BINDLESS_IMAGES_SUPPORT_EXP:
    case UR_DEVICE_INFO_COMMAND_BUFFER_SUPPORT_EXP:
    case UR_DEVICE_INFO_ESIMD_SUPPORT:
    case UR_DEVICE_INFO_IMAGE_SRGB:
    case UR_DEVICE_INFO_IMAGE_SUPPORT:
    case UR_DEVICE_INFO_LINKER_AVAILABLE:
    case UR_DEVICE_INFO_MEM_CHANNEL_SUPPORT:
    case UR_DEVICE_INFO_TIMESTAMP_RECORDING_SUPPORT_EXP:
    case UR_DEVICE_INFO_USM_P2P_SUPPORT_EXP:
    case UR_DEVICE_INFO_USM_POOL_SUPPORT:
    case UR_DEVICE_INFO_VIRTUAL_MEMORY_SUPPORT: return reply.value<ur_bool_t>(false);

    default: throw_unknown_query(query);
  }
  // NOLINTEND(bugprone-branch-clone)
}

}  // namespace

void serve_device_info(DispatchTable& table) { table.urDeviceGetInfo.serve<get_info>(); }

}  // namespace usmarray::cuda
