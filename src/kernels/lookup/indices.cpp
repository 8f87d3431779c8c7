#include "kernels/lookup/indices.hpp"

namespace usmarray::kernels {
namespace {

template <class Body>
struct GpuForEachIndex : GpuKernel {
  Indices indices;
  Rows rows;
  Body body;

  USMARRAY_INLINE void operator()(const WorkItem& item) const {
    const Batch batch = rows.batch(item);
    if (batch.count == 0) return;
    const auto index = load<int64_t, gpu::batch>(
        indices.view, [&](int k) { return batch.offset(lookup_operands::indices, k); });
    unroll<gpu::batch>([&](auto k) USMARRAY_INLINE {
      if (k >= batch.count) return;
      body(resolve(indices, index[k]), [&](int operand) USMARRAY_INLINE { return batch.offset(operand, k); });
    });
  }
};

template <class Body, class OnCpu = CpuForEachIndex<Body>>
void for_each_index(runtime::Queue& queue, const Indices& indices, plan::Loop loop, Body body) {
  if (on_cpu(queue)) return for_each_index_on_cpu<Body, OnCpu>(queue, indices, std::move(loop), body);
  const plan::RowPlan plan = plan::plan_rows(std::move(loop));
  const LoopIndexer indexer{queue, plan.rows};
  launch(queue, plan.groups, GpuForEachIndex<Body>{{}, indices, {plan.grid, indexer}, body});
}

struct OnlyResolve {
  void operator()(int64_t, auto) const {}
};

/// The same on a CPU, without writing the positions anywhere.
struct CpuCheck : ScalarCpuKernel {
  using Local = IndexStage;

  Indices indices;
  Tiles tiles;
  OnlyResolve unused;

  void operator()(const WorkItem& item, Local& stage) const {
    for (int64_t number = tiles.begin(item); number < tiles.end(item); ++number) {
      const Tile tile = tiles[number];
      const IndexStage::Rows rows =
          stage.load({indices.view, indices.extent, Bounds::trust}, tiles.grid, tile);
      const int size = rows.width * tile.height;
      if (count_within({0, indices.extent}, rows.data, size) == size) continue;
      const bool is_valid = count_within({-from_end(indices), indices.extent}, rows.data, size) == size;
      if (indices.fault[is_valid] == 0) indices.fault[is_valid] = 1;
    }
  }
};

struct AddOffset {
  std::byte* offsets;
  int64_t stride;
  int64_t start;
  bool is_first;

  USMARRAY_INLINE void operator()(int64_t position, auto offset) const {
    auto& total = at<int64_t>(offsets + offset(lookup_operands::values));
    total = (is_first ? start : total) + position * stride;
  }
};

}  // namespace

void find_faults(runtime::Queue& queue, const Indices& indices, plan::Loop loop) {
  constexpr int operand = lookup_operands::indices;
  for (plan::Axis& axis : loop) {
    const int64_t stride = axis.strides[operand];
    axis = {stride == 0 ? 1 : axis.extent};
    axis.strides[operand] = stride;
  }
  for_each_index<OnlyResolve, CpuCheck>(queue, indices, plan::simplify(std::move(loop)), {});
}

bool are_in_range_on_cpu(runtime::Queue& queue, Indices& indices, plan::Loop loop) {
  if (indices.bounds != Bounds::check) return true;
  std::array<std::uint8_t, 2> flags{};  // a CPU's kernels can write to any memory
  queue.wait_for_backlog();
  find_faults(queue, {indices.view, indices.extent, Bounds::check, flags.data()}, std::move(loop));
  queue.wait_and_throw();
  const auto [has_fault, has_negative] = flags;
  if (!has_negative) indices.bounds = Bounds::trust;
  return !has_fault;
}

void add_offsets(runtime::Queue& queue, int64_t* offsets, std::optional<int64_t> start,
                 const Indices& indices, int64_t stride, plan::Loop loop) {
  for_each_index(
      queue, indices, std::move(loop),
      AddOffset{reinterpret_cast<std::byte*>(offsets), stride, start.value_or(0), start.has_value()});
}

}  // namespace usmarray::kernels
