// The one platform, which holds every GPU that the driver shows.
#pragma once

#include <span>
#include <string>

#include "handle.hpp"

namespace usmarray::cuda {

ur_platform_handle_t platform();

// In the driver's order; empty without a driver. The first call opens it.
std::span<Device* const> all_devices();

// Such as "CUDA 12.9".
std::string driver_version();

}  // namespace usmarray::cuda
