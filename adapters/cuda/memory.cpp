// USM: device memory, managed memory as "shared", and page-locked memory as "host".
//
// Some systems, such as WSL2, lack concurrent managed access. There the host faults if it touches any managed
// memory while any kernel runs, so "shared" is page-locked too.
#include "memory.hpp"

#include <bit>
#include <map>
#include <optional>

#include "device.hpp"
#include "loader/reply.hpp"

namespace usmarray::cuda {
namespace {

constexpr std::size_t driver_alignment = 256;

struct Allocation {
  ur_usm_type_t kind;
  bool is_page_locked;
  Device* device;  // in whose context it was made
  void* base;      // below the caller's pointer, if that needed more than the driver's alignment
};

// Our live allocations, by the pointer that the caller holds.
class Ledger {
 public:
  void add(void* pointer, const Allocation& allocation) {
    const std::scoped_lock lock(mutex_);
    allocations_.insert_or_assign(pointer, allocation);
  }

  Allocation take(void* pointer) {
    const std::scoped_lock lock(mutex_);
    const auto entry = allocations_.extract(pointer);
    if (!entry)
      throw Error("{} is not a live SYCL allocation; free it with the library that made it", pointer);
    return entry.mapped();
  }

  // The one that the driver's block at `base` was made for.
  std::optional<Allocation> find(void* base) {
    const std::scoped_lock lock(mutex_);
    const auto found = allocations_.lower_bound(base);
    if (found == allocations_.end() || found->second.base != base) return std::nullopt;
    return found->second;
  }

 private:
  std::mutex mutex_;
  std::map<void*, Allocation> allocations_;
};

Ledger& ledger() {
  static auto* const never_destroyed = new Ledger;  // static destructors free memory too
  return *never_destroyed;
}

ur_usm_type_t kind_for_driver(ur_usm_type_t kind, const Device& device) {
  const bool is_unsafe =
      kind == UR_USM_TYPE_SHARED && device.attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) == 0;
  return is_unsafe ? UR_USM_TYPE_HOST : kind;
}

void* allocate_from_driver(ur_usm_type_t kind, std::size_t size) {
  if (kind == UR_USM_TYPE_HOST) {
    void* pointer = nullptr;
    driver().cuMemHostAlloc(&pointer, size, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    return pointer;
  }
  CUdeviceptr address = 0;
  if (kind == UR_USM_TYPE_SHARED) {
    driver().cuMemAllocManaged(&address, size, CU_MEM_ATTACH_GLOBAL);
  } else {
    driver().cuMemAlloc(&address, size);
  }
  return reinterpret_cast<void*>(address);
}

void* allocate(ur_usm_type_t kind, Device& device, const ur_usm_desc_t* description, std::size_t size) {
  const std::size_t alignment = description != nullptr && description->align != 0 ? description->align : 1;
  if (!std::has_single_bit(alignment)) throw Error("the alignment {} is not a power of two", alignment);
  const std::size_t slack = alignment > driver_alignment ? alignment - driver_alignment : 0;
  if (size == 0 || size > SIZE_MAX - slack)
    throw Error(UR_RESULT_ERROR_INVALID_USM_SIZE, CUDA_SUCCESS, "cannot allocate {} bytes",
                fmt::make_format_args(size));
  try {
    const ContextScope scope(device);
    const ur_usm_type_t real_kind = kind_for_driver(kind, device);
    void* base = allocate_from_driver(real_kind, size + slack);
    auto* pointer = reinterpret_cast<void*>((address_of(base) + alignment - 1) / alignment * alignment);
    ledger().add(pointer, {kind, real_kind == UR_USM_TYPE_HOST, &device, base});
    return pointer;
  } catch (const Error& error) {
    if (error.cause() != CUDA_ERROR_OUT_OF_MEMORY) throw;
    const char* text = error.what();
    throw Error(
        kind == UR_USM_TYPE_HOST ? UR_RESULT_ERROR_OUT_OF_HOST_MEMORY : UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
        error.cause(), "no room for {} bytes: {}", fmt::make_format_args(size, text));
  }
}

template <ur_usm_type_t Kind>
void allocate_on_device(Context*, Device* device, const ur_usm_desc_t* description, ur_usm_pool_handle_t,
                        std::size_t size, void** out) {
  *out = nullptr;
  *out = allocate(Kind, *device, description, size);
}

// Page-locked memory serves every GPU but is made in the context of one.
void allocate_on_host(Context* context, const ur_usm_desc_t* description, ur_usm_pool_handle_t pool,
                      std::size_t size, void** out) {
  allocate_on_device<UR_USM_TYPE_HOST>(context, &context->likeliest_device(), description, pool, size, out);
}

void deallocate(Context*, void* pointer) {
  const Allocation allocation = ledger().take(pointer);
  unless_driver_has_exited([&] {
    const ContextScope scope(*allocation.device);
    // The frees only may wait. Memory that was lent to another library's stream counts on it.
    driver().cuCtxSynchronize.unchecked();
    if (allocation.is_page_locked) {
      driver().cuMemFreeHost(allocation.base);
    } else {
      driver().cuMemFree(address_of(allocation.base));
    }
  });
}

void get_info(Context* context, const void* pointer, ur_usm_alloc_info_t query, std::size_t capacity,
              void* out, std::size_t* size_out) {
  const Reply reply{capacity, out, size_out};
  PointerInfo info = describe_pointer(pointer);
  if (info.device != nullptr && !context->holds(info.device)) info = {};
  switch (query) {
    case UR_USM_ALLOC_INFO_TYPE: return reply.value<ur_usm_type_t>(info.kind);
    case UR_USM_ALLOC_INFO_DEVICE: return reply.value<Device*>(info.device);
    case UR_USM_ALLOC_INFO_BASE_PTR: return reply.value<void*>(info.base);
    case UR_USM_ALLOC_INFO_SIZE: return reply.value<std::size_t>(info.size);
    default: throw_unknown_query(query);
  }
}

}  // namespace

void FreeMemory::operator()(void* pointer) const noexcept {
  try {
    deallocate(nullptr, pointer);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): as in destroy_on
  }
}

OwnedMemory allocate_owned(ur_usm_type_t kind, Device& device, std::size_t size) {
  return OwnedMemory(allocate(kind, device, nullptr, size));
}

PointerInfo describe_pointer(const void* pointer) {
  unsigned type = 0;
  unsigned managed = 0;
  int ordinal = 0;
  PointerInfo info;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                        CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, attributes.size()> answers{&type, &managed, &ordinal, static_cast<void*>(&info.base),
                                               &info.size};
  // This form of the query needs no context, and answers with zeros for memory that is not CUDA's.
  driver().cuPointerGetAttributes(attributes.size(), attributes.data(), answers.data(), address_of(pointer));

  if (managed == 0 && type == CU_MEMORYTYPE_HOST) {
    const std::optional<Allocation> own = ledger().find(info.base);
    info.kind = own ? own->kind : UR_USM_TYPE_HOST;
    if (info.kind == UR_USM_TYPE_SHARED) info.device = own->device;
    return info;
  }
  if (type == 0 || ordinal < 0 || ordinal >= std::ssize(all_devices())) return {};
  info.device = all_devices()[ordinal];
  // Where it is unsafe, the host must not see another library's managed memory either.
  const bool is_shared =
      managed != 0 && kind_for_driver(UR_USM_TYPE_SHARED, *info.device) == UR_USM_TYPE_SHARED;
  info.kind = is_shared ? UR_USM_TYPE_SHARED : UR_USM_TYPE_DEVICE;
  return info;
}

void serve_memory(DispatchTable& table) {
  table.urUSMDeviceAlloc.serve<allocate_on_device<UR_USM_TYPE_DEVICE>>();
  table.urUSMSharedAlloc.serve<allocate_on_device<UR_USM_TYPE_SHARED>>();
  table.urUSMHostAlloc.serve<allocate_on_host>();
  table.urUSMFree.serve<deallocate>();
  table.urUSMGetMemAllocInfo.serve<get_info>();
}

}  // namespace usmarray::cuda
