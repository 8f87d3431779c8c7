// Exchange of bare USM pointers, as in __cuda_array_interface__ and __sycl_usm_array_interface__.
#pragma once

#include <cstdint>
#include <optional>

#include "usmarray/host.hpp"

namespace usmarray {

/// Shares memory of an NVIDIA GPU, once the work now on the producer's `stream` has ended. `options` may
/// ask for other properties, which takes a copy. If the memory's owner `keeps_stream` alive, later operations
/// stay in order with it too.
Array from_cuda(const Memory& memory, std::optional<std::intptr_t> stream = {}, const Options& options = {},
                std::optional<bool> copy = {}, bool keeps_stream = false);

/// The same for USM of the context of `device`. Operations on the memory finish before they return. If
/// `producer` is the handle of a `sycl::queue`, each also waits for the work that is then on it.
Array from_usm(const Memory& memory, const Device& device, const Options& options = {},
               std::optional<bool> copy = {}, const void* producer = nullptr);

/// Prepares device or shared memory of an NVIDIA GPU for use on unknown streams, and returns the one
/// that those must wait for. Empty for other memory.
std::optional<std::intptr_t> lend_to_cuda(const Array& x);

/// Waits for `x`; from then on, operations on its memory finish before they return. False if it is not USM.
bool lend_to_sycl(const Array& x);

// Handles point to SYCL objects, so that this header needs no SYCL. They must come from the same SYCL
// runtime; if the process has two, these throw ExchangeError.

/// The same queue if the `sycl::queue` is in order. Otherwise the default queue of its device and
/// context, made to wait for the work that it holds now.
Queue queue_from_handle(const void* queue);

/// Where `pointer` was allocated in the `sycl::context`.
Device device_from_handle(const void* context, const void* pointer);

/// A new `sycl::queue`.
void* new_queue_handle(const Queue& queue);
void delete_queue_handle(void* queue);

}  // namespace usmarray
