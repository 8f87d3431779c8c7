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

  // For memory that is not asked for on any one GPU: avoid waking another for it.
  ur_device_handle_t_& likeliest_device() const {
    const auto in_use = std::ranges::find_if(devices, &ur_device_handle_t_::is_in_use);
    return in_use != devices.end() ? **in_use : *devices.front();
  }

  const std::vector<ur_device_handle_t> devices;  // never empty
};
