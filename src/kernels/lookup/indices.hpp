// Visiting an array of indices, and bringing each inside its axis.
#pragma once

#include "kernels/cpu_tiles.hpp"
#include "kernels/lookup/lookup.hpp"
#include "kernels/traversal.hpp"
#include "runtime/memory/mailbox.hpp"

namespace usmarray::kernels {

[[gnu::noinline]] inline int64_t bring_inside(int64_t index, int64_t extent, Bounds bounds, bool huge) {
  if (bounds == Bounds::wrap)
    return huge ? static_cast<int64_t>(static_cast<std::uint64_t>(index) % extent)
                : (index % extent + extent) % extent;
  return index < 0 && !huge ? 0 : extent - 1;
}

/// What is added to a negative index.
USMARRAY_INLINE inline int64_t from_end(const Indices& indices) {
  return indices.bounds == Bounds::clip || indices.view.dtype == uint64 ? 0 : indices.extent;
}

/// The position on the axis that `index` stands for.
USMARRAY_INLINE inline int64_t resolve(const Indices& indices, int64_t index) {
  const int64_t position = index + (index >> 63 & from_end(indices));
  if (static_cast<std::uint64_t>(position) < static_cast<std::uint64_t>(indices.extent)) [[likely]]
    return position;
  if (indices.fault) *indices.fault = 1;
  return bring_inside(index, indices.extent, indices.bounds, index < 0 && indices.view.dtype == uint64);
}

/// A stretch of an axis.
struct Part {
  int64_t start;
  int64_t stop;

  /// 1 or 0, without a branch.
  int64_t holds(int64_t position) const { return int64_t{position >= start} & int64_t{position < stop}; }
};

inline constexpr int index_lanes = 8;

USMARRAY_INLINE inline auto load_indices(const int64_t* from) {
  return patches::load_vector<int64_t, index_lanes>(reinterpret_cast<const std::byte*>(from));
}

[[gnu::noinline]] inline int64_t count_within(const Part part, const int64_t* positions, int64_t size) {
  Vector<int64_t, index_lanes> counts = 0;
  int64_t i = 0;
  for (; i + index_lanes <= size; i += index_lanes) {
    const auto some = load_indices(positions + i);
    counts -= (some >= part.start) & (some < part.stop);
  }
  int64_t count = 0;
  unroll<index_lanes>([&](int k) USMARRAY_INLINE { count += counts[k]; });
#pragma nounroll
  for (; i < size; ++i) count += part.holds(positions[i]);
  return count;
}

/// `resolve` for consecutive indices. `to` may be `from`.
[[gnu::noinline]] inline void resolve_each(const Indices indices, int64_t* to, const int64_t* from,
                                           int64_t size) {
  int64_t i = 0;
  const bool is_checked = indices.bounds == Bounds::check && !indices.fault;
  if (is_checked || count_within({-from_end(indices), indices.extent}, from, size) == size) {
    for (; i + index_lanes <= size; i += index_lanes) {
      const auto some = load_indices(from + i);
      patches::store_vector(reinterpret_cast<std::byte*>(to + i), some + ((some < 0) & from_end(indices)));
    }
  }
#pragma nounroll
  for (; i < size; ++i) to[i] = resolve(indices, from[i]);
}

/// Presents the indices of a CPU's tile as consecutive positions, in place if they are that already.
struct IndexStage {
  static constexpr int capacity = cpu::tile_bytes / sizeof(int64_t);

  std::array<int64_t, capacity> buffer;
  CastBuffer scratch;

  struct Rows {
    const int64_t* data;
    int width;  ///< 1 if the index does not change along a row
  };

  USMARRAY_INLINE Rows load(const Indices& indices, const plan::TileGrid& grid, const Tile& tile) {
    constexpr int operand = lookup_operands::indices;
    const Patch patch{indices.view.data + tile.first[operand], grid.x.strides[operand],
                      grid.y.strides[operand]};
    const int width = patch.x_stride == 0 ? 1 : tile.width;
    const auto* given = reinterpret_cast<const int64_t*>(patch.data);
    if (!holds<int64_t>(indices.view.dtype) || !patch.is_run(sizeof(int64_t), width, tile.height)) {
      load_patch<int64_t>(reinterpret_cast<std::byte*>(buffer.data()), width, patch, indices.view.dtype,
                          width, tile.height, scratch);
      given = buffer.data();
    }
    const int size = width * tile.height;
    if (indices.bounds == Bounds::trust || count_within({0, indices.extent}, given, size) == size)
      return {given, width};
    resolve_each(indices, buffer.data(), given, size);
    return {buffer.data(), width};
  }
};

template <class Body>
struct CpuForEachIndex : ScalarCpuKernel {
  using Local = IndexStage;

  Indices indices;
  Tiles tiles;
  Body body;

  void operator()(const WorkItem& item, Local& stage) const {
    const plan::TileGrid& grid = tiles.grid;
    for (int64_t number = tiles.begin(item); number < tiles.end(item); ++number) {
      const Tile tile = tiles[number];
      const IndexStage::Rows rows = stage.load(indices, grid, tile);
      for (int y = 0; y < tile.height; ++y) {
        for (int x = 0; x < tile.width; ++x) {
          body(rows.data[y * rows.width + (rows.width == 1 ? 0 : x)], [&](int operand) USMARRAY_INLINE {
            return tile.first[operand] + x * grid.x.strides[operand] + y * grid.y.strides[operand];
          });
        }
      }
    }
  }
};

inline plan::TilePlan plan_index_tiles(plan::Loop loop) {
  return plan::plan_tiles(std::move(loop), IndexStage::capacity, IndexStage::capacity);
}

/// Queues `body(position, offset)` for each point of `loop`, where `offset(operand)` is the point's.
template <class Body, class Kernel = CpuForEachIndex<Body>>
void for_each_index_on_cpu(runtime::Queue& queue, const Indices& indices, plan::Loop loop, Body body) {
  const plan::TilePlan plan = plan_index_tiles(std::move(loop));
  const LoopIndexer indexer{queue, plan.tiles};
  launch(queue, plan.groups, Kernel{{}, indices, {plan.grid, indexer}, body});
}

/// Queues setting `indices.fault` to 1 if an index is out of range. A CPU also sets the byte after it if one
/// is negative.
void find_faults(runtime::Queue& queue, const Indices& indices, plan::Loop loop);

/// With Bounds::check, waits and tells whether it accepts all the indices; it may then make the bounds
/// `trust`. The other bounds accept any.
bool are_in_range_on_cpu(runtime::Queue& queue, Indices& indices, plan::Loop loop);

/// Where a GPU reports on `fault`, unless that is null. It first waits for a long backlog, since that is the
/// only wait that can be interrupted, and so has to precede the write.
std::optional<runtime::Mailbox> mailbox_for(runtime::Queue& queue, const std::uint8_t* fault);

/// A gather or a scatter that does nothing if earlier work has set `fault` to 1. Unless that is null, it
/// waits, and tells whether the elements have moved.
template <bool Gathers>
bool move_unless(runtime::Queue& queue, const std::uint8_t* fault,
                 const std::optional<runtime::Mailbox>& mailbox, const Lookup& lookup, plan::Loop loop);

/// `scatter_in_order` for indices in range.
void scatter_in_order_on_cpu(runtime::Queue& queue, const Lookup& lookup, plan::Loop loop);

}  // namespace usmarray::kernels
