// The one platform, its GPUs, and how a GPU's CUDA context becomes current.
// A SYCL context is only a list of devices: every one works in their primary CUDA contexts.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "driver/driver.hpp"
#include "loader/handle.hpp"

namespace usmarray::cuda {

// Sizes along CUDA's x, y and z. Unified Runtime also lists the fastest dimension first.
using Extent = std::array<std::size_t, 3>;

inline constexpr std::uint32_t warp_size = 32;

}  // namespace usmarray::cuda

// Lives as long as the process.
struct ur_device_handle_t_ : usmarray::cuda::Handle {
  explicit ur_device_handle_t_(int ordinal);

  int attribute(CUdevice_attribute which) const;

  // The context that the CUDA runtime uses too, which makes pointers and streams common property. It
  // costs hundreds of megabytes on the GPU, so it is retained on first use, and then kept.
  CUcontext primary_context();
  bool is_in_use() const { return context_.load() != nullptr; }
  // Whether anyone in this process has that context. If not, the GPU has no work of ours or theirs.
  bool is_active() const;

  const int ordinal;
  const CUdevice native;
  const usmarray::cuda::Extent max_block;
  const usmarray::cuda::Extent max_grid;

 private:
  std::mutex retaining_;
  std::atomic<CUcontext> context_{nullptr};
};

namespace usmarray::cuda {

// Makes a context current for a scope. The CUDA runtime takes a thread's context for its current
// device, so a change that outlived the scope would move PyTorch to another GPU.
class ContextScope {
 public:
  explicit ContextScope(Device& device);
  explicit ContextScope(CUcontext context) : ContextScope(context, false) {}
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  ContextScope(CUcontext context, bool may_stay);

  CUcontext previous_ = nullptr;
  bool must_restore_ = false;
};

// For destructors. They have nobody to tell of a failure, and after one (the driver has exited, or a
// kernel has faulted) the resource is gone with its context anyway.
template <class Function, class Resource>
void destroy_on(Device& device, const Function& destroy, Resource resource) noexcept {
  try {
    const ContextScope scope(device);
    destroy(resource);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

Device& device_from_native(CUdevice native);

// The device whose context is current on this thread, or null.
Device* current_device();

ur_platform_handle_t platform();

// In the driver's order; empty without a driver. The first call opens it.
std::span<Device* const> all_devices();

// Such as "CUDA 12.9".
std::string driver_version();

}  // namespace usmarray::cuda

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
