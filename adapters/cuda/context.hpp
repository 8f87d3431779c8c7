// A context is only a list of devices: every context works in their primary CUDA contexts.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "device.hpp"

struct ur_context_handle_t_ : usmarray::cuda::CountedHandle {
  explicit ur_context_handle_t_(std::span<const ur_device_handle_t> members)
      : devices(members.begin(), members.end()) {}

  bool holds(ur_device_handle_t device) const { return std::ranges::find(devices, device) != devices.end(); }

  const std::vector<ur_device_handle_t> devices;  // never empty
};
