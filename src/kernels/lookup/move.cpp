// The kernels that move elements to and from the places that indices choose.
#include "kernels/lookup/indices.hpp"
#include "runtime/memory/transfer.hpp"

namespace usmarray::kernels {
namespace {

using namespace lookup_operands;

template <class T, bool Gathers>
struct GpuLookup : GpuKernel {
  Lookup lookup;
  Rows rows;
  const std::uint8_t* fault;  ///< if not null, nothing moves when it is 1
  runtime::Mailbox::Sender fault_to_host;

  void operator()(const WorkItem& item) const {
    const bool has_fault = fault && *fault == 1;
    if (fault && item.group_id() == 0 && item.is_leader()) fault_to_host.post(has_fault);
    const Batch batch = rows.batch(item);
    if (batch.count == 0) return;
    const auto index =
        load<int64_t, gpu::batch>(lookup.indices.view, [&](int k) { return batch.offset(indices, k); });
    std::array<bool, gpu::batch> moves;
    unroll<gpu::batch>([&](auto k) USMARRAY_INLINE {
      moves[k] = k < batch.count && !has_fault &&
                 !(lookup.mask && read<std::int8_t>(lookup.mask + batch.offset(mask, k)) < 0);
    });
    std::array<T*, gpu::batch> to;
    std::array<const T*, gpu::batch> from;
    unroll<gpu::batch>([&](auto k) USMARRAY_INLINE {
      T* value = &at<T>(lookup.values.data + batch.offset(values, k));
      T* entry = &at<T>(lookup.table.data + batch.offset(table, k) +
                        resolve(lookup.indices, index[k]) * lookup.stride);
      to[k] = Gathers ? value : entry;
      from[k] = Gathers ? entry : value;
    });
    std::array<T, gpu::batch> elements;
    unroll<gpu::batch>([&](auto k) USMARRAY_INLINE { elements[k] = *from[k]; });
    unroll<gpu::batch>([&](auto k) USMARRAY_INLINE {
      if (moves[k]) *to[k] = elements[k];
    });
  }
};

/// A row of a CPU's tile. It is passed by value, so that no store can be thought to change it.
struct LookupRow {
  Patch dense;
  Patch base;
  int64_t stride;

  template <class T, bool Gathers>
  USMARRAY_INLINE void move(int64_t x, int64_t position) const {
    T& value = at<T>(dense.at(x, 0));
    T& entry = at<T>(base.at(x, 0) + position * stride);
    Gathers ? value = entry : entry = value;
  }
};

/// A prefetch takes a call in a kernel, which costs more than it gains here.
template <class T, bool Gathers>
[[gnu::noinline]] void move_each(const LookupRow row, const int64_t* positions, int64_t width) {
  const auto move_with = [&](const LookupRow& strides) USMARRAY_INLINE {
#pragma unroll 4
    for (int64_t x = 0; x < width; ++x) strides.move<T, Gathers>(x, positions[x]);
  };
  // Constants halve the instructions for plain vectors.
  constexpr int64_t size = sizeof(T);
  const bool is_plain = row.dense.x_stride == size && row.base.x_stride == 0 && row.stride == size;
  is_plain ? move_with({{row.dense.data, size, 0}, {row.base.data, 0, 0}, size}) : move_with(row);
}

/// The part's elements are listed first, since a branch on each would be mispredicted.
template <class T, bool Gathers>
[[gnu::noinline]] void move_within(const Part part, const LookupRow row, const int64_t* positions, int width,
                                   int* listed) {
  const int64_t count = count_within(part, positions, width);
  if (count == width) return move_each<T, Gathers>(row, positions, width);
  for (int64_t x = 0, found = 0; found < count; ++x) {
    listed[found] = static_cast<int>(x);
    found += part.holds(positions[x]);
  }
  for (int64_t i = 0; i < count; ++i) row.move<T, Gathers>(listed[i], positions[listed[i]]);
}

/// `parts` groups walk the same tiles, in order. Each moves only the elements of its own part of the indexed
/// axis.
template <class T, bool Gathers>
struct CpuLookup : ScalarCpuKernel {
  Lookup lookup;
  Tiles tiles;
  int64_t parts;

  struct Local {
    IndexStage stage;
    std::array<int, IndexStage::capacity> listed;
  };

  void operator()(const WorkItem& item, Local& local) const {
    const plan::TileGrid& grid = tiles.grid;
    const int64_t part_length = ceil_div(lookup.indices.extent, parts);
    const Part part{item.group_id() % parts * part_length, (item.group_id() % parts + 1) * part_length};

    const int64_t begin = item.group_id() / parts * grid.tiles_per_group;
    for (int64_t number = begin; number < std::min(begin + grid.tiles_per_group, grid.tiles); ++number) {
      const Tile tile = tiles[number];
      const IndexStage::Rows rows = local.stage.load(lookup.indices, grid, tile);
      for (int y = 0; y < tile.height; ++y) {
        const auto line = [&](const View& view, int operand) {
          return Patch{view.data + tile.first[operand] + y * grid.y.strides[operand], grid.x.strides[operand],
                       0};
        };
        const LookupRow row{line(lookup.values, values), line(lookup.table, table), lookup.stride};
        const int64_t* positions = rows.data + y * rows.width;
        if (rows.width != 1) {
          parts == 1 && !lookup.mask
              ? move_each<T, Gathers>(row, positions, tile.width)
              : move_within<T, Gathers>(part, row, positions, tile.width, local.listed.data());
          continue;
        }
        const int64_t position = *positions;
        if (!part.holds(position)) continue;
        if (tile.width < cpu::lanes) {
          for (int x = 0; x < tile.width; ++x) row.move<T, Gathers>(x, position);
        } else {
          const Patch entries{row.base.data + position * row.stride, row.base.x_stride, 0};
          patches::copy<sizeof(T)>(Gathers ? row.dense : entries, Gathers ? entries : row.dense, tile.width,
                                   1);
        }
      }
    }
  }
};

template <bool Gathers>
void launch_on_cpu(runtime::Queue& queue, const Lookup& lookup, const plan::TilePlan& plan,
                   int64_t parts = 1) {
  const LoopIndexer indexer{queue, plan.tiles};
  dispatch_by_size(lookup.values.dtype, [&]<DType D>(Tag<D>) {
    launch(queue, plan.groups * parts, CpuLookup<Type<D>, Gathers>{{}, lookup, {plan.grid, indexer}, parts});
  });
}

/// The largest carrier into which rows that move whole can be cut. `loop` then counts those.
DType widen_elements(const runtime::Hardware& hardware, const Lookup& lookup, plan::Loop& loop) {
  const int size = itemsize(lookup.values.dtype);
  const int wide = plan::widen_rows(loop, size,
                                    itemsize(hardware.has_fp64 ? complex128 : uint64) | lookup.stride |
                                        reinterpret_cast<std::intptr_t>(lookup.values.data) |
                                        reinterpret_cast<std::intptr_t>(lookup.table.data));
  if (wide == size) return lookup.values.dtype;
  return wide == itemsize(complex128) ? complex128 : core::unsigned_dtype(wide);
}

}  // namespace

std::optional<runtime::Mailbox> mailbox_for(runtime::Queue& queue, const std::uint8_t* fault) {
  if (!fault || on_cpu(queue)) return std::nullopt;
  queue.wait_for_backlog();
  return runtime::Mailbox{queue};
}

// A GPU decides by itself. Waiting for the flag between two launches would take longer than a small scatter.
template <bool Gathers>
bool move_unless(runtime::Queue& queue, const std::uint8_t* fault,
                 const std::optional<runtime::Mailbox>& mailbox, const Lookup& lookup, plan::Loop loop) {
  if (on_cpu(queue)) {
    std::uint8_t flag = 0;
    if (fault) runtime::download(queue, &flag, fault, 1);
    if (flag != 1) launch_on_cpu<Gathers>(queue, lookup, plan_index_tiles(std::move(loop)));
    return flag != 1;
  }
  const auto sender = fault ? mailbox->sender() : runtime::Mailbox::Sender{};
  const DType carrier = widen_elements(queue.hardware(), lookup, loop);
  const plan::RowPlan plan = plan::plan_rows(std::move(loop));
  const LoopIndexer indexer{queue, plan.rows};
  dispatch_by_size(carrier, [&]<DType D>(Tag<D>) {
    launch(queue, plan.groups, GpuLookup<Type<D>, Gathers>{{}, lookup, {plan.grid, indexer}, fault, sender});
  });
  return !fault || !mailbox->receive();
}

template bool move_unless<true>(runtime::Queue&, const std::uint8_t*, const std::optional<runtime::Mailbox>&,
                                const Lookup&, plan::Loop);
template bool move_unless<false>(runtime::Queue&, const std::uint8_t*, const std::optional<runtime::Mailbox>&,
                                 const Lookup&, plan::Loop);

void gather(runtime::Queue& queue, const Lookup& lookup, plan::Loop loop) {
  move_unless<true>(queue, nullptr, {}, lookup, std::move(loop));
}

bool scatter(runtime::Queue& queue, Lookup lookup, plan::Loop loop) {
  if (on_cpu(queue) && !are_in_range_on_cpu(queue, lookup.indices, loop)) return false;
  if (on_cpu(queue) || lookup.indices.bounds != Bounds::check)
    return move_unless<false>(queue, nullptr, {}, lookup, std::move(loop));
  const runtime::Block fault = queue.allocate(1);
  queue.fill(fault.data(), 0, 1);
  find_faults(queue, {lookup.indices.view, lookup.indices.extent, Bounds::check, fault.as<std::uint8_t>()},
              loop);
  return move_unless<false>(queue, fault.as<std::uint8_t>(), mailbox_for(queue, fault.as<std::uint8_t>()),
                            lookup, std::move(loop));
}

void scatter_in_order_on_cpu(runtime::Queue& queue, const Lookup& lookup, plan::Loop loop) {
  const int64_t elements = plan::size(loop);
  plan::TilePlan plan = plan_index_tiles(std::move(loop));
  // A group gets all the tiles that can meet at an element.
  int64_t period = 1;
  for (int64_t tiles = 1; const plan::Axis& axis : plan.tiles) {
    tiles *= axis.extent;
    if (axis.strides[table] == 0) period = tiles;
  }
  plan.grid.tiles_per_group = plan::round_up(plan.grid.tiles_per_group, period);
  plan.groups = ceil_div(plan.grid.tiles, plan.grid.tiles_per_group);

  const bool pays = lookup.indices.extent * std::abs(lookup.stride) > cpu::scatter_shared_bytes;
  const int64_t threads = std::min<int64_t>(queue.hardware().compute_units, elements / cpu::group_elements);
  launch_on_cpu<false>(queue, lookup, plan, pays ? std::max<int64_t>(threads / plan.groups, 1) : 1);
}

}  // namespace usmarray::kernels
