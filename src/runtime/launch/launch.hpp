// Launching the kernels that kernel.hpp describes.
#pragma once

#include "runtime/launch/direct.hpp"
#include "runtime/launch/kernel.hpp"
#include "runtime/native.hpp"
#include "runtime/workarounds/kernel_images.hpp"

namespace usmarray::runtime {

template <class Kernel>
constexpr int items_per_group(Architecture architecture) {
  if constexpr (std::derived_from<Kernel, GpuKernel>) {
    if (architecture == Architecture::gpu) return Kernel::items;
  }
  return std::derived_from<Kernel, ScalarCpuKernel> ? 1 : group_size(architecture);
}

template <class Kernel>
concept UsesLocalMemory = requires { typename Kernel::Local; };

template <class Kernel>
struct LocalMemory {
  static constexpr std::size_t bytes = 0;

  explicit LocalMemory(sycl::handler&) {}
};

template <UsesLocalMemory Kernel>
struct LocalMemory<Kernel> {
  struct Object {
    typename Kernel::Local value;
  };
  static constexpr std::size_t bytes = sizeof(Object);
  sycl::local_accessor<Object> accessor;

  explicit LocalMemory(sycl::handler& handler) : accessor{1, handler} {}
};

template <class Kernel>
[[gnu::always_inline]] inline void run_here([[maybe_unused]] const Kernel& kernel,
                                            [[maybe_unused]] const LocalMemory<Kernel>& local,
                                            [[maybe_unused]] sycl::nd_item<1> item) {
#if defined(__SYCL_DEVICE_ONLY__) || defined(__clang_analyzer__)
  if constexpr (Kernel::runs(target) && UsesLocalMemory<Kernel>) {
    kernel(WorkItem{item}, local.accessor[0].value);
  } else if constexpr (Kernel::runs(target)) {
    kernel(WorkItem{item});
  }
#endif
}

#define USMARRAY_DIGIT(bit) (sycl::aspect{image_digit<Kernel>(bit)})
#define USMARRAY_ENTRY(...)                                                                       \
  Kernel kernel;                                                                                  \
  LocalMemory<Kernel> local;                                                                      \
  [[sycl::device_has(USMARRAY_DIGIT(0), USMARRAY_DIGIT(1), USMARRAY_DIGIT(2), USMARRAY_DIGIT(3)), \
    __VA_ARGS__]] void                                                                            \
  operator()(sycl::nd_item<1> item) const {                                                       \
    run_here(kernel, local, item);                                                                \
  }

template <class Kernel>
struct Entry {
  USMARRAY_ENTRY(sycl::reqd_work_group_size(items_per_group<Kernel>(target)))
};

#ifdef __NVPTX__
template <class Kernel>
  requires requires { Kernel::resident; }
struct Entry<Kernel> {
  USMARRAY_ENTRY(intel::max_work_group_size(1, 1, items_per_group<Kernel>(target)),
                 intel::min_work_groups_per_cu(Kernel::resident))
};
#else
template <class Kernel>
concept UsesSubGroups = requires { requires Kernel::uses_sub_groups; };

template <class Kernel>
concept NeedsLanes =
    Kernel::runs(target) &&
    (target == Architecture::cpu ? !std::derived_from<Kernel, ScalarCpuKernel> : UsesSubGroups<Kernel>);

template <NeedsLanes Kernel>
struct Entry<Kernel> {
  USMARRAY_ENTRY(sycl::reqd_work_group_size(items_per_group<Kernel>(target)),
                 sycl::reqd_sub_group_size(lanes))
};
#endif
#undef USMARRAY_ENTRY
#undef USMARRAY_DIGIT

/// Queues `groups` groups of `kernel`, without an event, or runs them now if the queue lets it.
template <class Kernel>
void launch([[maybe_unused]] Queue& queue, [[maybe_unused]] std::int64_t groups,
            [[maybe_unused]] const Kernel& kernel) {
  constexpr bool for_cpu = Kernel::runs(Architecture::cpu);
  constexpr bool for_gpu = USMARRAY_GPUS && Kernel::runs(Architecture::gpu);
  static_assert(!Kernel::runs(Architecture::gpu) ||
                    LocalMemory<Kernel>::bytes <= plan::gpu::local_bytes - plan::gpu::group_algorithm_bytes,
                "some cards have less local memory than this kernel takes");
  static_assert(
      items_per_group<Kernel>(Architecture::gpu) * 256 <= 64 << 10 || requires { Kernel::resident; },
      "a group may take more registers than a card has");
  if constexpr (for_cpu || for_gpu) {
    if (groups == 0) return;
    const auto items = static_cast<std::size_t>(items_per_group<Kernel>(queue.hardware().architecture));
    if constexpr (for_cpu) {
      if (queue.may_run_now()) {
        static const std::optional linked =
            link_kernel(queue, sycl::get_kernel_id<Entry<Kernel>>(), sizeof kernel);
        if (linked) return linked->run(&kernel, LocalMemory<Kernel>::bytes, groups, items);
      }
    }
    const sycl::nd_range<1> range{static_cast<std::size_t>(groups) * items, items};
    sycl::ext::oneapi::experimental::submit(queue.native().queue, [&](sycl::handler& handler) {
      handler.parallel_for(range, Entry<Kernel>{kernel, LocalMemory<Kernel>{handler}});
    });
    queue.count_command();
  }
}

}  // namespace usmarray::runtime
