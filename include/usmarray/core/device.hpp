// Devices, queues and their memory.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace usmarray {

namespace runtime {
class Queue;
}

/// The kinds of unified shared memory. A result takes the first kind that one of its inputs has.
enum class UsmType : std::uint8_t {
  device,  ///< only kernels may touch it
  shared,  ///< migrates between the device and the host
  host,    ///< stays on the host, where kernels reach it
};

std::string_view to_string(UsmType usm_type);

class Queue;

/// A piece of hardware together with the in-order queue that works on it.
class Device {
 public:
  /// The first device that matches `backend:kind:index`. Any part may be left out, case is ignored,
  /// and commas list alternatives: "gpu:1", "cuda:0", "gpu,cpu". A device has one default queue.
  Device(std::string_view selector);
  Device(const char* selector) : Device{std::string_view{selector}} {}
  Device(const std::string& selector) : Device{std::string_view{selector}} {}
  Device(const Queue& queue);
  explicit Device(std::shared_ptr<runtime::Queue> queue) : queue_{std::move(queue)} {}

  /// The portable name: "cpu", "gpu:0".
  std::string str() const;
  std::string_view kind() const;
  /// The position among the devices of its kind.
  int index() const;
  std::string_view backend() const;
  std::string_view name() const;
  /// Bytes of global memory.
  std::int64_t memory() const;
  int compute_units() const;
  bool has_fp64() const;
  /// Whether this build can run on the device.
  bool has_kernels() const;
  Queue queue() const;

  /// That many equal sub-devices, where the hardware can be partitioned. Arrays move between them without
  /// a copy.
  std::vector<Device> split(int count) const;

  /// Devices are equal when they share the queue.
  bool operator==(const Device&) const = default;

  const std::shared_ptr<runtime::Queue>& impl() const { return queue_; }

 private:
  std::shared_ptr<runtime::Queue> queue_;
};

/// An in-order queue. It is accepted wherever a Device is.
class Queue {
 public:
  /// One more queue on the hardware of `device`.
  explicit Queue(const Device& device);

  const Device& device() const { return device_; }
  void wait() const;

  bool operator==(const Queue&) const = default;

 private:
  friend class Device;
  struct Existing {};
  Queue(Device device, Existing) : device_{std::move(device)} {}

  Device device_;
};

/// `str()`, and what else tells the device from others of that name: "cpu (part 1 of 2)".
std::string to_string(const Device& device);

/// Every device, in a stable order: GPUs, then the CPU, then the rest.
std::vector<Device> devices();

struct Placement {
  std::optional<Device> device = {};
  std::optional<UsmType> usm_type = {};
};

/// A scope guard for where this thread's new arrays go when neither an option nor an input says, like
/// Python's `with xp.defaults(...)`. What it leaves out stays as an outer guard, or the Python caller, set
/// it.
class Defaults {
 public:
  explicit Defaults(const Placement& placement);
  Defaults(const Defaults&) = delete;
  Defaults& operator=(const Defaults&) = delete;
  ~Defaults();

  static Placement current();

 private:
  Placement placement_;
  const Placement* outer_;
};

/// Where new arrays go: the device of `Defaults`, else USMARRAY_DEVICE, else the first GPU with double
/// precision, else the CPU.
Device default_device();

/// Waits for the queue of `device`, or for every queue, and throws what went wrong on them.
void synchronize(const std::optional<Device>& device = {});

/// What the pools of one piece of hardware hold, in bytes, over all its queues and USM kinds.
struct MemoryStats {
  std::int64_t in_use;
  std::int64_t cached;
  std::int64_t peak;  ///< the largest `in_use` so far
  std::int64_t driver_allocations;
};

MemoryStats memory_stats(const std::optional<Device>& device = {});

/// Returns cached memory to the driver, on the hardware of `device` or everywhere.
void release_memory(const std::optional<Device>& device = {});

}  // namespace usmarray

template <>
struct std::hash<usmarray::Device> {
  std::size_t operator()(const usmarray::Device& device) const noexcept {
    return std::hash<const void*>{}(device.impl().get());
  }
};
