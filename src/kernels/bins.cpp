#include "kernels/bins.hpp"

#include "kernels/for_each.hpp"

namespace usmarray::kernels {
namespace {

struct CountAt {
  View input;
  int input_size;
  int64_t* counts;
  int64_t bins;
  int64_t copy_mask;

  void operator()(int64_t i) const {
    using Counter = sycl::atomic_ref<int64_t, sycl::memory_order::relaxed, sycl::memory_scope::device,
                                     sycl::access::address_space::global_space>;
    const int64_t copy = i / ForEach<CountAt>::per_group & copy_mask;
    ++Counter{counts[copy * bins + load<int64_t>(input, i * input_size)]};
  }
};

/// A sub-group sums a segment, with compensation because a segment may be long.
template <class T>
struct SumSegments : AnyKernel {
  static constexpr bool uses_sub_groups = true;

  const T* values;
  const int64_t* bounds;
  T* sums;
  int64_t bins;

  void operator()(const WorkItem& item) const {
    const int64_t bin = (item.group_id() * WorkItem::group_size + item.local_id()) / runtime::lanes;
    if (bin >= bins) return;
    const int lane = item.local_id() % runtime::lanes;
    T total = 0;
    T excess = 0;
    for (int64_t i = bounds[bin] + lane; i < bounds[bin + 1]; i += runtime::lanes) {
      const T term = values[i] - excess;
      const T next = total + term;
      excess = sycl::isfinite(next) ? (next - total) - term : 0;
      total = next;
    }
    total = sycl::reduce_over_group(item.sub_group(), total, sycl::plus<>{});
    if (lane == 0) sums[bin] = total;
  }
};

}  // namespace

void count_bins(runtime::Queue& queue, View input, int64_t size, int64_t* counts, int64_t bins,
                int64_t copies) {
  const auto usable_copies = static_cast<int64_t>(std::bit_floor(static_cast<std::uint64_t>(copies)));
  for_each(queue, size, CountAt{input, itemsize(input.dtype), counts, bins, usable_copies - 1});
}

void sum_segments(runtime::Queue& queue, View values, const int64_t* bounds, View sums, int64_t bins) {
  dispatch<float32, float64>(values.dtype, [&]<DType D>(Tag<D>) {
    using T = Type<D>;
    launch(queue, on_cpu(queue) ? bins : ceil_div(bins * gpu::lanes, gpu::group_size),
           SumSegments<T>{
               {}, reinterpret_cast<const T*>(values.data), bounds, reinterpret_cast<T*>(sums.data), bins});
  });
}

}  // namespace usmarray::kernels
