// Launches a GpuKernel that picks the size of its groups, and whose local memory is sized at run time.
//
// It has a number `items`, a type `Pack`, and `void operator()(const WorkItem&, Pack*) const`.
#pragma once

#include "runtime/launch/launch.hpp"

namespace usmarray::runtime {

template <class Kernel>
struct DynamicLocalEntry {
  Kernel kernel;
  sycl::local_accessor<typename Kernel::Pack> packs;

  // Out of line, it would get the arguments as a copy on each work-item's stack.
  [[sycl::reqd_work_group_size(Kernel::items), gnu::always_inline]] void operator()(
      [[maybe_unused]] sycl::nd_item<1> item) const {
#if defined(__SYCL_DEVICE_ONLY__) || defined(__clang_analyzer__)
    if constexpr (Kernel::runs(target)) kernel(WorkItem{item}, &packs[0]);
#endif
  }
};

template <std::derived_from<GpuKernel> Kernel>
void launch_with_local_memory([[maybe_unused]] Queue& queue, [[maybe_unused]] std::size_t groups,
                              [[maybe_unused]] std::size_t packs, [[maybe_unused]] const Kernel& kernel) {
  if constexpr (USMARRAY_GPUS) {
    sycl::ext::oneapi::experimental::submit(queue.native().queue, [&](sycl::handler& handler) {
      handler.parallel_for(sycl::nd_range<1>{groups * Kernel::items, Kernel::items},
                           DynamicLocalEntry<Kernel>{kernel, {std::max<std::size_t>(packs, 1), handler}});
    });
    queue.count_command();
  }
}

}  // namespace usmarray::runtime
