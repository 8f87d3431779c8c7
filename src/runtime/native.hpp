// The SYCL objects behind the runtime's SYCL-free headers.
#pragma once

#include <exception>
#include <mutex>
#include <sycl/sycl.hpp>

#include "runtime/queue.hpp"

namespace usmarray::runtime {

struct NativeDevice {
  sycl::device device;

  /// The platform's default context, which other SYCL libraries use too.
  sycl::context context() const { return device.get_platform().khr_get_default_context(); }
};

struct NativeQueue {
  sycl::queue queue;
};

/// Called inside a catch block: rethrows a SYCL exception as a DeviceError, and any other as it is.
[[noreturn]] void rethrow_translated(const Hardware& hardware);

}  // namespace usmarray::runtime
