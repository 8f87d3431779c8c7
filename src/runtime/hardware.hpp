// The devices of this machine.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "plan/tuning.hpp"

namespace usmarray::runtime {

/// The SYCL device and context; defined in native.hpp.
struct NativeDevice;

/// What all the pools of one piece of hardware hold, in bytes.
struct PoolCounters {
  std::atomic<std::int64_t> in_use = 0;
  std::atomic<std::int64_t> pinned = 0;  ///< of those in use, a GPU's that are the host's memory
  std::atomic<std::int64_t> cached = 0;
  std::atomic<std::int64_t> peak = 0;
  std::atomic<std::int64_t> driver_allocations = 0;
};

/// A device in a context. It lives until the process ends.
struct Hardware {
  std::string backend;
  std::string kind;
  std::string name;
  int index = 0;          ///< among the devices of its kind
  int backend_index = 0;  ///< among those of its backend and kind: CUDA's own number
  int sycl_index = 0;     ///< in sycl::device::get_devices()
  std::int64_t memory = 0;
  std::int64_t largest_allocation = 0;  ///< that the driver grants, in bytes
  int compute_units = 0;
  int largest_group = 0;  ///< in work-items
  bool has_fp64 = false;
  bool has_avx512 = false;
  std::string missing_kernels;  ///< why this build cannot run here, and the remedy; empty if it can
  plan::Architecture architecture = plan::Architecture::gpu;
  const NativeDevice* native = nullptr;
  PoolCounters* counters = nullptr;  ///< one for each listed device, which its parts and contexts share
  std::string origin;                ///< how it derives from a listed device; empty if it is one

  bool is_cpu() const { return architecture == plan::Architecture::cpu; }
  bool is_cuda() const { return backend == "cuda"; }
  std::string str() const;
  /// Whether memory of one can be used on the other as it is.
  bool shares_memory_with(const Hardware& other) const;
};

/// GPUs first, NVIDIA's before the others, then the CPU, then the rest.
std::span<const Hardware* const> all_hardware();

/// The first match of a device string, or DeviceNotFoundError.
const Hardware& select_hardware(std::string_view text);

/// What USMARRAY_DEVICE names, or else the first GPU with double precision, the CPU, or any GPU.
const Hardware& default_hardware();

}  // namespace usmarray::runtime
