// One call for each of a number of items, for the kernels that need no schedule of their own.
#pragma once

#include "kernels/kernel.hpp"

namespace usmarray::kernels {

template <class Body>
struct ForEach : AnyKernel {
  static constexpr int per_group = 8 * gpu::group_size;

  Body body;
  int64_t count;

  void operator()(const WorkItem& item) const {
    const int64_t begin = item.group_id() * per_group;
    const int64_t end = std::min(begin + per_group, count);
#pragma nounroll
    for (int64_t i = begin + item.lane(); i < end; i += WorkItem::group_size) body(i);
  }
};

/// Queues `body(0)` to `body(count - 1)`, in no particular order.
template <class Body>
void for_each(runtime::Queue& queue, int64_t count, Body body) {
  launch(queue, ceil_div(count, ForEach<Body>::per_group), ForEach<Body>{{}, body, count});
}

template <class Body>
struct ScalarForEach : ScalarCpuKernel {
  Body body;
  int64_t count;

  void operator()(const WorkItem& item) const {
    const Body own = body;  // which no store can be thought to change
    const int64_t end = std::min((item.group_id() + 1) * cpu::group_elements, count);
    for (int64_t i = item.group_id() * cpu::group_elements; i < end; ++i) own(i);
  }
};

template <class Body>
struct GpuForEach : ForEach<Body> {
  static constexpr bool runs(plan::Architecture architecture) { return GpuKernel::runs(architecture); }
};

/// The same for a body whose branches and table lookups make a CPU's vector code slower than scalar code.
template <class Body>
void for_each_scalar(runtime::Queue& queue, int64_t count, Body body) {
  if (on_cpu(queue))
    return launch(queue, ceil_div(count, cpu::group_elements), ScalarForEach<Body>{{}, body, count});
  launch(queue, ceil_div(count, ForEach<Body>::per_group), GpuForEach<Body>{{{}, body, count}});
}

}  // namespace usmarray::kernels
