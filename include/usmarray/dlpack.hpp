// Exchange through DLPack 1.x.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "usmarray/array.hpp"

struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace usmarray {

/// A DLDeviceType and a device id.
using DLPackDevice = std::pair<int, int>;

/// The arguments of Python's `__dlpack__`.
struct ExportOptions {
  /// The consumer's CUDA stream, which is made to wait for `x`: 1 or empty for the legacy default
  /// stream, 2 for the per-thread one, -1 for none, else a handle.
  std::optional<std::intptr_t> stream = {};
  std::optional<DLPackDevice> device = {};
  std::optional<bool> copy = {};
};

DLPackDevice dlpack_device(const Array& x);

/// The consumer calls the tensor's deleter, from any thread. PyTorch aborts on a negative stride, so such an
/// array goes as a read-only copy unless `copy` is false.
DLManagedTensorVersioned* to_dlpack(const Array& x, const ExportOptions& options = {});
/// The older structure cannot say read-only, so such an array is refused. TensorFlow takes only this one,
/// names no stream, and aborts on an address that is not a multiple of 64; so then too a copy goes.
DLManagedTensor* to_legacy_dlpack(const Array& x, const ExportOptions& options = {});

/// Calls the deleter of a tensor that nobody took.
void delete_dlpack(DLManagedTensorVersioned* tensor);
void delete_dlpack(DLManagedTensor* tensor);

/// The stream that a producer on `source` must order its work before, for `from_dlpack` with this `device`.
std::optional<std::intptr_t> dlpack_stream(DLPackDevice source, const std::optional<Device>& device = {});

/// The `dl_device` to ask of a producer on `source`, for `from_dlpack` with this `device`: the host if we
/// cannot reach `source`, and nothing if we would move the elements ourselves.
std::optional<DLPackDevice> dlpack_request(DLPackDevice source, const Device& device);

/// Takes over the tensor, also if it throws. The memory is shared unless `options` ask for what it is not.
/// `stream` is the CUDA stream that the producer works on, which is needed if it was not given
/// `dlpack_stream`. For oneAPI memory it is the handle of the producer's `sycl::queue`, as in usm.hpp.
Array from_dlpack(DLManagedTensorVersioned* tensor, const Options& options = {},
                  std::optional<bool> copy = {}, std::optional<std::intptr_t> stream = {});
/// The older structure cannot say whether its memory may be written, so an array that shares it is read-only.
Array from_dlpack(DLManagedTensor* tensor, const Options& options = {}, std::optional<bool> copy = {},
                  std::optional<std::intptr_t> stream = {});

}  // namespace usmarray
