#pragma once

#include "kernels/kernel.hpp"

namespace usmarray::kernels {

/// Asks for so many elements to be brought into a CPU's cache. They need not exist. This costs a call.
template <class T>
USMARRAY_INLINE inline void prefetch(T* first, int64_t count) {
  using enum sycl::access::address_space;
  sycl::address_space_cast<global_space, sycl::access::decorated::no>(first).prefetch(count);
}

}  // namespace usmarray::kernels
