// The part of foreign.hpp that names SYCL's types.
#pragma once

#include "runtime/native.hpp"

namespace usmarray::runtime {

/// The device of `queue`, in its context.
const Hardware& hardware_of(const sycl::queue& queue);

/// As for a handle.
std::shared_ptr<Queue> queue_for(const sycl::queue& foreign);

/// An event that completes with the work now on `queue`, other libraries' work on its stream included.
sycl::event mark(sycl::queue queue);

/// Later work on `queue` starts after `event`. The host does not wait.
void follow(sycl::queue queue, const sycl::event& event);

}  // namespace usmarray::runtime
