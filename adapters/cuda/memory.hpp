// Memory for the adapter's own use, and what the driver knows of a pointer, whichever library allocated it.
#pragma once

#include <memory>

#include "device.hpp"

namespace usmarray::cuda {

struct FreeMemory {
  void operator()(void* pointer) const noexcept;
};
using OwnedMemory = std::unique_ptr<void, FreeMemory>;

OwnedMemory allocate_owned(ur_usm_type_t kind, Device& device, std::size_t size);

struct PointerInfo {
  ur_usm_type_t kind = UR_USM_TYPE_UNKNOWN;
  Device* device = nullptr;  // of device and shared memory
  void* base = nullptr;
  std::size_t size = 0;
};

PointerInfo describe_pointer(const void* pointer);

}  // namespace usmarray::cuda
