// How kernels are written. The SYCL extensions that kernels need are wrapped here.
//
// A kernel is a struct that derives from GpuKernel, CpuKernel, ScalarCpuKernel or AnyKernel and has
// `void operator()(const WorkItem&) const`. Its body is compiled only for the targets that run it. It may
// have:
//
//   Local            a type; each group gets an uninitialised one in local memory, as a second argument
//   uses_sub_groups  true, for sub-groups of `lanes` work-items on every GPU
//   items            the size of a GpuKernel's groups, if it is not WorkItem::group_size
//   resident         groups that must fit an NVIDIA compute unit together, which limits their registers
//   image            from 0 to 14, in a file with many CPU kernels; those with the same are loaded together
//
// Make a large `operator()` always inline. Left out of line, it gets a GPU's arguments as a copy on each
// work-item's stack, and on a CPU it runs for the first lane only.
#pragma once

#include <cstdint>
#include <sycl/sycl.hpp>

#include "plan/tuning.hpp"

namespace usmarray::runtime {

using plan::Architecture;

#if defined(__SYCL_DEVICE_ONLY__) && __SYCL_TARGET_INTEL_X86_64__
inline constexpr Architecture target = Architecture::cpu;
#else
inline constexpr Architecture target = Architecture::gpu;
#endif

constexpr int group_size(Architecture architecture) {
  return architecture == Architecture::cpu ? plan::cpu::lanes : plan::gpu::group_size;
}

/// Work-items in a sub-group of the target being compiled.
inline constexpr int lanes = target == Architecture::cpu ? plan::cpu::lanes : plan::gpu::lanes;

/// Groups of `items` work-items.
struct GpuKernel {
  static constexpr int image = 0;
  static constexpr int items = plan::gpu::group_size;
  static constexpr bool runs(Architecture architecture) { return architecture == Architecture::gpu; }
};

/// Groups of cpu::lanes work-items, which the compiler turns into one thread of vector code.
struct CpuKernel {
  static constexpr int image = 0;
  static constexpr bool runs(Architecture architecture) { return architecture == Architecture::cpu; }
};

/// Groups of one work-item, for code that does not vectorise.
struct ScalarCpuKernel : CpuKernel {};

/// Either of the first two, as the device has it.
struct AnyKernel {
  static constexpr int image = 0;
  static constexpr bool runs(Architecture) { return true; }
};

class WorkItem {
 public:
  static constexpr int group_size = runtime::group_size(target);

  explicit WorkItem(sycl::nd_item<1> item) : item_{item} {}

  std::int64_t group_id() const { return static_cast<std::int64_t>(item_.get_group(0)); }
  /// This work-item's number within the group.
  int local_id() const { return static_cast<int>(item_.get_local_id(0)); }
  /// The same, in the width that lets the CPU compiler see `pointer[first + lane]` as one vector.
  std::int64_t lane() const { return static_cast<std::int64_t>(item_.get_local_id(0)); }
  bool is_leader() const { return item_.get_local_id(0) == 0; }
  sycl::group<1> work_group() const { return item_.get_group(); }
  sycl::sub_group sub_group() const { return item_.get_sub_group(); }

  void barrier() const {
    if constexpr (target == Architecture::cpu) {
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

}  // namespace usmarray::runtime
