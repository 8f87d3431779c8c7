// Running a CPU's kernel without its queue.
#pragma once

#include "runtime/native.hpp"
#include "runtime/workarounds/cpu_image.hpp"

namespace usmarray::runtime {

/// Empty if the kernel can only be queued.
std::optional<LinkedKernel> link_kernel(const Queue& queue, const sycl::kernel_id& id,
                                        std::size_t kernel_bytes);

}  // namespace usmarray::runtime
