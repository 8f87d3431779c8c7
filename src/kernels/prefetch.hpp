#pragma once

#include "kernels/kernel.hpp"

namespace usmarray::kernels {

/// Asks for so many elements to be brought into a CPU's cache. They need not exist. This costs a call.
template <class T>
USMARRAY_INLINE inline void prefetch(T* first, int64_t count) {
  using enum sycl::access::address_space;
  sycl::address_space_cast<global_space, sycl::access::decorated::no>(first).prefetch(count);
}

/// The hardware prefetcher does not follow short pieces of rows that are far apart.
[[gnu::noinline]] inline void prefetch_rows(const std::byte* first, int64_t pitch, int64_t bytes, int count) {
  for (int row = 0; row < count; ++row) prefetch(first + row * pitch, bytes);
}

}  // namespace usmarray::kernels
