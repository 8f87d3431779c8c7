#include "kernels/indexer.hpp"

#include <algorithm>
#include <span>

namespace usmarray::kernels {
namespace {

/// The axes travel as a kernel argument, because a copy from the host would have to be waited for.
struct WriteAxes : AnyKernel {
  std::array<Indexer::Axis, 8> axes;
  int count;
  Indexer::Axis* table;

  void operator()(const WorkItem& item) const {
    if (item.local_id() < count) table[item.local_id()] = axes[item.local_id()];
  }
};

Indexer::Axis prepare(const plan::Axis& axis) { return {plan::Divider::by(axis.extent), axis.strides}; }

}  // namespace

LoopIndexer::LoopIndexer(runtime::Queue& queue, const plan::Loop& loop) {
  if (loop.empty()) return;
  const std::span inner{loop.data(), loop.size() - 1};
  const std::size_t direct = std::min(inner.size(), indexer_.inner.size());
  indexer_.inner_count = static_cast<int>(inner.size());
  indexer_.slowest = loop.back().strides;
  std::ranges::transform(inner.first(direct), indexer_.inner.begin(), prepare);
  if (direct == inner.size()) return;

  table_ = queue.allocate(static_cast<int64_t>(inner.size() * sizeof(Indexer::Axis)));
  indexer_.further = table_.as<Indexer::Axis>();
  WriteAxes write{{}, {}, 0, table_.as<Indexer::Axis>()};
  for (auto rest = inner.subspan(direct); !rest.empty(); rest = rest.subspan(write.count)) {
    write.table += write.count;
    write.count = static_cast<int>(std::min(rest.size(), write.axes.size()));
    std::ranges::transform(rest.first(write.count), write.axes.begin(), prepare);
    launch(queue, 1, write);
  }
}

}  // namespace usmarray::kernels
