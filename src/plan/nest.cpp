#include "plan/nest.hpp"

#include <algorithm>
#include <cstdlib>

#include "plan/tuning.hpp"

namespace usmarray::plan {
namespace {

using std::int64_t;

/// Leaves as few axes as possible, but at least two.
void merge_axes(Nest& nest) {
  const std::size_t operands = nest[0].strides.size();
  std::erase_if(nest, [](const NestAxis& axis) { return axis.extent == 1; });
  for (std::size_t i = nest.size(); i-- > 1;) {
    NestAxis& fast = nest[i - 1];
    const auto continues = [&](int64_t along_fast, int64_t along_slow) {
      return along_fast * fast.extent == along_slow;
    };
    if (std::ranges::equal(fast.strides, nest[i].strides, continues)) {
      fast.extent *= nest[i].extent;
      nest.erase(nest.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }
  while (nest.size() < 2) nest.push_back({1, std::vector<int64_t>(operands)});
}

/// Picks the second axis of tiles of `capacity` elements. Returns whether an operand is fastest along it.
bool choose_second_axis(Nest& nest, int capacity) {
  const auto is_transposed = [&](const NestAxis& axis) {
    const auto is_slower = [](int64_t here, int64_t first) {
      return here == 0 || std::abs(here) >= std::abs(first);
    };
    return axis.extent >= gpu::tile_lanes && !std::ranges::equal(axis.strides, nest[0].strides, is_slower);
  };
  auto second = std::find_if(nest.begin() + 1, nest.end(), is_transposed);
  const bool transposed = second != nest.end();
  if (!transposed) second = nest.begin() + 1;
  if (nest[0].extent * second->extent < capacity / 4)
    second = std::ranges::max_element(nest.begin() + 1, nest.end(), {}, &NestAxis::extent);
  std::rotate(nest.begin() + 1, second, second + 1);
  return transposed;
}

NestGrid cover(const Nest& nest, int64_t width, int64_t height, int lane_bits = 0,
               bool down_columns = false) {
  const int64_t columns = ceil_div(nest[0].extent, width);
  const int64_t bands = ceil_div(nest[1].extent, height);
  int64_t tiles = columns * bands;
  for (std::size_t i = 2; i < nest.size(); ++i) tiles *= nest[i].extent;
  return {nest[0].extent,
          nest[1].extent,
          static_cast<int>(width),
          static_cast<int>(height),
          Divider::by(columns),
          Divider::by(bands),
          tiles,
          lane_bits,
          down_columns};
}

}  // namespace

NestGrid plan_cpu_nest(Nest& nest, int capacity) {
  merge_axes(nest);
  const int widest = choose_second_axis(nest, capacity) ? capacity / cpu::lanes : capacity;
  const int64_t width = std::min<int64_t>(nest[0].extent, widest);
  const int64_t height = capacity / width;
  return cover(nest, width, height > cpu::lanes ? height - height % cpu::lanes : height);
}

NestGrid plan_gpu_nest(Nest& nest, int batch) {
  constexpr int items = gpu::interpreter_group_size;
  merge_axes(nest);
  const bool transposed = choose_second_axis(nest, items * batch);
  const int most = std::min(ceil_log2(nest[0].extent), ceil_log2(transposed ? gpu::tile_lanes : items));

  // The shape that wastes the fewest work-items, among those whose rows are wide enough to coalesce.
  NestGrid best = cover(nest, batch << most, items >> most, most);
  for (int bits = most; bits >= std::min(most, ceil_log2(gpu::lanes)); --bits) {
    for (const NestGrid& grid : {cover(nest, batch << bits, items >> bits, bits),
                                 cover(nest, 1 << bits, batch * (items >> bits), bits, true)}) {
      if (grid.tiles < best.tiles - best.tiles / 16) best = grid;
    }
  }
  return best;
}

std::vector<Fold> plan_folds(int64_t extent, int64_t inner, int64_t elements, int compute_units) {
  if (extent <= short_line) return {{1, extent, 1}};
  const int64_t affordable =
      std::clamp<int64_t>(elements / compute_units / totals_per_unit, min_iterations, max_iterations);
  const auto iterations = static_cast<int64_t>(std::bit_floor(static_cast<std::uint64_t>(affordable)));
  const int64_t narrowest = ceil_div(min_fold_width, inner);
  std::vector<Fold> folds;
  while (extent > 0) {
    Fold fold{};
    fold.iterations = std::clamp<int64_t>(extent / narrowest, 1, iterations);
    fold.width =
        fold.iterations == 1 ? extent : std::min(extent / fold.iterations, ceil_div(fold_width, inner));
    fold.blocks = extent / (fold.iterations * fold.width);
    extent -= fold.blocks * fold.iterations * fold.width;
    folds.push_back(fold);
  }
  return folds;
}

}  // namespace usmarray::plan
