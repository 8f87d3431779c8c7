// Loops over any number of operands, and how the interpreter cuts them up.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/arithmetic.hpp"

namespace usmarray::plan {

struct NestAxis {
  std::int64_t extent;
  std::vector<std::int64_t> strides;  ///< in bytes, for each operand
};

/// From the fastest axis to the slowest.
using Nest = std::vector<NestAxis>;

/// Tiles of `width` by `height` elements, which cover the first two axes of a nest.
struct NestGrid {
  std::int64_t x_extent;
  std::int64_t y_extent;
  int width;
  int height;
  Divider columns;
  Divider bands;
  std::int64_t tiles;

  /// A GPU group is 2^lane_bits work-items wide, and the elements of each lie in one column or in one row.
  int lane_bits;
  bool down_columns;
};

/// Both merge the axes of a nest that has at least one, and move the two that tiles cover to its front.
NestGrid plan_cpu_nest(Nest& nest, int capacity);
NestGrid plan_gpu_nest(Nest& nest, int batch);

/// A stretch of a reduced axis, seen as (blocks, iterations, width). Folding its iterations leaves (blocks,
/// width).
struct Fold {
  std::int64_t blocks;
  std::int64_t iterations;
  std::int64_t width;
};

/// Cuts one axis of a loop over `elements` into consecutive folds. The faster axes have `inner` together.
std::vector<Fold> plan_folds(std::int64_t extent, std::int64_t inner, std::int64_t elements,
                             int compute_units);

}  // namespace usmarray::plan
