// The two ways to visit every element of a simplified loop once: rows on a GPU, tiles on a CPU.
#pragma once

#include "plan/arithmetic.hpp"
#include "plan/loop.hpp"
#include "plan/tuning.hpp"

namespace usmarray::plan {

/// Where a work-item's elements lie. A group is 2^lane_bits work-items wide, and each of them takes
/// gpu::batch elements of one row, a group's width apart.
struct RowGrid {
  Axis x;
  std::int64_t rows;
  int lane_bits;
  Divider groups_per_row;
};

struct RowPlan {
  RowGrid grid;
  Loop rows;
  std::int64_t groups;
};

/// If an operand is transposed, groups are narrow and the next axis is its fastest: they cover 2-D tiles.
RowPlan plan_rows(Loop loop);

struct TileGrid {
  Axis x;
  Axis y;
  int width;
  int height;
  std::int64_t tiles;
  std::int64_t tiles_per_group;
  std::int64_t columns;   ///< tiles along x, which is the fastest axis of the loop over tiles
  std::int64_t y_period;  ///< consecutive tiles that start at the same y
};

struct TilePlan {
  TileGrid grid;
  Loop tiles;
  std::int64_t groups;
};

/// Tiles of at most `capacity` elements; those within a single row have at most `run_capacity`. A group takes
/// about `per_group` elements.
TilePlan plan_tiles(Loop loop, int capacity, int run_capacity, std::int64_t per_group = cpu::group_elements);

}  // namespace usmarray::plan
