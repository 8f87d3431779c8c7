// How kernels are written and launched. The SYCL extensions that kernels need are wrapped here.
//
// A kernel is a struct that derives from GpuKernel, CpuKernel, ScalarCpuKernel or AnyKernel and has
// `void operator()(const Group&) const`. Its body is compiled only for the targets that run it. It may have:
//
//   Local            a type; each group gets an uninitialised one in local memory, as a second argument
//   uses_sub_groups  true, for sub-groups of `lanes` work-items on every GPU
//   resident         groups that must fit an NVIDIA compute unit together, which limits their registers
//   image            from 0 to 14, in a file with many CPU kernels; those with the same are loaded together
//
// Make a large `operator()` always inline. Left out of line, it gets a GPU's arguments as a copy on each
// work-item's stack, and on a CPU it runs for the first lane only.
#pragma once

#include <cstdint>
#include <sycl/sycl.hpp>

#include "plan/tuning.hpp"
#include "runtime/native.hpp"

namespace usmarray::runtime {

using plan::Schedule;

#if defined(__SYCL_DEVICE_ONLY__) && __SYCL_TARGET_INTEL_X86_64__
inline constexpr Schedule target_schedule = Schedule::cpu;
#else
inline constexpr Schedule target_schedule = Schedule::gpu;
#endif

constexpr int group_size(Schedule schedule) {
  return schedule == Schedule::cpu ? plan::cpu::lanes : plan::gpu::group_size;
}

/// Work-items in a sub-group of the target being compiled.
inline constexpr int lanes = target_schedule == Schedule::cpu ? plan::cpu::lanes : plan::gpu::lanes;

/// Groups of gpu::group_size work-items.
struct GpuKernel {
  static constexpr int image = 0;
  static constexpr bool runs(Schedule schedule) { return schedule == Schedule::gpu; }
};

/// Groups of cpu::lanes work-items, which the compiler turns into one thread of vector code.
struct CpuKernel {
  static constexpr int image = 0;
  static constexpr bool runs(Schedule schedule) { return schedule == Schedule::cpu; }
};

/// Groups of one work-item, for code that does not vectorise.
struct ScalarCpuKernel : CpuKernel {};

/// Either of the first two, as the device has it.
struct AnyKernel {
  static constexpr int image = 0;
  static constexpr bool runs(Schedule) { return true; }
};

/// A work-item's view of its group.
class Group {
 public:
  static constexpr int size = group_size(target_schedule);

  explicit Group(sycl::nd_item<1> item) : item_{item} {}

  std::int64_t id() const { return static_cast<std::int64_t>(item_.get_group(0)); }
  /// This work-item's number within the group.
  int rank() const { return static_cast<int>(item_.get_local_id(0)); }
  /// The same, in the width that lets the CPU compiler see `pointer[first + lane]` as one vector.
  std::int64_t lane() const { return static_cast<std::int64_t>(item_.get_local_id(0)); }
  bool is_leader() const { return item_.get_local_id(0) == 0; }
  sycl::group<1> work_group() const { return item_.get_group(); }
  sycl::sub_group sub_group() const { return item_.get_sub_group(); }

  void barrier() const {
    if constexpr (target_schedule == Schedule::cpu) {
      sycl::group_barrier(sub_group());  // free: the lanes move in step
    } else {
      sycl::group_barrier(work_group());
    }
  }

  /// Runs `work` in one work-item, between barriers.
  template <class F>
  [[gnu::always_inline]] void once(F work) const {
    barrier();
    if (is_leader()) work();
    barrier();
  }

  /// A bit for each work-item of the sub-group whose `vote` is true.
  std::uint32_t ballot(bool vote) const {
    std::uint32_t bits = 0;
    sycl::ext::oneapi::group_ballot(sub_group(), vote).extract_bits(bits);
    return bits;
  }

 private:
  sycl::nd_item<1> item_;
};

template <class Kernel>
constexpr int items_per_group(Schedule schedule) {
  return std::derived_from<Kernel, ScalarCpuKernel> ? 1 : group_size(schedule);
}

template <class Kernel>
concept UsesLocalMemory = requires { typename Kernel::Local; };

template <class Kernel>
struct LocalMemory {
  explicit LocalMemory(sycl::handler&) {}
};

template <UsesLocalMemory Kernel>
struct LocalMemory<Kernel> {
  struct Object {
    typename Kernel::Local value;
  };
  sycl::local_accessor<Object> accessor;

  explicit LocalMemory(sycl::handler& handler) : accessor{1, handler} {}
};

template <class Kernel>
[[gnu::always_inline]] inline void run_here([[maybe_unused]] const Kernel& kernel,
                                            [[maybe_unused]] const LocalMemory<Kernel>& local,
                                            [[maybe_unused]] sycl::nd_item<1> item) {
#if defined(__SYCL_DEVICE_ONLY__) || defined(__clang_analyzer__)
  if constexpr (Kernel::runs(target_schedule) && UsesLocalMemory<Kernel>) {
    kernel(Group{item}, local.accessor[0].value);
  } else if constexpr (Kernel::runs(target_schedule)) {
    kernel(Group{item});
  }
#endif
}

/// The CPU's runtime loads a whole image before it runs any kernel in it.
/// The compiler makes one image for each set of aspects in a file. So there, a kernel spells its `image`
/// number in aspects that every CPU has, and those that never run there share the last number.
template <class Kernel>
constexpr sycl::aspect image_digit(int bit) {
  using enum sycl::aspect;
  constexpr std::array digits{cpu, usm_host_allocations, usm_shared_allocations, atomic64};
  const int number = target_schedule == Schedule::gpu ? 0 : Kernel::runs(Schedule::cpu) ? Kernel::image : 15;
  return number >> bit & 1 ? digits[bit] : usm_device_allocations;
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
  USMARRAY_ENTRY(sycl::reqd_work_group_size(items_per_group<Kernel>(target_schedule)))
};

#ifdef __NVPTX__
template <class Kernel>
  requires requires { Kernel::resident; }
struct Entry<Kernel> {
  USMARRAY_ENTRY(intel::max_work_group_size(1, 1, plan::gpu::group_size),
                 intel::min_work_groups_per_cu(Kernel::resident))
};
#else
template <class Kernel>
concept UsesSubGroups = requires { requires Kernel::uses_sub_groups; };

template <class Kernel>
concept NeedsLanes =
    Kernel::runs(target_schedule) &&
    (target_schedule == Schedule::cpu ? !std::derived_from<Kernel, ScalarCpuKernel> : UsesSubGroups<Kernel>);

template <NeedsLanes Kernel>
struct Entry<Kernel> {
  USMARRAY_ENTRY(sycl::reqd_work_group_size(group_size(target_schedule)), sycl::reqd_sub_group_size(lanes))
};
#endif
#undef USMARRAY_ENTRY
#undef USMARRAY_DIGIT

/// Queues `groups` groups of `kernel`, without an event.
template <class Kernel>
void launch([[maybe_unused]] Queue& queue, [[maybe_unused]] std::int64_t groups,
            [[maybe_unused]] const Kernel& kernel) {
  constexpr bool for_cpu = Kernel::runs(Schedule::cpu);
  constexpr bool for_gpu = (USMARRAY_NVIDIA_ARCH != 0 || USMARRAY_INTEL_GPUS) && Kernel::runs(Schedule::gpu);
  if constexpr (for_cpu || for_gpu) {
    if (groups == 0) return;
    const auto items = static_cast<std::size_t>(items_per_group<Kernel>(queue.hardware().schedule));
    const sycl::nd_range<1> range{static_cast<std::size_t>(groups) * items, items};
    sycl::ext::oneapi::experimental::submit(queue.native().queue, [&](sycl::handler& handler) {
      handler.parallel_for(range, Entry<Kernel>{kernel, LocalMemory<Kernel>{handler}});
    });
  }
}

}  // namespace usmarray::runtime
