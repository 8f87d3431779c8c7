// Hardware beyond the list of devices, and the queues, contexts and pointers of other libraries.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/queue.hpp"

namespace usmarray::runtime {

/// `count` equal parts, which share a context of their own. The same request gives the same parts.
std::vector<const Hardware*> split(const Hardware& hardware, int count);

/// Our queue for the `sycl::queue` at `handle`: the same one if it is in order, and else the default queue
/// of its device and context, made to wait for the work that it holds now.
std::shared_ptr<Queue> queue_for(const void* handle);

/// A copy of the `sycl::queue` at `handle`.
std::shared_ptr<const NativeQueue> copy_of_queue(const void* handle);

/// Where `pointer` was allocated in the `sycl::context` at `handle`; null if it was not.
const Hardware* hardware_for(const void* handle, const void* pointer);

/// The NVIDIA GPU that holds `pointer`; null if there is none.
const Hardware* cuda_hardware_for(const void* pointer);

/// A `sycl::queue` on the heap, and its deleter.
void* new_handle(const Queue& queue);
void delete_handle(void* handle);

/// Throws if a second SYCL runtime is loaded, since a handle does not say whose it is.
void check_single_runtime();

}  // namespace usmarray::runtime
