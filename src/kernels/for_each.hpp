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

}  // namespace usmarray::kernels
