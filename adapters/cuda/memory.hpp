// What the driver knows of a pointer, whichever library allocated it.
#pragma once

#include "device.hpp"

namespace usmarray::cuda {

struct PointerInfo {
  ur_usm_type_t kind = UR_USM_TYPE_UNKNOWN;
  Device* device = nullptr;  // of device and shared memory
  void* base = nullptr;
  std::size_t size = 0;
};

PointerInfo describe_pointer(const void* pointer);

}  // namespace usmarray::cuda
