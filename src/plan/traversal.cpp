#include "plan/traversal.hpp"

#include <algorithm>

namespace usmarray::plan {

RowPlan plan_rows(Loop loop) {
  int widest = gpu::group_size;
  if (const auto transposed = transposed_axis(loop);
      transposed && loop[*transposed].extent >= gpu::tile_lanes) {
    std::rotate(loop.begin() + 1, loop.begin() + *transposed, loop.begin() + *transposed + 1);
    widest = gpu::tile_lanes;
  }
  const Axis x = take_axis(loop);
  const std::int64_t rows = size(loop);
  const int lane_bits = std::min(ceil_log2(ceil_div(x.extent, gpu::batch)), ceil_log2(widest));
  const std::int64_t groups_per_row = ceil_div(x.extent, gpu::batch << lane_bits);
  return {{x, rows, lane_bits, Divider::by(groups_per_row)},
          std::move(loop),
          groups_per_row * ceil_div(rows, gpu::group_size >> lane_bits)};
}

TilePlan plan_tiles(Loop loop, int capacity, int run_capacity, std::int64_t per_group) {
  const std::int64_t elements = size(loop);
  if (loop.size() <= 2 && elements <= run_capacity) {
    const Axis x = take_axis(loop);
    const Axis y = take_axis(loop);
    return {{x, y, static_cast<int>(x.extent), static_cast<int>(y.extent), 1, 1, 1, 1}, {}, 1};
  }
  loop.resize(std::max<std::size_t>(loop.size(), 2));
  const Axis x = loop[0];

  std::size_t second = 1;
  std::int64_t width = std::min<std::int64_t>(x.extent, run_capacity);
  std::int64_t room = x.extent < run_capacity ? capacity : run_capacity;
  if (const auto transposed = transposed_axis(loop)) {
    second = *transposed;
    const std::int64_t filling = capacity >> ceil_log2(loop[second].extent);
    width = std::min(x.extent, std::max<std::int64_t>(cpu::transposed_tile_width, filling));
    room = capacity;
  }
  // A tile of two short axes would have too few elements to repay computing its offsets.
  if (const std::size_t longest = longest_axis(loop);
      longest != 0 && width * loop[second].extent < capacity / 16) {
    second = longest;
  }
  const Axis y = loop[second];
  std::int64_t height = std::min(y.extent, room / width);
  if (height < y.extent && height > cpu::lanes) height -= height % cpu::lanes;

  loop[0] = pieces(x, width);
  loop[second] = pieces(y, height);
  const std::int64_t tiles = size(loop);
  const std::int64_t tiles_per_group = ceil_div(tiles, ceil_div(elements, per_group));
  const std::int64_t y_period = size({loop.begin(), loop.begin() + static_cast<std::ptrdiff_t>(second)});
  const TileGrid grid{
      x,       y, static_cast<int>(width), static_cast<int>(height), tiles, tiles_per_group, loop[0].extent,
      y_period};
  std::erase_if(loop, [](const Axis& axis) { return axis.extent == 1; });
  return {grid, std::move(loop), ceil_div(tiles, tiles_per_group)};
}

}  // namespace usmarray::plan
