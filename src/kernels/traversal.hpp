// The kernels' side of plan/traversal.hpp: which elements a work-item or a group visits.
#pragma once

#include "kernels/indexer.hpp"
#include "plan/traversal.hpp"

namespace usmarray::kernels {

/// The elements of one GPU work-item.
struct Batch {
  Offsets first;
  Offsets step;
  int count;  ///< up to gpu::batch

  /// Elements past `count` repeat the first, so that loads need no guard.
  USMARRAY_INLINE int64_t offset(int operand, int k) const {
    return first[operand] + (k < count ? k * step[operand] : 0);
  }
};

struct Rows {
  plan::RowGrid grid;
  Indexer indexer;

  USMARRAY_INLINE Batch batch(const WorkItem& item) const {
    const auto [band, column] = divide(item.group_id(), grid.groups_per_row);
    const int lanes = 1 << grid.lane_bits;
    const int64_t x = column * (lanes * gpu::batch) + (item.local_id() & (lanes - 1));
    const int64_t row = band * (gpu::group_size >> grid.lane_bits) + (item.local_id() >> grid.lane_bits);
    if (x >= grid.x.extent || row >= grid.rows) return {};

    const int64_t left = (grid.x.extent - x + lanes - 1) >> grid.lane_bits;
    Batch batch{indexer(row), {}, static_cast<int>(std::min<int64_t>(left, gpu::batch))};
    unroll<plan::max_operands>([&](auto operand) USMARRAY_INLINE {
      batch.first[operand] += x * grid.x.strides[operand];
      batch.step[operand] = grid.x.strides[operand] * lanes;
    });
    return batch;
  }
};

/// A rectangle of elements that one CPU group works on at a time.
struct Tile {
  Offsets first;
  int width;
  int height;
};

struct Tiles {
  plan::TileGrid grid;
  Indexer indexer;

  int64_t begin(const WorkItem& item) const { return item.group_id() * grid.tiles_per_group; }
  int64_t end(const WorkItem& item) const { return std::min(grid.tiles, begin(item) + grid.tiles_per_group); }

  Tile operator[](int64_t tile) const {
    // The first row of tiles, which is all of a dense array, needs no division.
    const bool is_first = tile < grid.columns;
    const int64_t x = (is_first ? tile : tile % grid.columns) * grid.width;
    const int64_t y =
        is_first ? 0 : tile / grid.y_period % ceil_div(grid.y.extent, grid.height) * grid.height;
    return {indexer(tile), static_cast<int>(std::min<int64_t>(grid.width, grid.x.extent - x)),
            static_cast<int>(std::min<int64_t>(grid.height, grid.y.extent - y))};
  }
};

}  // namespace usmarray::kernels
