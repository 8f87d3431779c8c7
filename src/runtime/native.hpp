// The SYCL objects behind the runtime's SYCL-free headers.
#pragma once

#include <optional>
#include <sycl/sycl.hpp>

#include "runtime/queue.hpp"

namespace usmarray::runtime {

struct NativeDevice {
  sycl::device device;
  std::optional<sycl::context> own_context;

  /// Unless it has its own, the platform's default context, which other SYCL libraries use too.
  sycl::context context() const {
    return own_context ? *own_context : device.get_platform().khr_get_default_context();
  }
};

struct NativeQueue {
  sycl::queue queue;
};

/// The device of `queue`, in its context.
const Hardware& hardware_of(const sycl::queue& queue);

/// As foreign.hpp has it for a handle.
std::shared_ptr<Queue> queue_for(const sycl::queue& foreign);

/// An event that completes with the work now on `queue`, other libraries' work on its stream included.
sycl::event mark(sycl::queue queue);

/// Later work on `queue` starts after `event`. The host does not wait.
void follow(sycl::queue queue, const sycl::event& event);

/// Called inside a catch block: rethrows a SYCL exception as a DeviceError, and any other as it is.
[[noreturn]] void rethrow_translated(const Hardware& hardware);

}  // namespace usmarray::runtime
