// Memory for the adapter's own use, what the driver knows of any pointer, and buffers. SYCL keeps one buffer
// for a whole context, and leaves it to us to have it on the right GPU.
#pragma once

#include <memory>
#include <mutex>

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

// The memory that a buffer shares with its sub-buffers.
struct Storage;

}  // namespace usmarray::cuda

struct ur_mem_handle_t_ : usmarray::cuda::CountedHandle {
  ur_mem_handle_t_(ur_context_handle_t context, std::shared_ptr<usmarray::cuda::Storage> storage,
                   std::size_t origin, std::size_t size)
      : context(context), storage(std::move(storage)), origin(origin), size(size) {}

  const usmarray::cuda::Retained<ur_context_handle_t_> context;
  const std::shared_ptr<usmarray::cuda::Storage> storage;
  const std::size_t origin;  // in the storage
  const std::size_t size;
};

namespace usmarray::cuda {

// Brings buffers to a GPU, and keeps every buffer where it is until the command that has their
// addresses is on its stream. One lock serves all, so a command with several cannot deadlock.
class Residence {
 public:
  explicit Residence(Device& device);

  // The address of a range, for a copy. Copies also reach wrapped memory of another GPU.
  CUdeviceptr reach(const Buffer& buffer, std::size_t offset, std::size_t size) const;
  // The same for kernels and fills, which do not.
  CUdeviceptr hold(const Buffer& buffer, std::size_t offset, std::size_t size) const;

 private:
  Device& device_;
  std::scoped_lock<std::mutex> lock_;
};

}  // namespace usmarray::cuda
