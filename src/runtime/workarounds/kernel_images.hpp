// Intel's CPU runtime 2025.3 loads a whole image before it runs any kernel in it, which slows a first call,
// and the compiler cuts a file only into one image or one for each kernel. This can go when it takes a finer
// split.
#pragma once

#include "runtime/launch/kernel.hpp"

namespace usmarray::runtime {

/// The compiler does make an image for each set of aspects in a file. So a kernel spells its `image` number
/// in aspects that every CPU has. The kernels that never run on a CPU share the last number.
template <class Kernel>
constexpr sycl::aspect image_digit(int bit) {
  using enum sycl::aspect;
  constexpr std::array digits{cpu, usm_host_allocations, usm_shared_allocations, atomic64};
  const int number = target == Architecture::gpu ? 0 : Kernel::runs(Architecture::cpu) ? Kernel::image : 15;
  return number >> bit & 1 ? digits[bit] : usm_device_allocations;
}

}  // namespace usmarray::runtime
